#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "components/arrow/id_columns.hpp"
#include "components/arrow/sorted_keys.hpp"
#include "components/arrow/threshold.hpp"
#include "components/check/check.hpp"
#include "components/graph/edge_store.hpp"
#include "components/solve/solve.hpp"
#include "core/os/shared_mutex.hpp"
#include "device/cpu_executor.hpp"
#include "surewarp/components_table.hpp"

// From a table of pairs to a table of clusters. Ids become keys, keys get slots as they turn up,
// and the edges join slots. At the end the keys are sorted, which numbers the vertices, so that
// each component's lowest vertex has its smallest id.
namespace surewarp::components {
namespace arrow {
namespace {

/// The columns of one stream. That of the vertices has only sources.
struct PairFields {
  KeyFields source;
  KeyFields target{};
  std::optional<Threshold> threshold{};
};

struct PairTable {
  std::vector<Stream> streams;
  std::vector<PairFields> fields{};
};

PairFields pair_fields(const ArrowSchema& schema, const TableOptions& table) {
  PairFields fields{named_fields(schema, table.source), named_fields(schema, table.target)};
  if (!table.weight) return fields;
  const std::vector<Field> weight = named_fields(schema, {*table.weight});
  if (weight[0].path.size() > 1)
    throw input_error("the weights in {} are in a struct", weight[0].title);
  Threshold threshold(weight[0], table.min_weight.value_or(0));
  if (table.min_weight) fields.threshold = std::move(threshold);
  return fields;
}

/// Finds the components of edges between slots, which grow in number as the edges arrive.
class SlotGraph {
 public:
  SlotGraph(const Job& job, const Options& options)
      : job_(job),
        verify_(options.verify),
        topological_(options.topological),
        device_(choose_engine(job)) {
    if (!options.strong) engine_ = Engine::create(job, device_, 0);
    if (!options.strong && verify_) checker_.emplace();
    reserve(kShareRows);
  }

  /// From any thread, for ends below `slots`.
  void add(const u32* sources, const u32* targets, u64 count, u64 slots) {
    if (slots > reserved_) {
      const std::scoped_lock lock(growth_);
      if (slots > reserved_)
        reserve(std::min(slots + slots / (slots < 8 * kMiB ? 1 : 3), kMaxVertices));
    }
    const std::shared_lock lock(growth_);
    for (u64 first = 0; first < count; first += kBatchEdges) {
      const Edges batch{sources + first, targets + first, std::min(kBatchEdges, count - first)};
      engine_ ? engine_->add(batch) : store_.add(batch);
      if (checker_) checker_->add(batch);
    }
    edges_ += count;
  }

  Result finish(Array<u32> vertex_of_slot) {
    const u64 vertices = vertex_of_slot.size();
    job_.progress("labelling", 0, 0);
    require_room(vertices, verify_);
    Arcs arcs;
    Labelling labelling;
    if (engine_) {
      if (checker_) checker_->move_to_vertices(vertex_of_slot.span(), vertices);
      labelling = label_vertices(job_, engine_->finish(vertices), vertex_of_slot.span(), vertices);
    } else {
      arcs = store_.finish(job_, vertices, vertex_of_slot.span());
      require_room_for_strong(arcs, device_, verify_);
      labelling = label_strong(job_, device_, arcs);
    }
    vertex_of_slot = {};
    const std::span labels(labelling.labels.data(), vertices);
    if (checker_) checker_->check(job_, labels, labelling.components);
    if (verify_ && !engine_) check_strong(job_, arcs, labels, labelling.components);
    if (topological_) sort_labels(job_, arcs, labels, labelling.components, verify_);
    Result result = summarise(job_, std::move(labelling), vertices, edges_, device_).result;
    if (verify_) check_sizes(result);
    return result;
  }

 private:
  void reserve(u64 slots) {
    require_room(slots, checker_.has_value());
    if (engine_) engine_->reserve(slots);
    if (checker_) checker_->reserve(slots);
    reserved_ = slots;
  }

  const Job& job_;
  bool verify_;
  bool topological_;
  DeviceChoice device_;
  std::unique_ptr<Engine> engine_;  // for weak components
  std::optional<WeakChecker> checker_;
  EdgeStore store_;  // for strong ones
  SharedMutex growth_;
  std::atomic<u64> reserved_{0};
  std::atomic<u64> edges_{0};
};

/// What the threads that read the rows share.
template <class Shard>
struct Reading {
  const KeyFields& key;
  Interner<Shard> interner;
  SlotGraph& graph;
  std::atomic<u64> unweighed_rows{0};
};

/// One thread's way from rows to edges.
template <class Shard>
class RowJoiner {
 public:
  RowJoiner(Reading<Shard>& reading, const PairTable& table)
      : reading_(&reading), table_(&table), visitor_(reading.interner) {}

  void operator()(const Rows& rows) {
    if (stream_ != rows.stream) turn_to(rows.stream);
    sources_->read(rows, source_keys_);
    joins_.assign(rows.count, 0);
    if (targets_) {
      targets_->read(rows, target_keys_);
      std::ranges::transform(sources_->present(), targets_->present(), joins_.begin(),
                             std::bit_and());
    }
    if (threshold_) reading_->unweighed_rows += threshold_->apply(rows, joins_);

    // The sources of the edges, their targets, and then the ids that join nothing.
    const u64 edges = std::ranges::count(joins_, 1);
    keys_.clear();
    append(source_keys_, [&](u64 i) { return joins_[i]; });
    append(target_keys_, [&](u64 i) { return joins_[i]; });
    if (edges < rows.count) {
      append(source_keys_, [&](u64 i) { return sources_->present()[i] - joins_[i]; });
      append(target_keys_, [&](u64 i) { return targets_->present()[i] - joins_[i]; });
    }
    const u32* slots = visitor_.slots_of(keys_).data();
    reading_->graph.add(slots, slots + edges, edges, reading_->interner.size());
  }

 private:
  using Keys = std::vector<typename Shard::Key>;

  void turn_to(u64 stream) {
    const PairFields& fields = table_->fields[stream];
    stream_ = stream;
    sources_.emplace(reading_->key, fields.source);
    if (!fields.target.empty()) targets_.emplace(reading_->key, fields.target);
    threshold_ = fields.threshold;
  }

  template <class IsWanted>
  void append(const Keys& keys, IsWanted is_wanted) {
    u64 count = keys_.size();
    keys_.resize(count + keys.size());
    for (u64 i = 0; i < keys.size(); count += is_wanted(i++)) keys_[count] = keys[i];
    keys_.resize(count);
  }

  Reading<Shard>* reading_;
  const PairTable* table_;
  Interner<Shard>::Visitor visitor_;
  std::optional<u64> stream_;
  std::optional<KeyReader> sources_;
  std::optional<KeyReader> targets_;
  std::optional<Threshold> threshold_;
  Keys source_keys_;
  Keys target_keys_;
  Keys keys_;
  std::vector<u8> joins_;
};

Array<u32> lowest_vertices(const Job& job, const Result& result) {
  require_host_memory(result.components * sizeof(u32), "the table of clusters");
  auto lowest = host_array<u32>(result.components);
  const CpuExecutor executor(job.threads());
  executor.for_each("start the search", lowest.size(), [&](u64 i) { lowest[i] = UINT32_MAX; });
  executor.for_each("find the smallest ids", result.vertices, [&](u64 vertex) {
    lower_to(&lowest[result.labels.get()[vertex]], static_cast<u32>(vertex));
  });
  return lowest;
}

template <class List>
Column cluster_table(const Job& job, KeyFields key, List ids, const Result& result) {
  const u64 count = result.vertices;
  job.progress("making the table", 0, 0);
  auto lowest = lowest_vertices(job, result);
  const auto lowest_of = [&](u64 vertex) -> u64 { return lowest[result.labels.get()[vertex]]; };
  const auto fit_offsets = [&](const List& keys, u64 batch_rows) {
    if constexpr (std::is_same_v<List, Texts>) {
      if (needs_large_offsets(keys, batch_rows)) use_large_offsets(key);
    }
  };
  std::vector<Column> columns(2);
  if (key.size() == 1 && key[0].index) {
    const u64 whole = std::max<u64>(count, 1);
    fit_offsets(ids, whole);
    const Chunk dictionary = to_column(job, std::move(ids), key, whole)[0];
    columns[0] = to_column(job, gather_keys(job, count, [](u64 vertex) { return vertex; }),
                           *key[0].index, dictionary);
    columns[1] = to_column(job, gather_keys(job, count, lowest_of), *key[0].index, dictionary);
  } else {
    List smallest = gather_keys(job, count, [&](u64 vertex) { return ids[lowest_of(vertex)]; });
    lowest = {};
    fit_offsets(ids, kBatchRows);
    fit_offsets(smallest, kBatchRows);
    columns[0] = to_column(job, std::move(ids), key, kBatchRows);
    columns[1] = to_column(job, std::move(smallest), key, kBatchRows);
  }
  return struct_of(std::move(columns), {"id", "component"});
}

template <class Shard>
Result solve_table(std::span<PairTable> tables, const KeyFields& key, const Options& options,
                   ArrowArrayStream* clusters) {
  const Job job(options.run);
  std::optional<SlotGraph> graph(std::in_place, job, options);
  Reading<Shard> reading{key, Interner<Shard>(job.threads()), *graph};
  for (PairTable& table : tables) {
    share_rows(job, table.streams, [&] { return RowJoiner(reading, table); });
    table.streams.clear();
  }
  if (const u64 rows = reading.unweighed_rows; rows > 0) {
    job.warn(fmt::format("{} of the rows had a weight that is null or NaN, and so joined nothing",
                         rows));
  }
  auto sorted = sort_keys(job, reading.interner);
  Result result = graph->finish(std::move(sorted.vertex_of_slot));
  graph.reset();
  export_stream(cluster_table(job, key, std::move(sorted.keys), result), clusters);
  return result;
}

Result of_streams(PairTable pairs, Stream vertices, const TableOptions& table,
                  ArrowArrayStream* clusters, const Options& options) {
  check_options(options);
  if (pairs.streams.empty() || clusters == nullptr) throw input_error("a stream is missing");
  if (table.source.empty() || table.target.empty())
    throw input_error("the source and the target each need at least one column");
  if (table.min_weight && !table.weight)
    throw input_error("a least weight needs a column of weights");
  if (std::isnan(table.min_weight.value_or(0))) throw input_error("the least weight is NaN");

  KeyFields key;
  for (const Stream& stream : pairs.streams) {
    const PairFields& fields = pairs.fields.emplace_back(pair_fields(*schema_of(stream), table));
    key = key.empty() ? common_key(fields.source, fields.target)
                      : common_key(common_key(key, fields.source), fields.target);
  }
  std::vector<PairTable> tables;
  if (vertices) {
    KeyFields fields = all_fields(*schema_of(vertices));
    key = key_with_vertices(key, fields);
    tables.push_back({{std::move(vertices)}, {{fields}}});
  }
  tables.push_back(std::move(pairs));
  return has_word_keys(key) ? solve_table<WordShard>(tables, key, options, clusters)
                            : solve_table<TextShard>(tables, key, options, clusters);
}

}  // namespace
}  // namespace arrow

Result of_table(std::span<ArrowArrayStream* const> parts, const TableOptions& table,
                ArrowArrayStream* clusters, const Options& options) {
  const auto adopt = [](ArrowArrayStream* stream) {
    return stream != nullptr ? arrow::adopt(*stream) : nullptr;
  };
  std::vector<arrow::Stream> streams(parts.size());
  std::ranges::transform(parts, streams.begin(), adopt);
  return arrow::of_streams({std::move(streams)}, adopt(table.vertices), table, clusters, options);
}

Result of_table(ArrowArrayStream* pairs, const TableOptions& table, ArrowArrayStream* clusters,
                const Options& options) {
  return of_table({&pairs, 1}, table, clusters, options);
}

}  // namespace surewarp::components
