#include <optional>

#include "components/check/check.hpp"
#include "components/graph/edge_store.hpp"
#include "components/read/readers.hpp"
#include "components/solve/solve.hpp"
#include "components/write/outputs.hpp"
#include "core/parallel.hpp"

namespace surewarp::components {
namespace {

/// Passes the edges to whichever of these the job needs.
struct Sinks final : EdgeSink {
  std::unique_ptr<Engine> engine;
  std::optional<WeakChecker> checker;
  std::optional<EdgeStore> store;
  bool joins_on_card = false;

  [[nodiscard]] u64 affordable_vertices() const override {
    constexpr u64 kShare = 128;  // several times what the steps take for each, so that it all fits
    return joins_on_card ? 0 : available_host_memory() / kShare;
  }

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

Ids share_ids(VertexIds found) {
  const auto owner = std::make_shared<const VertexIds>(std::move(found));
  Ids ids{.first = owner->first, .is_signed = owner->is_signed, .rows = owner->rows};
  if (owner->names.size() > 0) {
    ids.name_starts = {owner, owner->names.starts()};
    ids.name_text = {owner, owner->names.text()};
  } else if (owner->numbers.size() > 0) {
    ids.numbers = {owner, owner->numbers.data()};
  }
  return ids;
}

}  // namespace

std::string Ids::operator[](u64 vertex) const {
  if (const u64* starts = name_starts.get())
    return {name_text.get() + starts[vertex], name_text.get() + starts[vertex + 1]};
  if (!numbers) return std::to_string(first + vertex - (rows && vertex >= *rows ? *rows : 0));
  const u64 bits = numbers.get()[vertex];
  return is_signed ? std::to_string(static_cast<i64>(bits)) : std::to_string(bits);
}

Result of_file(const std::filesystem::path& path, const Options& options, const FileOptions& file) {
  return of_files({path}, options, file);
}

Result of_files(const Paths& paths, const Options& options, const FileOptions& file) {
  const Job job(options.run);
  const KeptThreads kept;
  check_options(options);
  const Paths inputs = list_inputs(paths);
  Outputs outputs(inputs, file);
  DeviceChoice device = choose_engine(job);
  const Source source = open_graph(job, inputs, file, {}, options.strong);
  tell_direction(job, source.direction, options, file.bipartite);
  const bool undirected = source.direction == Direction::undirected;
  const bool strong = options.strong && !undirected;

  Sinks sinks;
  sinks.joins_on_card = !strong && device.route.api != Api::cpu;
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
  GraphFacts facts = source.read(sinks);

  const Arcs arcs =
      sinks.store ? sinks.store->finish(job, facts.vertices, facts.vertex_of_slot.span()) : Arcs{};
  if (strong) require_room_for_strong(arcs, device, options.verify);
  Labelling labelling = strong ? label_strong(job, device, arcs) : finish_weak(job, sinks, facts);
  const std::span labels(labelling.labels.data(), facts.vertices);
  if (options.verify) {
    strong ? check_strong(job, arcs, labels, labelling.components)
           : sinks.checker->check(job, labels, labelling.components);
  }
  if (strong && options.topological)
    sort_labels(job, arcs, labels, labelling.components, options.verify);
  auto [result, largest_label] =
      summarise(job, std::move(labelling), facts.vertices, facts.edges, device);
  if (options.verify) check_sizes(result);
  outputs.write_labels(job, result, facts.ids);
  if (outputs.wants_largest())
    outputs.write_largest(job, result, facts.ids, arcs, undirected, largest_label);
  outputs.commit();
  result.ids = share_ids(std::move(facts.ids));
  return std::move(result);
}

}  // namespace surewarp::components
