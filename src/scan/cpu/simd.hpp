#pragma once

#include "scan/plan/piece.hpp"

// The CPU's inner loops.
namespace surewarp::scan {

inline constexpr u64 kLineBytes = 64;

/// A hint for the input that comes 2 KiB and `line` cache lines after `place`.
inline void prefetch_ahead(const void* place, u64 line) {
  prefetch(static_cast<const char*>(place) + 2 * kKiB + line * kLineBytes);
}

/// Turns input elements of another type into the values of the plan's operator.
void convert(const Plan& plan, const void* input, u64 count, void* values);

// For sums of one whole warp of 32 runs, with no head among them. `sum_warp` gives the total from
// the warp's start through each run. `write_sums` starts from the prefixes at the 33 edges of the
// runs; it returns false if a sum overflowed, or if a NaN has yet to be made uniform.

void sum_warp(const i32* input, i32* totals);
void sum_warp(const u32* input, u32* totals);
void sum_warp(const i64* input, i64* totals);
void sum_warp(const u64* input, u64* totals);
void sum_warp(const float* input, double* totals);
void sum_warp(const double* input, double* totals);

bool write_sums(const i32* input, const i32* edges, bool exclusive, i32* output);
bool write_sums(const u32* input, const u32* edges, bool exclusive, u32* output);
bool write_sums(const i64* input, const i64* edges, bool exclusive, i64* output);
bool write_sums(const u64* input, const u64* edges, bool exclusive, u64* output);
bool write_sums(const float* input, const double* edges, bool exclusive, float* output);
bool write_sums(const double* input, const double* edges, bool exclusive, double* output);

}  // namespace surewarp::scan
