#include "surewarp/components.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "components/check.hpp"
#include "components/engine.hpp"
#include "components/labels_file.hpp"
#include "components/matrix_market.hpp"
#include "components/sizes.hpp"
#include "core/errors.hpp"
#include "core/parallel.hpp"

namespace surewarp::components {
namespace {

struct Graph {
  u64 vertices;
  u64 expected_edges;
  u64 first_id;                              ///< what the input calls vertex 0
  std::function<u64(const EdgeSink&)> read;  ///< passes on the edges, and returns their number
};

void summarise(const Job& job, Labelling labelling, Result& result) {
  const auto sizes = count_sizes(job.threads(), labelling.labels.span(), labelling.components);
  u32 largest = 0;
  u32 singletons = 0;
  for (const u32 size : sizes.span()) {
    largest = std::max(largest, size);
    singletons += size == 1 ? 1 : 0;
  }
  const auto owner = std::make_shared<Array<u32>>(std::move(labelling.labels));
  result.components = labelling.components;
  result.largest = largest;
  result.singletons = singletons;
  result.labels = {owner, owner->data()};
  result.device = std::move(labelling.device);
}

Result solve(const Job& job, const Graph& graph, const Options& options) {
  // A label for each vertex and, at worst, a size.
  const u64 vertex_bytes = 2 * sizeof(u32) + (options.verify ? Checker::kBytesPerVertex : 0);
  require_host_memory(graph.vertices * vertex_bytes,
                      fmt::format("a graph of {} vertices", graph.vertices));
  std::optional<LabelsFile> labels_file;
  if (!options.labels_file.empty()) labels_file.emplace(options.labels_file, graph.vertices);
  const auto engine = Engine::create(job, graph.vertices, graph.expected_edges);
  std::optional<Checker> checker;
  if (options.verify) checker.emplace(graph.vertices);

  Result result;
  result.vertices = graph.vertices;
  result.edges = graph.read([&](const Edges& batch) {
    engine->add(batch);
    if (checker) checker->add(batch);
  });
  job.progress("labelling", 0, 0);
  summarise(job, engine->finish(), result);
  if (checker) checker->check(job, result);
  if (labels_file) labels_file->write(job, result, graph.first_id);
  return result;
}

template <class Index>
u64 read_arrays(const Job& job, u64 vertices, std::span<const Index> sources,
                std::span<const Index> targets, const EdgeSink& sink) {
  const auto is_vertex = [=](Index id) { return static_cast<u64>(i64{id}) < vertices; };
  const u64 count = sources.size();
  u64 first_bad = count;
  std::mutex mutex;
  parallel_ranges(job.threads(), count, 256 * kKiB, [&](u64 begin, u64 end) {
    job.progress("joining", begin, count);
    EdgeBatcher batcher(sink);
    for (u64 i = begin; i < end; ++i) {
      if (!is_vertex(sources[i]) || !is_vertex(targets[i])) {
        const std::scoped_lock lock(mutex);
        first_bad = std::min(first_bad, i);
        return;
      }
      batcher.add(static_cast<u32>(sources[i]), static_cast<u32>(targets[i]));
    }
    batcher.flush();
  });
  if (first_bad < count) {
    throw input_error("edge {} joins {} and {}, but the graph has {} vertices, counted from 0",
                      first_bad, sources[first_bad], targets[first_bad], vertices);
  }
  return count;
}

template <class Index>
Result of_arrays(u64 vertices, std::span<const Index> sources, std::span<const Index> targets,
                 const Options& options) {
  if (sources.size() != targets.size()) {
    throw input_error("there are {} sources, but {} targets", sources.size(), targets.size());
  }
  if (vertices > kMaxVertices) {
    throw input_error("{} vertices are more than the limit of {}", vertices, kMaxVertices);
  }
  const Job job(options.run);
  const auto read = [&](const EdgeSink& sink) {
    return read_arrays(job, vertices, sources, targets, sink);
  };
  return solve(job, {vertices, sources.size(), 0, read}, options);
}

}  // namespace

Result of_edges(u64 vertices, std::span<const u32> sources, std::span<const u32> targets,
                const Options& options) {
  return of_arrays(vertices, sources, targets, options);
}

Result of_edges(u64 vertices, std::span<const i32> sources, std::span<const i32> targets,
                const Options& options) {
  return of_arrays(vertices, sources, targets, options);
}

Result of_edges(u64 vertices, std::span<const i64> sources, std::span<const i64> targets,
                const Options& options) {
  return of_arrays(vertices, sources, targets, options);
}

Result of_file(const std::filesystem::path& path, const Options& options) {
  const Job job(options.run);
  io::Input input = open_matrix(path);
  const Matrix matrix = read_matrix_header(input, options);
  if (matrix.symmetry == Symmetry::general && !options.bipartite) {
    job.notice(
        "the matrix is not declared symmetric: counting weak components, which ignore direction");
  }
  const auto read = [&](const EdgeSink& sink) { return read_entries(job, input, matrix, sink); };
  return solve(job, {matrix.vertices, matrix.entries, 1, read}, options);
}

}  // namespace surewarp::components
