#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "device/cuda/gpu.hpp"
#include "scan/plan/piece.hpp"
#include "support/support.hpp"

namespace surewarp::scan {

/// Integers over their whole range; floats of many magnitudes, so that any change of order shows.
template <class T>
std::vector<T> random_values(u64 count, u64 seed = 0) {
  std::vector<T> values(count);
  for (u64 i = 0; i < count; ++i) {
    const u64 bits = scramble(i + (seed << 32));
    if constexpr (std::is_integral_v<T>) {
      values[i] = static_cast<T>(bits);
    } else {
      values[i] =
          std::ldexp(static_cast<T>(static_cast<i64>(bits)), static_cast<int>(bits % 64) - 90);
    }
  }
  return values;
}

/// Each side of a vector, a run, a warp and a tile.
template <class T>
std::vector<u64> sizes_around_tile_edges() {
  std::vector<u64> sizes{1, 2};
  for (const u64 edge : {u64{detail::kPackSize<T>} + 1, u64{kRunSize<T>} + 1,
                         u64{kWarpRuns} * kRunSize<T> + 1, u64{kTileSize<T>} + 1}) {
    for (u64 size = std::max<u64>(edge, 3) - 2; size <= edge; ++size) sizes.push_back(size);
  }
  return sizes;
}

/// The same segments said in each way but rows.
struct Cuts {
  std::vector<i64> offsets;
  std::vector<u8> flags;
  std::vector<i32> keys;

  /// Segments that are empty, of one element, within a run, and of several tiles; heads on each
  /// side of a run, a warp, a tile and a group.
  template <class T>
  static Cuts varied(u64 count) {
    Cuts cuts{{0, 0, 1, 2, 2, 2, 7}, std::vector<u8>(count), {}};
    for (const i64 edge : {u64{kRunSize<T>}, u64{kWarpRuns} * kRunSize<T>, u64{kTileSize<T>}}) {
      cuts.offsets.insert(cuts.offsets.end(), {edge - 1, edge, edge + 1});
    }
    for (i64 i = 0; i < 300; ++i) cuts.offsets.push_back(cuts.offsets.back() + scramble(i) % 31);
    for (const u64 far : {u64{7} * kTileSize<T> + 5, u64{20} * kTileSize<T>, kGroupSize<T> - 1,
                          2 * kGroupSize<T>}) {
      cuts.offsets.push_back(static_cast<i64>(far));
    }
    std::ranges::sort(cuts.offsets);
    std::erase_if(cuts.offsets, [&](u64 offset) { return offset >= count; });
    for (const i64 offset : cuts.offsets) cuts.flags[offset] = 1 + offset % 255;
    cuts.offsets.push_back(static_cast<i64>(count));
    for (i32 key = 0; const u8 flag : cuts.flags) cuts.keys.push_back(flag != 0 ? key ^= 256 : key);
    return cuts;
  }
};

/// For tests of memory that already lies on a card.
class OnCard : public test::OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    if (route().api == Api::cpu) GTEST_SKIP() << "the CPU has no device memory";
    in_use.emplace(gpu.emplace(route().device, 0).context());
  }

  template <class T>
  Array<T> upload(const std::vector<T>& values) {
    auto array = gpu->allocate<T>(values.size());
    gpu->copy(array.data(), values.data(), values.size() * sizeof(T));
    return array;
  }

  template <class T>
  std::vector<T> download(const Array<T>& array) {
    std::vector<T> values(array.size());
    gpu->copy(values.data(), array.data(), values.size() * sizeof(T));
    return values;
  }

  std::optional<cuda::Gpu> gpu;
  std::optional<cuda::CardInUse> in_use;
};

}  // namespace surewarp::scan
