#include "components/read/records.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace surewarp::components {

bool RecordReader::is_comment(std::string_view line) const {
  for (const std::string_view error : {"#REF!", "#N/A", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!"}) {
    if (line.starts_with(error)) return false;  // a spreadsheet's cell, which is no id
  }
  return !marked_names_ || csv_.separator() == kBlankRuns ||
         line.find(csv_.separator()) == std::string_view::npos || line[1] == ' ' ||
         line[1] == line[0];
}

RecordReader::Kind RecordReader::read(const char*& cursor, const char* end) {
  const auto starts_comment = [&](const char* place) {
    const bool is_marked = *place == '#' || *place == '%';
    if (fields().empty()) return is_marked && is_comment({place, std::find(place, end, '\n')});
    // After the ids, a brace starts NetworkX's attributes.
    return (is_marked || *place == '{') && csv_.separator() == kBlankRuns && fields().size() >= 2;
  };
  const char* next = cursor;
  const auto fault = csv_.read(next, end, starts_comment);
  if (fault == io::CsvReader::Fault::open_quote) return Kind::open_quote;
  if (fault == io::CsvReader::Fault::bad_quote) return Kind::bad_quote;
  cursor = next;
  return std::ranges::all_of(fields(), &std::string_view::empty) ? Kind::nothing : Kind::fields;
}

bool is_number(std::string_view field) {
  return field.find_first_of("0123456789") != std::string_view::npos && parse_number<double>(field);
}

std::optional<u64> parse_id(std::string_view field) {
  if (const auto id = parse_number<u64>(field)) return id;
  const auto letter = std::min(field.find_first_of("eE"), field.size());
  const auto point = std::min(field.find('.'), letter);
  const auto exponent = letter < field.size() ? parse_number<u8>(field.substr(letter + 1)) : u8{0};
  if (!exponent || !is_number(field)) return std::nullopt;
  std::string digits(field.substr(0, letter));
  digits.erase(point, 1);
  const u64 whole_digits = point + *exponent;
  if (digits.find_first_not_of('0', whole_digits) != std::string::npos) return std::nullopt;
  // R writes 100000 as 1e+05, but spreadsheets round ids of 12 digits or more to that form.
  const u64 limit = digits.size() < whole_digits ? 100'000'000'000 : u64{1} << 53;
  digits.resize(whole_digits, '0');
  const auto id = parse_number<u64>(digits);
  return id && *id < limit ? id : std::nullopt;
}

}  // namespace surewarp::components
