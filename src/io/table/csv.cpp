#include "io/table/csv.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

namespace surewarp::io {
namespace {

/// The place of the quote that closes the one in front, or npos.
u64 closing_quote(std::string_view text, char escape) {
  if (escape == '"') {
    u64 at = text.find('"', 1);
    while (at != kNotFound && text[at + 1] == '"') at = text.find('"', at + 2);
    return at;
  }
  u64 at = 1;
  while (text[at] != '"' && text[at] != '\n')
    at += text[at] == escape && text[at + 1] != '\n' ? 2 : 1;
  return text[at] == '"' ? at : kNotFound;
}

}  // namespace

void check_separator(char separator) {
  if (std::string_view("\"\r\n#%0123456789").find(separator) != kNotFound) {
    throw input_error("{} cannot be the separator", quote({&separator, 1}));
  }
}

const char* CsvReader::skip_padding(const char* next) const {
  while (!is_field_end(*next) && is_padding(*next)) ++next;
  return next;
}

const char* CsvReader::read_quoted(const char* start, const char* end) {
  const std::string_view text(start, end);
  const auto ends_field = [&](u64 at) { return is_field_end(*skip_padding(start + at + 1)); };
  char escape = '"';
  // A backslash is an escape only if that makes a whole field, and the other reading does not.
  if (const u64 first = text.find('"', 1); first != kNotFound && text[first - 1] == '\\') {
    const u64 close = closing_quote(text, '\\');
    if (!ends_field(first) && close != kNotFound && ends_field(close)) escape = '\\';
  }
  const u64 close = closing_quote(text, escape);
  if (close == kNotFound) {
    if (fault_ == Fault::none) fault_ = Fault::open_quote;
    return read_plain(start, end - 1);
  }
  const std::string_view inner(start + 1, close - 1);
  const char* after = skip_padding(start + close + 1);
  if (!is_field_end(*after)) {
    // Otherwise the quotes are part of a name, as in "Weird Al" Yankovic.
    if (std::ranges::any_of(inner, [&](char c) { return is_field_end(c); }))
      fault_ = Fault::bad_quote;
    return read_plain(start, after);
  }
  if (std::ranges::any_of(inner, [](char c) { return c == '"' || c == '\r'; }))
    escaped_.emplace_back(fields_.size(), escape);
  fields_.push_back(inner);
  lines_ += std::ranges::count(inner, '\n');
  return after;
}

void CsvReader::unescape() {
  u64 bytes = 0;
  for (const auto& [index, escape] : escaped_) bytes += fields_[index].size();
  unescaped_.resize(bytes);
  char* next = unescaped_.data();
  for (const auto& [index, escape] : escaped_) {
    const std::string_view field = fields_[index];
    const char* const start = next;
    for (u64 i = 0; i < field.size(); ++i) {
      const std::string_view pair = field.substr(i, 2);
      const bool is_escaped = pair[0] == escape && (pair.back() == '"' || pair.back() == escape);
      if (pair.size() == 2 && (is_escaped || pair == "\r\n")) ++i;
      *next++ = field[i];
    }
    fields_[index] = {start, next};
  }
  escaped_.clear();
}

}  // namespace surewarp::io
