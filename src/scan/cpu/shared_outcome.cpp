#include "scan/cpu/shared_outcome.hpp"

namespace surewarp::scan {
namespace {

/// The first loop has no exit, so that it is vectorised.
template <class From, class To, bool kGivesValues>
u64 cast_elements(const Casts& given, const char* from_bytes, char* to_bytes, u64 count) {
  const Casts casts = given;
  const auto* __restrict from = reinterpret_cast<const From*>(from_bytes);
  auto* __restrict to = reinterpret_cast<To*>(to_bytes);
  const auto fits = [&](u64 i) {
    bool does = true;
    if constexpr (kGivesValues) {
      to[i] = casts.to_value<To>(from[i], does);
    } else {
      to[i] = casts.to_output<To>(from[i], does);
    }
    return does;
  };
  u32 misfits = 0;
  for (u64 i = 0; i < count; ++i) misfits |= fits(i) ? 0 : 1;
  u64 first = misfits == 0 ? count : 0;
  while (first < count && fits(first)) ++first;
  return first;
}

}  // namespace

SharedOutcome::SharedOutcome(const Plan& of, const Piece& whole, unsigned threads)
    : plan(of), piece(whole), arithmetic(Arithmetic::create(of)) {
  with_input_cast(plan, plan.input_type, [&]<class Element, class Value>(Element, Value) {
    to_values = cast_elements<Element, Value, true>;
  });
  with_output_cast(plan, [&]<class Value, class Output>(Value, Output) {
    to_outputs = cast_elements<Value, Output, false>;
  });
  constexpr u64 kCacheBytes = 32 * kMiB;
  const Layout& layout = piece.layout;
  const bool in_place = layout.arrays[kOutput] == layout.arrays[kInput] ||
                        layout.arrays[kOutput] == layout.arrays[kFactors];
  // One thread does not use up the memory's bandwidth, and would only lose by the extra copy.
  writes_past_caches =
      layout.count() * size_of(plan.output_type) > kCacheBytes && !in_place && threads > 1;
  needs_buffer = in_place || writes_past_caches || plan.exclusive || to_outputs != nullptr;
}

void SharedOutcome::note(Fault found) {
  u64 known = fault;
  while (found.key < known && !fault.compare_exchange_weak(known, found.key)) {
  }
}

}  // namespace surewarp::scan
