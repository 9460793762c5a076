#include "components/solve/engine.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <optional>

#include "components/graph/host_arcs.hpp"
#include "components/strong/strong.hpp"
#include "components/weak/giant_filter.hpp"
#include "components/weak/gpu_forest.hpp"
#include "components/weak/symmetric.hpp"
#include "core/errors.hpp"
#include "device/select.hpp"

namespace surewarp::components {
namespace {

Labelling number_on_host(const CpuExecutor& executor, Array<u32> roots, u64 vertices) {
  const auto spare = host_array<u32>(spare_words(vertices));
  const u32 components = number_roots(executor, roots.data(), vertices, spare.data());
  return {std::move(roots), components};
}

/// There is no way back to the CPU, since "auto" never chooses a card.
cuda::Gpu open_card(const Job& job, DeviceChoice& device, u64 least_bytes) {
  return open_gpu(job, device, least_bytes).value();
}

/// Joins each batch at once, on the thread that brings it.
class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(unsigned threads) : executor_(threads) {}

  void reserve(u64 vertices) override {
    const Array<u32> old = std::exchange(parents_, host_array<u32>(vertices));
    make_singletons(executor_, parents_.data(), vertices);
    executor_.download(parents_.data(), old.data(), old.size());
    filter_.emplace(parents_.data(), vertices);
  }

  void add(const Edges& batch) override {
    constexpr u64 kLead = 24;  // edges: about as many cache misses as a core can have pending
    u32* parents = parents_.data();
    std::array<u32, 2 * kBatchEdges> room;  // NOLINT(*-member-init): written before it is read
    const auto [sources, targets, count] = filter_->sift(batch, room.data());
    for (u64 i = 0; i < count + kLead; ++i) {
      if (i < count) {
        prefetch(parents + sources[i]);
        prefetch(parents + targets[i]);
      }
      if (i >= kLead) join(parents, sources[i - kLead], targets[i - kLead]);
    }
  }

  Labelling finish(u64 vertices) override {
    flatten(executor_, parents_.data(), vertices);
    return number_on_host(executor_, std::move(parents_), vertices);
  }

 private:
  CpuExecutor executor_;
  Array<u32> parents_;
  std::optional<GiantFilter> filter_;
};

/// Gathers batches into pieces, and takes each piece to a card.
class GpuEngine final : public Engine {
 public:
  GpuEngine(const Job& job, DeviceChoice& device, u64 expected_edges)
      : job_(job),
        device_(device),
        expected_edges_(expected_edges > 0 ? expected_edges : UINT64_MAX) {}

  /// The forest so far waits on the host, so that no card has to hold two, and the next card can
  /// take over from one that it outgrows.
  void reserve(u64 vertices) override {
    const auto old = host_array<u32>(parents_.size());
    join_piece();
    if (gpu_) gpu_->copy(old.data(), parents_.data(), old.size() * sizeof(u32));
    forest_.reset();
    parents_ = {};
    on_card_ = {};
    gpu_.reset();

    const u64 least =
        vertices * sizeof(u32) + GpuForest::bytes_needed(vertices) + kBatchEdges * kEdgeBytes;
    gpu_ = open_card(job_, device_, least);
    const cuda::CardInUse in_use(gpu_->context());
    capacity_ = kBatchEdges + std::min({expected_edges_, kMaxPieceEdges,
                                        (gpu_->available_bytes() - least) / kEdgeBytes});
    gathered_ = host_array<u32>(2 * capacity_);
    on_card_ = gpu_->allocate<u32>(2 * capacity_);
    parents_ = gpu_->allocate<u32>(vertices);
    forest_.emplace(*gpu_, parents_.data(), vertices).reset(expected_edges_);
    gpu_->copy(parents_.data(), old.data(), old.size() * sizeof(u32));
  }

  void add(const Edges& batch) override {
    const std::scoped_lock lock(mutex_);
    if (count_ + batch.count > capacity_) join_piece();
    std::copy_n(batch.sources, batch.count, gathered_.data() + count_);
    std::copy_n(batch.targets, batch.count, gathered_.data() + capacity_ + count_);
    count_ += batch.count;
  }

  Labelling finish(u64 vertices) override {
    join_piece();
    const cuda::CardInUse in_use(gpu_->context());
    forest_->label_by_root();
    const u64 unused = parents_.size() - vertices;  // each is a component, after all the real ones
    Labelling result{host_array<u32>(vertices), forest_->label_by_rank() - unused};
    gpu_->copy(result.labels.data(), parents_.data(), vertices * sizeof(u32));
    return result;
  }

 private:
  static constexpr u64 kEdgeBytes = 2 * sizeof(u32);
  static constexpr u64 kMaxPieceEdges = 2 * kMiB;

  void join_piece() {
    if (count_ == 0) return;
    const cuda::CardInUse in_use(gpu_->context());
    for (const u64 half : {u64{0}, capacity_}) {
      gpu_->copy(on_card_.data() + half, gathered_.data() + half, count_ * sizeof(u32));
    }
    forest_->join({on_card_.data(), on_card_.data() + capacity_, std::exchange(count_, 0)});
  }

  const Job& job_;
  DeviceChoice& device_;
  std::optional<cuda::Gpu> gpu_;
  u64 expected_edges_;
  u64 capacity_ = 0;
  Array<u32> gathered_;  // sources, then targets
  Array<u32> on_card_;
  Array<u32> parents_;
  std::optional<GpuForest> forest_;
  std::mutex mutex_;
  u64 count_ = 0;
};

/// Takes arcs of any layout to the card as pairs, a piece at a time.
void upload_pairs(const Job& job, const Arcs& arcs, const cuda::Gpu& gpu, u32* pairs) {
  constexpr u64 kPieceArcs = 4 * kMiB;
  const auto piece = host_array<u32>(2 * std::min(arcs.count, kPieceArcs));
  for (u64 first = 0; first < arcs.count; first += kPieceArcs) {
    job.progress("copying to the card", first, arcs.count);
    const u64 count = std::min(kPieceArcs, arcs.count - first);
    parallel_ranges(job.threads(), count, kShareArcs, [&](u64 begin, u64 end) {
      u32* next = piece.data() + 2 * begin;
      visit_arcs(arcs, first + begin, first + end, [&](u32 source, u32 target) {
        *next++ = source;
        *next++ = target;
      });
    });
    gpu.copy(pairs + 2 * first, piece.data(), 2 * count * sizeof(u32));
  }
}

Labelling label_strong_on_card(const Job& job, DeviceChoice& device, const Arcs& arcs) {
  const u64 forest_bytes = GpuForest::bytes_needed({arcs.vertices, arcs.count}, /*strong=*/true);
  cuda::Gpu gpu =
      open_card(job, device, (arcs.vertices + 2 * arcs.count) * sizeof(u32) + forest_bytes);
  const cuda::CardInUse in_use(gpu.context());
  const auto pairs = gpu.allocate<u32>(2 * arcs.count);
  const auto labels = gpu.allocate<u32>(arcs.vertices);
  upload_pairs(job, arcs, gpu, pairs.data());
  GpuForest forest(gpu, labels.data(), arcs.vertices);
  if (!forest.find_strong(job, Arcs::of_pairs(arcs.vertices, pairs.data(), arcs.count))) {
    throw internal_error("the edges changed on their way to the card");
  }
  Labelling result{host_array<u32>(arcs.vertices), forest.label_by_rank()};
  gpu.copy(result.labels.data(), labels.data(), arcs.vertices * sizeof(u32));
  return result;
}

/// Whether no arc descends, or none ascends, as among citations. There is then no cycle.
bool runs_one_way(const Job& job, const Arcs& arcs) {
  constexpr u32 kBothWays = 3;
  std::atomic<u32> ways{0};
  parallel_ranges(job.threads(), arcs.count, kShareArcs, [&](u64 begin, u64 end) {
    if (ways == kBothWays) return;
    job.poll();
    u32 found = 0;
    visit_arcs(arcs, begin, end, [&](u32 source, u32 target) {
      found |= u32{source < target} | u32{source > target} << 1;
    });
    ways |= found;
  });
  return ways != kBothWays;
}

/// The parallel steps take two or more times the work of Tarjan's search on a sparse graph, and
/// about as much on a dense one. The search must first sort a list of edges, and creeps along long
/// scattered chains, which are likely where there is just about an arc for each vertex.
bool is_quicker_serially(unsigned threads, const Arcs& arcs) {
  if (arcs.count <= arcs.vertices && 10 * arcs.count > 9 * arcs.vertices && is_scattered(arcs))
    return false;
  const bool is_dense = arcs.count >= 8 * arcs.vertices;
  return is_dense ? threads == 1 && arcs.is_csr : threads < 4;
}

}  // namespace

DeviceChoice choose_engine(const Job& job) {
  return select_device(job, KernelKind::cuda, /*gpu_is_faster=*/false);
}

std::unique_ptr<Engine> Engine::create(const Job& job, DeviceChoice& device, u64 expected_edges) {
  if (device.route.api == Api::cuda)
    return std::make_unique<GpuEngine>(job, device, expected_edges);
  return std::make_unique<CpuEngine>(job.threads());
}

Labelling label_symmetric(const Job& job, const Arcs& csr) {
  const CpuExecutor executor(job.threads());
  auto parents = host_array<u32>(csr.vertices);
  std::array<u32, 1 + kGiantSamples> giant{};
  u32 fault = 0;
  job.progress("joining", 0, csr.vertices);
  const SymmetricRows rows{csr, parents.data(), &fault, giant.data()};
  sample_neighbours(executor, rows);
  if (fault != 0) validate_arcs(job, csr);
  parallel_ranges(job.threads(), csr.vertices, 16 * kKiB, [&](u64 begin, u64 end) {
    job.progress("joining", begin, csr.vertices);
    const SymmetricRows local = rows;  // its members can then stay in registers
    for (auto vertex = static_cast<u32>(begin); vertex < end; ++vertex) local.join_row(vertex);
  });
  if (fault != 0) validate_arcs(job, csr);
  flatten(executor, parents.data(), csr.vertices);
  return number_on_host(executor, std::move(parents), csr.vertices);
}

Labelling label_strong(const Job& job, DeviceChoice& device, const Arcs& arcs) {
  if (device.route.api == Api::cuda) return label_strong_on_card(job, device, arcs);
  const CpuExecutor executor(job.threads());
  if (runs_one_way(job, arcs)) {
    Labelling singletons{host_array<u32>(arcs.vertices), arcs.vertices};
    make_singletons(executor, singletons.labels.data(), arcs.vertices);
    return singletons;
  }
  if (is_quicker_serially(job.threads(), arcs))
    return number_on_host(executor, tarjan_roots(job, arcs), arcs.vertices);
  auto roots = host_array<u32>(arcs.vertices);
  find_strong_roots(job, executor, arcs, roots.data());
  return number_on_host(executor, std::move(roots), arcs.vertices);
}

Labelling label_vertices(const Job& job, const Labelling& slots,
                         std::span<const u32> vertex_of_slot, u64 vertices) {
  const CpuExecutor executor(job.threads());
  auto roots = host_array<u32>(vertices);
  const auto lowest = host_array<u32>(slots.components);
  executor.for_each("clear the lowest vertices", slots.components,
                    [&](u64 label) { lowest[label] = kNoVertex; });
  executor.for_each("find the lowest vertices", vertex_of_slot.size(),
                    [&](u64 slot) { lower_to(&lowest[slots.labels[slot]], vertex_of_slot[slot]); });
  make_singletons(executor, roots.data(), vertices);
  executor.for_each("move the labels", vertex_of_slot.size(), [&](u64 slot) {
    if (vertex_of_slot[slot] != kNoVertex) roots[vertex_of_slot[slot]] = lowest[slots.labels[slot]];
  });
  return number_on_host(executor, std::move(roots), vertices);
}

}  // namespace surewarp::components
