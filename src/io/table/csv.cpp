#include "io/table/csv.hpp"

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

/// Returns the field's copy at the end of `text`, which must have room for it.
std::string_view append_unescaped(std::string& text, std::string_view field, char escape) {
  const u64 start = text.size();
  char* next = text.append(field).data() + start;
  for (u64 i = 0; i < field.size(); ++i) {
    const std::string_view pair = field.substr(i, 2);
    const bool is_escaped = pair[0] == escape && (pair.back() == '"' || pair.back() == escape);
    if (pair.size() == 2 && (is_escaped || pair == "\r\n")) ++i;
    *next++ = field[i];
  }
  return {text.data() + start, next};
}

}  // namespace

const char* CsvReader::read_quoted(const char* start, const char* end) {
  const std::string_view text(start, end);
  const auto past = [&](u64 quote) {
    const char* next = start + quote + 1;
    while (!is_field_end(*next) && is_padding(*next)) ++next;
    return next;
  };
  char escape = '"';
  // A backslash is an escape only if that makes a whole field, and the other reading does not.
  if (const u64 first = text.find('"', 1); first != kNotFound && text[first - 1] == '\\') {
    const u64 close = closing_quote(text, '\\');
    if (!is_field_end(*past(first)) && close != kNotFound && is_field_end(*past(close)))
      escape = '\\';
  }
  const u64 close = closing_quote(text, escape);
  if (close == kNotFound) {
    if (fault_ == Fault::none) fault_ = Fault::open_quote;
    return read_plain(start, end - 1);
  }
  const std::string_view inner(start + 1, close - 1);
  const char* after = past(close);
  if (!is_field_end(*after)) {
    // Otherwise the quotes are part of a name, as in "Weird Al" Yankovic.
    if (std::ranges::any_of(inner, [&](char c) { return is_field_end(c); }))
      fault_ = Fault::bad_quote;
    return read_plain(start, after);
  }
  const bool is_plain = std::ranges::none_of(inner, [](char c) { return c == '"' || c == '\r'; });
  // With room for all that is left, the earlier fields of the record never move.
  if (!is_plain && unescaped_.empty()) unescaped_.reserve(text.size());
  fields_.push_back(is_plain ? inner : append_unescaped(unescaped_, inner, escape));
  lines_ += std::ranges::count(inner, '\n');
  return after;
}

}  // namespace surewarp::io
