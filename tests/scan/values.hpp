#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/os/memory.hpp"
#include "device/cuda/gpu.hpp"
#include "scan/plan/piece.hpp"
#include "support/support.hpp"

namespace surewarp::scan {

inline constexpr u32 kWarpRuns = 32;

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

inline std::vector<Operator> operators_for(Type output) {
  using enum Operator;
  if (is_complex(output)) return {sum, product};
  if (is_float(output)) return {sum, product, min, max, logsumexp};
  return {sum, product, min, max, bit_and, bit_or, bit_xor};
}

/// Random elements that a scan into `output` takes if integers may wrap. Products stay alive.
inline std::vector<Scalar> elements_for(Type type, Type output, Operator op, u64 count, u64 seed) {
  std::vector<Scalar> elements(divide_up(count * size_of(type), sizeof(Scalar)));
  auto* bytes = reinterpret_cast<char*>(elements.data());
  const bool multiplies = op == Operator::product;
  const bool must_fit = !casts_safely(type, output) && (is_float(type) != is_float(output) ||
                                                        op == Operator::min || op == Operator::max);
  for (u64 i = 0; i < count; ++i) {
    const u64 bits = scramble(i + (seed << 32));
    const double unit = std::ldexp(static_cast<double>(static_cast<i64>(bits)), -63);
    Scalar element{bits | (multiplies ? 1 : 0)};
    if (must_fit || (multiplies && is_float(output) && !is_float(type))) {
      element = *to_scalar(u64{multiplies ? 1 : bits >> 63}, type);
    } else if (is_float(type)) {
      const double real =
          multiplies ? 1 + unit / 64 : std::ldexp(unit, static_cast<int>(bits % 16) - 12);
      element = *to_scalar(real, type, is_complex(type) ? (unit - 0.5) * unit / 64 : 0);
    }
    std::memcpy(bytes + i * size_of(type), &element, size_of(type));
  }
  return elements;
}

/// Each side of a vector, a run, a strip, a warp's runs and a unit.
template <class T>
std::vector<u64> sizes_around_unit_edges() {
  std::vector<u64> sizes{1, 2};
  for (const u64 edge : {u64{16} / sizeof(T) + 1, u64{kRunSize<T>} + 1, u64{4} * kRunSize<T> + 1,
                         u64{kWarpRuns} * kRunSize<T> + 1, u64{kUnitSize<T>} + 1}) {
    for (u64 size = std::max<u64>(edge, 3) - 2; size <= edge; ++size) sizes.push_back(size);
  }
  return sizes;
}

/// The same segments said in each way but rows.
struct Cuts {
  std::vector<i64> offsets;
  std::vector<u8> flags;
  std::vector<i32> keys;

  /// Segments that are empty, of one element, within a run, and of several units; heads on each
  /// side of a run, a warp, a unit and a group.
  template <class T>
  static Cuts varied(u64 count) {
    Cuts cuts{{0, 0, 1, 2, 2, 2, 7}, std::vector<u8>(count), {}};
    for (const i64 edge : {u64{kRunSize<T>}, u64{kWarpRuns} * kRunSize<T>, u64{kUnitSize<T>}}) {
      cuts.offsets.insert(cuts.offsets.end(), {edge - 1, edge, edge + 1});
    }
    for (i64 i = 0; i < 300; ++i) cuts.offsets.push_back(cuts.offsets.back() + scramble(i) % 31);
    for (const u64 far : {u64{7} * kUnitSize<T> + 5, u64{20} * kUnitSize<T>, kGroupSize<T> - 1,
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

/// For tests of memory that already lies on the device, be it a card or the host.
class OnAnyMemory : public test::OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped() || HasFatalFailure() || route().api == Api::cpu) return;
    in_use.emplace(gpu.emplace(route().device, 0).context());
  }

  template <class T>
  Array<T> upload(const std::vector<T>& values) {
    auto array = gpu ? gpu->allocate<T>(values.size()) : host_array<T>(values.size());
    copy(array.data(), values.data(), values.size());
    return array;
  }

  template <class T>
  std::vector<T> download(const Array<T>& array) {
    std::vector<T> values(array.size());
    copy(values.data(), array.data(), values.size());
    return values;
  }

  std::optional<cuda::Gpu> gpu;
  std::optional<cuda::CardInUse> in_use;

 private:
  template <class T>
  void copy(T* to, const T* from, u64 count) {
    gpu ? gpu->copy(to, from, count * sizeof(T)) : static_cast<void>(std::copy_n(from, count, to));
  }
};

class OnCard : public OnAnyMemory {
 protected:
  void SetUp() override {
    OnAnyMemory::SetUp();
    if (!IsSkipped() && !HasFatalFailure() && !gpu) GTEST_SKIP() << "the CPU has no device memory";
  }
};

}  // namespace surewarp::scan
