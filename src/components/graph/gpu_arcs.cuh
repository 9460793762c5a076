#pragma once

#include "components/graph/arcs.hpp"
#include "device/cuda/executor.cuh"

// Passes over arcs on a card, a thread for each, so that no row is too long. host_arcs.hpp
// documents them.
namespace surewarp::components {

template <class Visit>
void for_each_arc(const cuda::CudaExecutor& executor, const char* what, Arcs arcs, Visit visit) {
  executor.for_each(what, arcs.count, [=] HOST_DEVICE(u64 arc) {
    visit(static_cast<u32>(arcs.source_of(arc)), static_cast<u32>(arcs.targets[arc]));
  });
}

/// A warp reserves its places with one atomic addition.
template <class Keep>
__global__ void __launch_bounds__(cuda::kItemBlockSize)
    copy_arcs_kernel(Arcs arcs, u32* pairs, unsigned long long* total, Keep keep) {
  const u64 arc = u64{blockIdx.x} * cuda::kItemBlockSize + threadIdx.x;
  const u32 lane = threadIdx.x % cuda::kWarpSize;
  u32 source = arc < arcs.count ? static_cast<u32>(arcs.source_of(arc)) : 0;
  u32 target = arc < arcs.count ? static_cast<u32>(arcs.targets[arc]) : 0;
  const bool is_kept = arc < arcs.count && keep(source, target);
  const u32 votes = __ballot_sync(cuda::kFullWarp, is_kept);
  if (votes == 0) return;
  unsigned long long first = 0;
  if (lane == 0) first = atomicAdd(total, static_cast<unsigned long long>(count_ones(votes)));
  if (pairs == nullptr) return;
  const u64 place = __shfl_sync(cuda::kFullWarp, first, 0) + count_ones(votes & ((1U << lane) - 1));
  if (!is_kept) return;
  pairs[2 * place] = source;
  pairs[2 * place + 1] = target;
}

template <class Keep>
u64 copy_arcs(const cuda::CudaExecutor& executor, const Arcs& arcs, u32* pairs, Keep keep) {
  unsigned long long total = 0;
  auto* counter = static_cast<unsigned long long*>(executor.gpu().scratch(sizeof total));
  executor.gpu().zero(counter, sizeof total);
  cuda::launch("copy the arcs", copy_arcs_kernel<Keep>, divide_up(arcs.count, cuda::kItemBlockSize),
               cuda::kItemBlockSize, arcs, pairs, counter, keep);
  executor.download(&total, counter, 1);
  return total;
}

inline Array<u32> move_to_host(const cuda::CudaExecutor& executor, Array<u32> values) {
  require_host_memory(values.size() * sizeof(u32), "a copy of the edges that remain");
  auto copy = host_array<u32>(values.size());
  executor.download(copy.data(), values.data(), values.size());
  return copy;
}

constexpr u64 tile_words(const Arcs& arcs) {
  return arcs.is_csr ? divide_up(arcs.count, kTileArcs) + 1 : 0;
}

/// For CSR: raises `fault` if an offset is bad, and sets `tile_rows`, to `tile_words` in `storage`.
[[nodiscard]] Arcs index_rows(const cuda::CudaExecutor& executor, Arcs arcs, Array<u32>& storage,
                              u32* fault);

}  // namespace surewarp::components
