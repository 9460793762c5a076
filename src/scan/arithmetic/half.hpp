#pragma once

#include "core/integers.hpp"
#include "device/host_device.hpp"
#include "surewarp/scan/order.hpp"

// The floats of 16 bits. All conversions round to the nearest, ties to even, and give the NaN that
// a card's own instructions give.
namespace surewarp::scan {

using detail::reinterpret_bytes;

inline constexpr u16 kHalfNan = 0x7FFF;

/// Rounding a second time, to two or more bits fewer, then gives what rounding once would.
HOST_DEVICE inline float rounded_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const bool is_rounded = nearest < value || nearest > value;  // not so for a NaN
  if (!is_rounded) return nearest;
  const bool went_outward = (nearest > value) == (value > 0);
  return reinterpret_bytes<float>((reinterpret_bytes<u32>(nearest) - (went_outward ? 1 : 0)) | 1);
}

struct Float16 {
  u16 bits;

  Float16() = default;
  HOST_DEVICE explicit Float16(double value) : Float16(rounded_to_odd(value)) {}

  HOST_DEVICE explicit Float16(float value) {
#ifdef __CUDA_ARCH__
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    const u32 magnitude = reinterpret_bytes<u32>(value) & 0x7FFFFFFF;
    // Beside 0.5, whose last bit is worth that of a subnormal half, the addition does the rounding.
    const u32 subnormal =
        reinterpret_bytes<u32>(reinterpret_bytes<float>(magnitude) + 0.5F) & 0x7FF;
    const u32 normal = (magnitude - (112U << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    const u32 finite = magnitude < 113U << 23 ? subnormal : normal;
    const u32 sign = reinterpret_bytes<u32>(value) >> 16 & 0x8000;
    bits = magnitude > 0x7F800000 ? kHalfNan : sign | (finite < 0x7C00 ? finite : 0x7C00);
#endif
  }

  HOST_DEVICE explicit operator float() const {
    float value = 0;
#ifdef __CUDA_ARCH__
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
#else
    const u32 magnitude = bits & 0x7FFF;
    const u32 normal = (magnitude << 13) + (magnitude >= 0x7C00 ? 224U << 23 : 112U << 23);
    const auto subnormal = reinterpret_bytes<u32>(static_cast<float>(i32(magnitude)) * 0x1p-24F);
    value =
        reinterpret_bytes<float>((magnitude < 0x400 ? subnormal : normal) | (bits & 0x8000U) << 16);
#endif
    return value;
  }
};

struct BFloat16 {
  u16 bits;

  BFloat16() = default;
  HOST_DEVICE explicit BFloat16(double value) : BFloat16(rounded_to_odd(value)) {}

  HOST_DEVICE explicit BFloat16(float value) {
#if __CUDA_ARCH__ >= 800
    u32 pair = 0;  // the instruction for one value is four times as slow
    asm("cvt.rn.bf16x2.f32 %0, %1, %1;" : "=r"(pair) : "f"(value));
    bits = static_cast<u16>(pair);
#else
    const auto wide = reinterpret_bytes<u32>(value);
    bits = wide << 1 > 0xFF000000 ? kHalfNan : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16;
#endif
  }

  HOST_DEVICE explicit operator float() const { return reinterpret_bytes<float>(u32{bits} << 16); }
};

}  // namespace surewarp::scan
