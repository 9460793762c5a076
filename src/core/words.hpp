#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/integers.hpp"

namespace surewarp {

/// "1 edge", "2 edges". Without a `plural`, an s is added.
[[nodiscard]] std::string counted(u64 count, std::string_view noun, std::string_view plural = "");

/// The position of a user's word, in any letter case, among `names`. The error lists them.
u64 find_choice(std::string_view word, std::span<const std::string_view> names);

/// The value that goes with that name.
template <class Value>
[[nodiscard]] Value parse_choice(
    std::string_view word, std::initializer_list<std::pair<std::string_view, Value>> choices) {
  std::vector<std::string_view> names;
  for (const auto& choice : choices) names.push_back(choice.first);
  return choices.begin()[find_choice(word, names)].second;
}

}  // namespace surewarp
