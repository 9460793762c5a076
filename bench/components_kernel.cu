// Times the components of edge lists on the card, and prints a table's rows.

#include <cstdio>
#include <numeric>

#include "bench/event_timer.cuh"
#include "components/gpu_forest.hpp"
#include "core/parallel.hpp"
#include "core/system.hpp"
#include "tools/graph.hpp"

namespace surewarp::bench {
namespace {

/// Puts the sources and the targets on the card, and returns their number.
u64 upload(const make_graph::Graph& graph, cuda::Gpu& gpu, u32* sources, u32* targets) {
  std::vector<u64> starts(divide_up(graph.slots, kMiB) + 1);
  parallel_ranges(usable_cores(), graph.slots, kMiB, [&](u64 begin, u64 end) {
    u64 count = 0;
    for (u64 slot = begin; slot < end; ++slot) count += graph.filled(slot) ? 1 : 0;
    starts[begin / kMiB + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const u64 count = starts.back();
  const auto ends = host_array<u32>(2 * count);
  parallel_ranges(usable_cores(), graph.slots, kMiB, [&](u64 begin, u64 end) {
    for (u64 slot = begin, edge = starts[begin / kMiB]; slot < end; ++slot) {
      if (!graph.filled(slot)) continue;
      std::tie(ends[edge], ends[count + edge]) = graph.arc(slot);
      ++edge;
    }
  });
  gpu.copy(sources, ends.data(), count * sizeof(u32));
  gpu.copy(targets, ends.data() + count, count * sizeof(u32));
  return count;
}

/// The checksum is of SciPy's labels: the sum of (vertex + 1) (label + 1), modulo 2^64.
void measure(cuda::Gpu& gpu, const char* kind, u64 a, u64 b, u64 checksum) {
  constexpr int kRuns = 7;
  const make_graph::Graph graph(kind, a, b, 1);
  const auto sources = gpu.allocate<u32>(graph.slots);
  const auto targets = gpu.allocate<u32>(graph.slots);
  const u64 count = upload(graph, gpu, sources.data(), targets.data());
  components::GpuForest forest(gpu, graph.vertices);
  const auto find_roots = [&] {
    forest.reset(count);
    forest.join({sources.data(), targets.data(), count});
    forest.label_by_root();
  };
  const double to_roots = median_milliseconds(kRuns, find_roots);
  u32 found = 0;
  const double to_labels = median_milliseconds(kRuns, [&] {
    find_roots();
    found = forest.label_by_rank();
  });

  const auto labels = host_array<u32>(graph.vertices);
  gpu.copy(labels.data(), forest.labels(), graph.vertices * sizeof(u32));
  for (u64 vertex = 0; vertex < graph.vertices; ++vertex)
    checksum -= (vertex + 1) * (labels[vertex] + 1);
  if (checksum != 0) throw std::runtime_error("wrong labels");
  std::printf("%s %lu %lu\t%lu\t%lu\t%u\t%.2f\t%.2f\n", kind, a, b, graph.vertices, count, found,
              to_roots, to_labels);
}

}  // namespace
}  // namespace surewarp::bench

int main() {
  using surewarp::bench::measure;
  surewarp::cuda::Gpu gpu(0, 0);
  measure(gpu, "kron", 24, 16, 17914112166719645705U);
  measure(gpu, "uniform", 24, 16, 140737496743936);
  measure(gpu, "grid", 5000, 70, 510437843222415916);
  measure(gpu, "tiny", 30'000'000, 4, 2590166230884119974);
  measure(gpu, "path", 20'000'000, 0, 200000010000000);
  measure(gpu, "path", 20'000'000, 1, 200000010000000);
}
