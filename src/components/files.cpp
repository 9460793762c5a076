#include <optional>

#include "components/check/check.hpp"
#include "components/graph/edge_store.hpp"
#include "components/read/readers.hpp"
#include "components/solve/solve.hpp"
#include "components/write/outputs.hpp"

namespace surewarp::components {
namespace {

/// Passes the edges to whichever of these the job needs.
struct Sinks final : EdgeSink {
  std::unique_ptr<Engine> engine;
  std::optional<WeakChecker> checker;
  std::optional<EdgeStore> store;

  void reserve(u64 vertices) override {
    require_room(vertices, checker.has_value());
    if (engine) engine->reserve(vertices);
    if (checker) checker->reserve(vertices);
  }

  void add(const Edges& batch) override {
    if (engine) engine->add(batch);
    if (checker) checker->add(batch);
    if (store) store->add(batch);
  }
};

void tell_direction(const Job& job, Direction direction, const Options& options, bool bipartite) {
  if (direction == Direction::directed && !options.strong && !bipartite) {
    job.notice(
        "the graph is not declared undirected: counting weak components, which ignore direction; "
        "see --strong");
  }
  if (direction == Direction::undirected && options.strong) {
    job.notice("the graph is declared undirected, so its strong components are its weak ones");
  }
}

Labelling finish_weak(const Job& job, Sinks& sinks, const GraphFacts& facts) {
  const std::span<const u32> vertex_of_slot = facts.vertex_of_slot.span();
  job.progress("labelling", 0, 0);
  if (vertex_of_slot.empty()) return sinks.engine->finish(facts.vertices);
  require_room(facts.vertices, sinks.checker.has_value());
  if (sinks.checker) sinks.checker->move_to_vertices(vertex_of_slot, facts.vertices);
  return label_vertices(job, sinks.engine->finish(vertex_of_slot.size()), vertex_of_slot,
                        facts.vertices);
}

}  // namespace

Result of_file(const std::filesystem::path& path, const Options& options, const FileOptions& file) {
  const Job job(options.run);
  Outputs outputs(path, file);
  DeviceChoice device = choose_engine(job);
  const Source source = open_graph(job, path, file);
  tell_direction(job, source.direction, options, file.bipartite);
  const bool undirected = source.direction == Direction::undirected;
  const bool strong = options.strong && !undirected;

  Sinks sinks;
  if (!strong) sinks.engine = Engine::create(job, device, source.edges);
  if (!strong && options.verify) sinks.checker.emplace();
  if (strong || outputs.wants_largest()) {
    // Either job makes up to two more copies. A size line may claim any number of edges.
    const u64 edges = std::min(source.edges, u64{1} << 56);
    require_host_memory(3 * edges * EdgeStore::kBytesPerEdge,
                        fmt::format("keeping {} edges", source.edges));
    sinks.store.emplace();
  }
  sinks.reserve(source.vertices);
  outputs.require_space(source.vertices);
  const GraphFacts facts = source.read(sinks);

  const Arcs arcs =
      sinks.store ? sinks.store->finish(job, facts.vertices, facts.vertex_of_slot.span()) : Arcs{};
  if (strong) require_room_for_strong(arcs, device, options.verify);
  const auto [result, largest_label] =
      summarise(job, strong ? label_strong(job, device, arcs) : finish_weak(job, sinks, facts),
                facts.vertices, facts.edges, device);
  if (options.verify) {
    const std::span labels(result.labels.get(), result.vertices);
    strong ? check_strong(job, arcs, labels, result.components)
           : sinks.checker->check(job, labels, result.components);
    check_sizes(result);
  }
  outputs.write_labels(job, result, facts.ids);
  if (outputs.wants_largest())
    outputs.write_largest(job, result, facts.ids, arcs, undirected, largest_label);
  outputs.commit();
  return result;
}

}  // namespace surewarp::components
