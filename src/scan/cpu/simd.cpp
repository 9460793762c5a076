#include "scan/cpu/simd.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>

// The order of additions fixes the shape of the vectors, four runs side by side, so these are the
// compiler's own and not Highway's scalable ones. Each lane adds its run from the left.

namespace surewarp::scan {
namespace {

constexpr u32 kLanes = 4;

template <class T>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kLanes * sizeof(T))));  // NOLINT(modernize-use-using)
};

/// Integers are added as unsigned ones, which may wrap.
template <class T>
using Lanes = typename VectorOf<std::conditional_t<std::is_same_v<T, i32>, u32, T>>::Type;

template <class Value>
using Accumulator = typename Sum<Value>::Accumulator;

/// Four elements from each of four runs; as vector i it holds element i of each run.
template <class Value>
struct Square {
  Lanes<Value> at[kLanes];

  explicit Square(const Value* first) {
    for (u32 i = 0; i < kLanes; ++i) std::memcpy(&at[i], first + i * kRunSize<Value>, sizeof *at);
    transpose();
  }

  void store(Value* first) {
    transpose();
    for (u32 i = 0; i < kLanes; ++i) std::memcpy(first + i * kRunSize<Value>, &at[i], sizeof *at);
  }

  void transpose() {
    // As integers, whose shuffles more of a core's ports can do.
    using Bits = Lanes<u32>;
    const Bits a = Bits(at[0]), b = Bits(at[1]), c = Bits(at[2]), d = Bits(at[3]);
    const Bits ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
    const Bits ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    const Bits cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
    const Bits cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
    at[0] = Lanes<Value>(__builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5));
    at[1] = Lanes<Value>(__builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7));
    at[2] = Lanes<Value>(__builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5));
    at[3] = Lanes<Value>(__builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7));
  }
};

/// Spelled out, since g++ 12 splits `__builtin_convertvector` into halves.
template <class Wide, class Narrow>
void add_widened(Wide& sums, const Narrow& values) {
  if constexpr (std::is_same_v<Wide, Narrow>) {
    sums += values;
  } else {
    sums += Wide{values[0], values[1], values[2], values[3]};
  }
}

template <class Value>
void reduce_runs(const Value* input, Accumulator<Value>* totals) {
  constexpr u32 kRun = kRunSize<Value>;
  if constexpr (std::is_same_v<Value, float>) {
    for (u32 run = 0; run < kWarpRuns; run += kLanes, input += kLanes * kRun) {
      Lanes<double> sums = Sum<float>::kIdentity - Lanes<double>{};
#pragma GCC unroll 11
      for (u32 i = 0; i < kRun; i += kLanes) {
        prefetch_ahead(input, i / kLanes);
        for (const Lanes<float>& values : Square(input + i).at) add_widened(sums, values);
      }
      std::memcpy(totals + run, &sums, sizeof sums);
    }
  } else {
    for (u32 run = 0; run < kWarpRuns; ++run, input += kRun) {
      for (u64 line = 0; line < 3; ++line) prefetch_ahead(input, line);
      Value total = Sum<Value>::kIdentity;
      for (u32 i = 0; i < kRun; ++i) total = Sum<Value>::combine(total, input[i]);
      totals[run] = total;
    }
  }
}

void kogge_stone_scan(double* totals) {
  constexpr u32 kVectors = kWarpRuns / kLanes;
  Lanes<double> at[1 + kVectors];  // the first stands for the runs before the warp
  at[0] = Sum<double>::kIdentity - Lanes<double>{};
  std::memcpy(at + 1, totals, kWarpRuns * sizeof(double));
  for (u32 i = kVectors; i > 0; --i) at[i] += __builtin_shufflevector(at[i - 1], at[i], 3, 4, 5, 6);
  for (u32 i = kVectors; i > 0; --i) at[i] += __builtin_shufflevector(at[i - 1], at[i], 2, 3, 4, 5);
#pragma GCC unroll 3
  for (u32 step = 1; step < kVectors; step *= 2) {
    for (u32 i = kVectors; i > step; --i) at[i] += at[i - step];
  }
  std::memcpy(totals, at + 1, kWarpRuns * sizeof(double));
}

/// For 32-bit values.
template <bool kExclusive, class Value>
bool write_four_runs(const Value* input, const Accumulator<Value>* edges, Value* output) {
  Lanes<Accumulator<Value>> sums;
  std::memcpy(&sums, edges, sizeof sums);
  Lanes<u32> overflows{};  // in the top bits
  for (u32 i = 0; i < kRunSize<Value>; i += kLanes) {
    Square square(input + i);
    for (Lanes<Value>& values : square.at) {
      const auto before = sums;
      add_widened(sums, values);
      if constexpr (std::is_same_v<Value, i32>) overflows |= (before ^ sums) & (values ^ sums);
      if constexpr (std::is_same_v<Value, u32>) overflows |= Lanes<u32>(sums < values);
      values = __builtin_convertvector(kExclusive ? before : sums, Lanes<Value>);
    }
    square.store(output + i);
  }
  bool plain = true;
  for (u32 lane = 0; lane < kLanes; ++lane) {
    plain &= overflows[lane] >> 31 == 0 && !is_nan(sums[lane]);  // a NaN reaches the end
  }
  return plain;
}

/// For 64-bit values, of which memory delivers no more than scalar code can add.
template <bool kExclusive, class Value>
bool write_run(const Value* input, Value sum, Value* output) {
  bool overflow = false;
#pragma GCC unroll 22
  for (u32 i = 0; i < kRunSize<Value>; ++i) {
    const Value element = input[i];
    if (kExclusive) output[i] = sum;
    overflow |= Sum<Value>::overflows(sum, element);
    sum = Sum<Value>::combine(sum, element);
    if (!kExclusive) output[i] = sum;
  }
  return !overflow && !is_nan(sum);
}

template <bool kExclusive, class Value>
bool write_runs(const Value* input, const Accumulator<Value>* edges, Value* output) {
  constexpr u32 kRun = kRunSize<Value>;
  bool plain = true;
  for (u32 run = 0; run < kWarpRuns; run += sizeof(Value) == 4 ? kLanes : 1) {
    if constexpr (sizeof(Value) == 4) {
      plain &= write_four_runs<kExclusive>(input + run * kRun, edges + run, output + run * kRun);
    } else {
      plain &= write_run<kExclusive>(input + run * kRun, edges[run], output + run * kRun);
    }
  }
  if (!kExclusive && std::is_floating_point_v<Value>) {
    for (u32 run = 1; run <= kWarpRuns; ++run) {
      output[run * kRun - 1] = Sum<Value>::output(edges[run]);
    }
  }
  return plain;
}

template <class Value>
void convert_as(const Plan& plan, const void* input, u64 count, Value* values) {
  const Conversion<Value> conversion(plan);
  with_type(plan.input_type, [=](auto stored) {
    if constexpr (Conversion<Value>::template kConverts<decltype(stored)>) {
      const auto* from = static_cast<const decltype(stored)*>(input);
      for (u64 line = 0; line * kLineBytes < count * sizeof stored; ++line) {
        prefetch_ahead(from, line);
      }
      for (u64 i = 0; i < count; ++i) values[i] = conversion.from_input(from[i]);
    }
  });
}

/// Non-temporal stores, which save reading the destination first.
void stream_copy(char* to, const char* from, u64 bytes) {
  u64 done = 0;
#ifdef __SSE2__
  done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % kLineBytes);
  std::memcpy(to, from, done);
  for (const u64 end = bytes - (bytes - done) % kLineBytes; done < end; done += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
  }
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

// Not GCC's target_clones, whose dispatchers a shared library exports whatever their visibility.
#ifdef __x86_64__
template <class Loop>
[[gnu::flatten, gnu::target("avx2")]] auto with_avx2(Loop loop) {
  return loop();
}
#endif

template <class Loop>
[[gnu::flatten]] auto with_baseline_vectors(Loop loop) {
  return loop();
}

template <class Loop>
auto in_widest_vectors(Loop loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return with_avx2(loop);
#endif
  return with_baseline_vectors(loop);
}

}  // namespace

void convert(const Plan& plan, const void* input, u64 count, void* values) {
  in_widest_vectors([=, &plan] {
    if (plan.output_type == Type::float32) {
      convert_as(plan, input, count, static_cast<float*>(values));
    } else if (plan.output_type == Type::float64) {
      convert_as(plan, input, count, static_cast<double*>(values));
    } else if (size_of(plan.output_type) == 8) {
      convert_as(plan, input, count, static_cast<u64*>(values));
    } else {
      convert_as(plan, input, count, static_cast<u32*>(values));
    }
  });
}

void store_outputs(const Plan& plan, const Piece& piece, u64 start, u64 count, const void* values) {
  constexpr u64 kCacheBytes = 32 * kMiB;
  const u32 bytes = size_of(plan.output_type);
  char* to = static_cast<char*>(piece.output) + start * bytes;
  if (bytes < sizeof(u32)) {
    const auto narrow = [=](auto* words) {
      const auto* from = static_cast<const u32*>(values);
      for (u64 i = 0; i < count; ++i) words[i] = from[i] >> (32 - 8 * sizeof *words);
    };
    bytes == 1 ? narrow(reinterpret_cast<u8*>(to)) : narrow(reinterpret_cast<std::uint16_t*>(to));
  } else if (piece.count * bytes > kCacheBytes && piece.input != piece.output) {
    stream_copy(to, static_cast<const char*>(values), count * bytes);
  } else {
    std::memcpy(to, values, count * bytes);
  }
}

void finish_stores() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

template <class Value>
void WarpSums<Value>::reduce(const Value* input, Accumulator* totals) {
  in_widest_vectors([=] {
    reduce_runs(input, totals);
    if constexpr (std::is_integral_v<Value>) {  // any order gives the same sums
      for (u32 i = 1; i < kWarpRuns; ++i) totals[i] = Sum<Value>::combine(totals[i - 1], totals[i]);
    } else {
      kogge_stone_scan(totals);
    }
  });
}

template <class Value>
bool WarpSums<Value>::write(const Value* input, const Accumulator* edges, bool exclusive,
                            Value* output) {
  const auto loop = [=] {
    return exclusive ? write_runs<true>(input, edges, output)
                     : write_runs<false>(input, edges, output);
  };
  if constexpr (sizeof(Value) == 4) return in_widest_vectors(loop);
  return loop();
}

template struct WarpSums<i32>;
template struct WarpSums<u32>;
template struct WarpSums<i64>;
template struct WarpSums<u64>;
template struct WarpSums<float>;
template struct WarpSums<double>;

}  // namespace surewarp::scan
