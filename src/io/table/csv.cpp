#include "io/table/csv.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

namespace surewarp::io {
namespace {

constexpr auto kNotFound = std::string_view::npos;

}  // namespace

void check_separator(char separator) {
  if (std::string_view("\"\r\n#%0123456789").find(separator) != kNotFound) {
    throw input_error("{} cannot be the separator", quote({&separator, 1}));
  }
}

u64 closing_quote(std::string_view text, u64 start) {
  u64 at = text.find('"', start + 1);
  while (at != kNotFound && text.substr(at + 1).starts_with('"')) at = text.find('"', at + 2);
  return at;
}

const std::vector<std::string_view>& CsvReader::split(std::string_view line) {
  line_.clear();
  line_.append(line).push_back('\n');
  const char* cursor = line_.data();
  read(cursor, cursor + line_.size(), [](const char* /*place*/) { return false; });
  if (fields_.empty()) fields_.emplace_back();
  for (std::string_view& field : fields_) field = trim(field);
  return fields_;
}

const char* CsvReader::read_quoted(const char* start, const char* end) {
  const u64 close = closing_quote({start, end}, 0);
  if (close == kNotFound) {
    if (fault_ == Fault::none) fault_ = Fault::open_quote;
    return read_plain(start, end - 1);
  }
  const std::string_view inner(start + 1, close - 1);
  const char* after = start + close + 1;
  while (!is_field_end(*after) && is_padding(*after)) ++after;
  if (!is_field_end(*after)) {
    // Otherwise the quotes are part of a name, as in "Weird Al" Yankovic.
    if (std::ranges::any_of(inner, [&](char c) { return is_field_end(c); }))
      fault_ = Fault::bad_quote;
    return read_plain(start, after);
  }
  if (std::ranges::any_of(inner, [](char c) { return c == '"' || c == '\r'; }))
    escaped_.push_back(fields_.size());
  fields_.push_back(inner);
  lines_ += std::ranges::count(inner, '\n');
  return after;
}

void CsvReader::unescape() {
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
  escaped_.clear();
}

}  // namespace surewarp::io
