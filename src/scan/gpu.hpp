#pragma once

#include "device/cuda/gpu.hpp"
#include "scan/piece.hpp"

namespace surewarp::scan {

/// Scans pieces that lie in a card's memory. It keeps its state in the card's scratch memory, so
/// it must not be used again after another primitive has run there.
template <class In, class Op>
class GpuScan {
 public:
  /// For fewer than 2^31 pieces, each of at most `max_count` elements.
  GpuScan(cuda::Gpu& gpu, u64 max_count) : gpu_(&gpu), state_(gpu.scratch(state_bytes(max_count))) {
    gpu.zero(state_, state_bytes(max_count));
  }

  /// A sector for each tile and each group, and two more.
  static u64 state_bytes(u64 max_count) {
    using Value = typename Op::Value;
    return 32 *
           (2 + divide_up(max_count, kTileSize<Value>) + divide_up(max_count, kGroupSize<Value>));
  }

  /// One launch, which it does not wait for.
  void start(const Piece<In, Op>& piece) const;

  /// Waits for the piece last started.
  [[nodiscard]] Outcome<Op> finish() const;

  [[nodiscard]] Outcome<Op> run(const Piece<In, Op>& piece) const {
    start(piece);
    return finish();
  }

 private:
  cuda::Gpu* gpu_;
  void* state_;
};

}  // namespace surewarp::scan

#define SUREWARP_INSTANTIATE_GPU_SCAN(In, Op) template class GpuScan<In, Op>;
