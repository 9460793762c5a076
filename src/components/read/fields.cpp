#include "components/read/fields.hpp"

#include <fmt/format.h>

namespace surewarp::components {

std::string describe_index(const char* cursor, std::string_view what, u64 limit) {
  const std::string_view field = field_at(cursor);
  if (field.empty()) return fmt::format("the {} is missing", what);
  const std::string_view digits = field.substr(field[0] == '-' || field[0] == '+' ? 1 : 0);
  if (digits.empty() || !std::ranges::all_of(digits, is_digit)) {
    return fmt::format(
        "the {} {} is not a whole number{}", what, quote(field),
        field.find_first_of(",;") == std::string::npos ? "" : "; separate fields by spaces");
  }
  return fmt::format("the {} {} is outside the declared range 1..{}", what, quote(field), limit);
}

std::string describe_value(const char* cursor) {
  const std::string_view field = field_at(cursor);
  if (field.empty()) return "a value is missing";
  return fmt::format("the value {} is not a number", quote(field));
}

std::vector<std::string_view> first_words(std::string_view line) {
  u64 end = 0;
  for (int word = 0; word < 8; ++word)
    end = line.find_first_of(kBlanks, line.find_first_not_of(kBlanks, end));
  return split(line.substr(0, end));
}

u64 count_words(std::string_view text) {
  u64 count = 0;
  for (u64 i = 0; i < text.size(); ++i)
    count += !ends_field(text[i]) && (i == 0 || ends_field(text[i - 1])) ? 1 : 0;
  return count;
}

}  // namespace surewarp::components
