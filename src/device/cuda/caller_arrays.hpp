#pragma once

// The checks of arrays that a caller passes by pointer, and where work on them must run.

#include <initializer_list>
#include <optional>
#include <string_view>

#include "device/cuda/context.hpp"
#include "surewarp/error.hpp"

namespace surewarp::cuda {

struct CallerArray {
  const void* data;
  u64 count;  ///< from the first element through the last, gaps included
  u64 element_bytes;
  const char* name;  ///< for messages: "input", "labels"

  [[nodiscard]] u64 bytes() const { return count * element_bytes; }
};

/// Refuses a null or misaligned pointer, in any memory.
void require_aligned(const CallerArray& array);

[[nodiscard]] bool overlap(const CallerArray& one, const CallerArray& other);

/// The thread's own context if that is on the arrays' card, or else the card's primary one; nothing
/// if all are empty. Refuses arrays on different cards, and with `not_on_card` those on none.
[[nodiscard]] std::optional<Context> context_for(std::initializer_list<CallerArray> arrays,
                                                 Error (*not_on_card)(std::string_view name));

}  // namespace surewarp::cuda
