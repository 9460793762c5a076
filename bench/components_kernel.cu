// Times the components of graphs that are already on the card, and prints a table's rows.
//
//   bench_components_kernel edges|symmetric|strong

#include <cstdio>
#include <numeric>
#include <string>

#include "bench/event_timer.cuh"
#include "components/gpu_forest.hpp"
#include "components/host_arcs.hpp"
#include "tools/graph.hpp"

namespace surewarp::bench {
namespace {

using namespace components;

constexpr int kRuns = 7;

/// The figures are SciPy's. The checksum is the sum of (vertex + 1) (weak label + 1), modulo 2^64.
struct Case {
  const char* kind;
  u64 a;
  u64 b;
  u64 checksum;
  u64 strong;
};

constexpr Case kCases[] = {{"kron", 24, 16, 17914112166719645705U, 10'896'353},
                           {"uniform", 24, 16, 140737496743936, 7},
                           {"grid", 5000, 70, 510437843222415916, 25'000'000},
                           {"tiny", 30'000'000, 4, 2590166230884119974, 75'000'000},
                           {"path", 20'000'000, 0, 200000010000000, 20'000'000},
                           {"path", 20'000'000, 1, 200000010000000, 20'000'000},
                           {"ring", 20'000'000, 0, 200000010000000, 1},
                           {"ring", 20'000'000, 1, 200000010000000, 1}};

/// A graph in host memory. A ring is a path and the edge that closes it.
struct HostGraph {
  u64 vertices = 0;
  std::vector<u32> sources;
  std::vector<u32> targets;

  HostGraph(const Job& job, const Case& recipe) {
    const bool is_ring = std::string(recipe.kind) == "ring";
    const make_graph::Graph graph(is_ring ? "path" : recipe.kind, recipe.a, recipe.b, 1);
    vertices = graph.vertices;
    std::vector<u64> starts(divide_up(graph.slots, kMiB) + 1);
    parallel_ranges(job.threads(), graph.slots, kMiB, [&](u64 begin, u64 end) {
      u64 count = 0;
      for (u64 slot = begin; slot < end; ++slot) count += graph.filled(slot) ? 1 : 0;
      starts[begin / kMiB + 1] = count;
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    sources.resize(starts.back());
    targets.resize(starts.back());
    parallel_ranges(job.threads(), graph.slots, kMiB, [&](u64 begin, u64 end) {
      for (u64 slot = begin, edge = starts[begin / kMiB]; slot < end; ++slot) {
        if (!graph.filled(slot)) continue;
        std::tie(sources[edge], targets[edge]) = graph.arc(slot);
        ++edge;
      }
    });
    if (!is_ring) return;
    sources.push_back(targets.back());
    targets.push_back(sources.front());
  }

  void mirror() {
    const u64 count = sources.size();
    sources.insert(sources.end(), targets.begin(), targets.end());
    targets.insert(targets.end(), sources.data(), sources.data() + count);
  }
};

/// Sorted, without repeats or loops, as the peers take it.
struct HostCsr {
  std::vector<u32> offsets{0};
  std::vector<u32> columns;

  HostCsr(const Job& job, const HostGraph& graph) {
    const Adjacency rows(job, arcs_of(EdgeList{graph.vertices, graph.sources, graph.targets}));
    const auto start = [&](u64 row) { return rows.targets.data() + rows.offsets[row]; };
    parallel_ranges(job.threads(), graph.vertices, kKiB, [&](u64 begin, u64 end) {
      for (u64 row = begin; row < end; ++row) std::sort(start(row), start(row + 1));
    });
    for (u64 row = 0; row < graph.vertices; ++row) {
      std::copy_if(start(row), std::unique(start(row), start(row + 1)), std::back_inserter(columns),
                   [=](u32 column) { return column != row; });
      offsets.push_back(static_cast<u32>(columns.size()));
    }
  }
};

class Bench {
 public:
  explicit Bench(const Case& recipe)
      : case_(recipe), graph_(job_, recipe), labels_(gpu_.allocate<u32>(graph_.vertices)) {
    std::printf("%s %lu %lu\t%lu", recipe.kind, recipe.a, recipe.b, graph_.vertices);
  }

  void edges() {
    const EdgeList list = edge_list();
    time_weak(arcs_of(list), false, [&] { return of_device_edges(list, labels_.data(), nullptr); });
    const Csr rows = csr(false);
    print(median_milliseconds(kRuns, [&] { of_device_csr(rows, labels_.data(), nullptr); }));
    check_weak();
  }

  void symmetric() {
    graph_.mirror();
    const Csr rows = csr(true);
    time_weak(arcs_of(rows), true, [&] { return of_device_csr(rows, labels_.data(), nullptr); });
  }

  void strong() {
    const EdgeList list = edge_list();
    const Csr rows = csr(false);
    const Options options{.strong = true};
    print(median_milliseconds(3, [&] {
      require(of_device_edges(list, labels_.data(), nullptr, options) == case_.strong);
    }));
    print(median_milliseconds(3, [&] {
      require(of_device_csr(rows, labels_.data(), nullptr, options) == case_.strong);
    }));
  }

 private:
  static void print(double milliseconds) { std::printf("\t%.2f", milliseconds); }

  static void require(bool right) {
    if (!right) throw std::runtime_error("wrong labels");
  }

  Indices upload(const std::vector<u32>& values) {
    const auto& copy = held_.emplace_back(gpu_.allocate<u32>(values.size()));
    gpu_.copy(copy.data(), values.data(), values.size() * sizeof(u32));
    return copy.span();
  }

  EdgeList edge_list() { return {graph_.vertices, upload(graph_.sources), upload(graph_.targets)}; }

  Csr csr(bool is_symmetric) {
    const HostCsr rows(job_, graph_);
    return {upload(rows.offsets), upload(rows.columns), is_symmetric};
  }

  /// To roots and to canonical labels, with the memory at hand as the peers have it; then the call.
  template <class Call>
  void time_weak(const Arcs& arcs, bool is_symmetric, Call call) {
    GpuForest forest(gpu_, labels_.data(), arcs.vertices);
    print(median_milliseconds(kRuns, [&] { require(forest.find_weak(arcs, is_symmetric)); }));
    print(median_milliseconds(kRuns, [&] {
      require(forest.find_weak(arcs, is_symmetric));
      forest.label_by_rank();
    }));
    check_weak();
    print(median_milliseconds(kRuns, call));
    check_weak();
  }

  void check_weak() const {
    const auto labels = host_array<u32>(labels_.size());
    gpu_.copy(labels.data(), labels_.data(), labels.size() * sizeof(u32));
    u64 checksum = 0;
    for (u64 vertex = 0; vertex < labels.size(); ++vertex)
      checksum += (vertex + 1) * (labels[vertex] + 1);
    require(checksum == case_.checksum);
  }

  Job job_{{}};
  cuda::Gpu gpu_{0, 0};
  Case case_;
  HostGraph graph_;
  Array<u32> labels_;
  std::vector<Array<u32>> held_;
};

}  // namespace
}  // namespace surewarp::bench

int main(int count, char** words) {
  using surewarp::bench::Bench;
  const std::string table = count == 2 ? words[1] : "";
  if (table != "edges" && table != "symmetric" && table != "strong") {
    std::fputs("usage: bench_components_kernel edges|symmetric|strong\n", stderr);
    return 2;
  }
  for (const auto& recipe : surewarp::bench::kCases) {
    if (table != "strong" && std::string(recipe.kind) == "ring") continue;
    Bench bench(recipe);
    table == "edges" ? bench.edges() : table == "symmetric" ? bench.symmetric() : bench.strong();
    std::puts("");
  }
}
