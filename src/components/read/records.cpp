#include "components/read/records.hpp"

#include <algorithm>

#include "components/read/fields.hpp"

namespace surewarp::components {

bool RecordReader::is_padding(char c) const {
  return is_blank(c) && (c != separator_ || separator_ == kBlankRuns);
}

bool RecordReader::is_field_end(char c) const {
  return separator_ == kBlankRuns ? ends_field(c) : c == separator_ || c == '\n';
}

bool RecordReader::is_comment(std::string_view line) const {
  for (const std::string_view error : {"#REF!", "#N/A", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!"}) {
    if (line.starts_with(error)) return false;  // a spreadsheet's cell, which is no id
  }
  return !marked_names_ || separator_ == kBlankRuns ||
         line.find(separator_) == std::string_view::npos || line[1] == ' ' || line[1] == line[0];
}

void RecordReader::read_plain(const char*& cursor) {
  const char* const start = cursor;
  while (!is_field_end(*cursor)) ++cursor;
  const char* stop = cursor;
  while (stop != start && is_blank(stop[-1])) --stop;
  fields_.emplace_back(start, stop);
}

RecordReader::Kind RecordReader::read_quoted(const char*& cursor, const char* end) {
  const char* close = std::find(cursor + 1, end, '"');
  while (close != end && close[1] == '"') close = std::find(close + 2, end, '"');
  if (close == end) return Kind::open_quote;
  const std::string_view inner(cursor + 1, close);
  const char* after = close + 1;
  while (!is_field_end(*after) && is_padding(*after)) ++after;
  if (!is_field_end(*after)) {
    if (std::ranges::any_of(inner, [&](char c) { return is_field_end(c); })) return Kind::bad_quote;
    read_plain(cursor);  // the quotes are part of a name, as in "Weird Al" Yankovic
    return Kind::fields;
  }
  if (inner.find_first_of("\"\r") != std::string_view::npos) escaped_.push_back(fields_.size());
  fields_.push_back(inner);
  lines_ += std::ranges::count(inner, '\n');
  cursor = after;
  return Kind::fields;
}

void RecordReader::unescape() {
  u64 bytes = 0;
  for (const u64 index : escaped_) bytes += fields_[index].size();
  unescaped_.resize(bytes);
  char* next = unescaped_.data();
  for (const u64 index : escaped_) {
    const std::string_view field = fields_[index];
    const char* const start = next;
    for (u64 i = 0; i < field.size(); ++i) {
      if (field[i] == '"' || field.substr(i, 2) == "\r\n") ++i;
      *next++ = field[i];
    }
    fields_[index] = {start, next};
  }
}

RecordReader::Kind RecordReader::read(const char*& cursor, const char* end) {
  fields_.clear();
  escaped_.clear();
  lines_ = 1;
  for (const char* next = cursor;; ++next) {
    while (is_padding(*next)) ++next;
    // After the ids, a brace starts NetworkX's attributes.
    const bool is_marked = *next == '#' || *next == '%';
    const bool is_tail = separator_ == kBlankRuns &&
                         (*next == '\n' || (fields_.size() >= 2 && (is_marked || *next == '{')));
    if (is_tail ||
        (is_marked && fields_.empty() && is_comment({next, std::find(next, end, '\n')}))) {
      next = std::find(next, end, '\n');
    } else if (*next != '"') {
      read_plain(next);
    } else if (const Kind kind = read_quoted(next, end); kind != Kind::fields) {
      return kind;
    }
    if (*next != '\n') continue;
    cursor = next + 1;
    unescape();
    return std::ranges::all_of(fields_, &std::string_view::empty) ? Kind::nothing : Kind::fields;
  }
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
