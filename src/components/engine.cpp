#include "components/engine.hpp"

#include <algorithm>
#include <mutex>

#include "components/forest.hpp"
#include "components/gpu_forest.hpp"
#include "device/cpu_executor.hpp"
#include "device/select.hpp"

namespace surewarp::components {
namespace {

/// Joins each batch at once, on the thread that brings it.
class CpuEngine final : public Engine {
 public:
  CpuEngine(unsigned threads, u64 vertices)
      : executor_(threads), parents_(host_array<u32>(vertices)) {
    make_singletons(executor_, parents_.data(), vertices);
  }

  void add(const Edges& batch) override {
    constexpr u64 kLead = 24;  // edges: about as many cache misses as a core can have pending
    u32* parents = parents_.data();
    const auto [sources, targets, count] = batch;
    for (u64 i = 0; i < count + kLead; ++i) {
      if (i < count) {
        prefetch(parents + sources[i]);
        prefetch(parents + targets[i]);
      }
      if (i >= kLead) join(parents, sources[i - kLead], targets[i - kLead]);
    }
  }

  Labelling finish() override {
    const u64 vertices = parents_.size();
    const auto spare = host_array<u32>(2 * bitmap_words(vertices));
    flatten(executor_, parents_.data(), vertices);
    const u32 components = number_roots(executor_, parents_.data(), vertices, spare.data());
    return {std::move(parents_), components, "cpu"};
  }

 private:
  CpuExecutor executor_;
  Array<u32> parents_;
};

/// Gathers batches into pieces, and takes each piece to a card.
class GpuEngine final : public Engine {
 public:
  static u64 least_bytes(u64 vertices) {
    return GpuForest::bytes_needed(vertices) + kBatchEdges * kEdgeBytes;
  }

  GpuEngine(cuda::Gpu gpu, std::string name, u64 vertices, u64 expected_edges)
      : gpu_(std::move(gpu)),
        name_(std::move(name)),
        vertices_(vertices),
        capacity_(kBatchEdges +
                  std::min({expected_edges, kMaxPieceEdges,
                            (gpu_.available_bytes() - least_bytes(vertices)) / kEdgeBytes})),
        gathered_(host_array<u32>(2 * capacity_)),
        on_card_(gpu_.allocate<u32>(2 * capacity_)),
        forest_(gpu_, vertices) {
    forest_.reset(expected_edges);
  }

  void add(const Edges& batch) override {
    const std::scoped_lock lock(mutex_);
    if (count_ + batch.count > capacity_) join_piece();
    std::copy_n(batch.sources, batch.count, gathered_.data() + count_);
    std::copy_n(batch.targets, batch.count, gathered_.data() + capacity_ + count_);
    count_ += batch.count;
  }

  Labelling finish() override {
    join_piece();
    forest_.label_by_root();
    Labelling result{host_array<u32>(vertices_), forest_.label_by_rank(), name_};
    gpu_.copy(result.labels.data(), forest_.labels(), vertices_ * sizeof(u32));
    return result;
  }

 private:
  static constexpr u64 kEdgeBytes = 2 * sizeof(u32);
  static constexpr u64 kMaxPieceEdges = 2 * kMiB;

  void join_piece() {
    gpu_.make_current();
    for (const u64 half : {u64{0}, capacity_}) {
      gpu_.copy(on_card_.data() + half, gathered_.data() + half, count_ * sizeof(u32));
    }
    forest_.join({on_card_.data(), on_card_.data() + capacity_, std::exchange(count_, 0)});
  }

  cuda::Gpu gpu_;
  std::string name_;
  u64 vertices_;
  u64 capacity_;
  Array<u32> gathered_;  // sources, then targets
  Array<u32> on_card_;
  GpuForest forest_;
  std::mutex mutex_;
  u64 count_ = 0;
};

}  // namespace

std::unique_ptr<Engine> Engine::create(const Job& job, u64 vertices, u64 expected_edges) {
  // The cores join edges in host memory in less time than the edges take to reach a card.
  DeviceChoice device = select_device(job, KernelKind::cuda, /*gpu_is_faster=*/false);
  if (device.route.api == Api::cuda) {
    cuda::Gpu gpu(device.route.device, job.options().device_memory);
    const u64 needed = GpuEngine::least_bytes(vertices);
    if (needed <= gpu.available_bytes()) {
      return std::make_unique<GpuEngine>(std::move(gpu), device.name, vertices, expected_edges);
    }
    device = retreat_to_cpu(job, device, needed, gpu.available_bytes());
  }
  return std::make_unique<CpuEngine>(job.threads(), vertices);
}

}  // namespace surewarp::components
