#include <algorithm>
#include <cstring>

#include "components/read/fields.hpp"
#include "components/read/id_table.hpp"
#include "components/read/layout.hpp"
#include "components/read/name_table.hpp"

namespace surewarp::components {
namespace {

constexpr u64 kMaxQuotedBytes = 16 * kMiB;
constexpr std::array kEndNames{"source", "target"};

/// What a chunk held, up to its first bad line, supposing that it does not start within quotes.
struct ParsedChunk {
  std::vector<u64> ids;  ///< sources and targets in turn; for names, their hashes
  Names names;
  u64 lines = 0;
  std::string fault;       ///< of the line after those counted
  std::string unfinished;  ///< a last record whose quotes are still open
  std::string text;        ///< in case the supposition is wrong
};

/// Reads 1 to 19 digits, which cannot overflow.
inline bool read_digits(const char*& cursor, u64& value) {
  const DigitWord word(cursor);
  if (word.count == 0) return false;
  value = word.value();
  const char* const limit = cursor + 19;
  for (cursor += word.count; is_digit(*cursor) && cursor != limit; ++cursor)
    value = value * 10 + (*cursor - '0');
  return true;
}

class ChunkParser {
 public:
  ChunkParser(const Layout& layout, bool all_ids)
      : layout_(layout),
        highest_id_(all_ids ? kMaxVertices - 1 : UINT64_MAX),
        records_(layout.separator, layout.names) {}

  ParsedChunk parse(std::string_view text) {
    const bool may_be_plain =
        !layout_.names && !layout_.weight && layout_.ends == std::array<u64, 2>{0, 1};
    const char* cursor = text.data();
    const char* const end = cursor + text.size();
    chunk_.ids.reserve(text.size() / 4);
    while (chunk_.fault.empty()) {
      if (may_be_plain) cursor = read_plain_lines(cursor, end);
      if (cursor == end) break;
      const auto kind = records_.read(cursor, end);
      if (kind == RecordReader::Kind::open_quote) {
        chunk_.unfinished.assign(cursor, end);
        break;
      }
      if (kind == RecordReader::Kind::bad_quote)
        chunk_.fault = "text follows a closing quote; a quote within quotes is written twice";
      if (kind == RecordReader::Kind::fields) chunk_.fault = add_record(records_.fields());
      if (chunk_.fault.empty()) chunk_.lines += records_.lines();
    }
    return std::move(chunk_);
  }

 private:
  /// The usual lines, quickly: two numbers, and then nothing in quotes. Returns where they stop.
  const char* read_plain_lines(const char* line, const char* end) {
    const char separator = layout_.separator;
    const bool blank_runs = separator == kBlankRuns;
    const auto is_separator = [=](char c) { return c == separator || (blank_runs && c == '\t'); };
    for (const char* cursor = line; line != end; line = ++cursor) {
      u64 source = 0;
      u64 target = 0;
      if (!read_digits(cursor, source) || !is_separator(*cursor)) break;
      ++cursor;
      while (*cursor == ' ') ++cursor;
      if (!read_digits(cursor, target) || std::max(source, target) > highest_id_) break;
      if (is_separator(*cursor)) {
        while (*cursor != '\n' && *cursor != '"') ++cursor;
      } else if (*cursor == '\r') {
        ++cursor;
      }
      if (*cursor != '\n') break;
      chunk_.ids.push_back(source);
      chunk_.ids.push_back(target);
      ++chunk_.lines;
    }
    return line;
  }

  /// Returns any fault.
  std::string add_record(std::span<const std::string_view> fields) {
    std::array<std::string_view, 2> ends;
    std::array<u64, 2> ids{};
    for (const u64 side : {0, 1}) {
      if (layout_.ends[side] < fields.size()) ends[side] = fields[layout_.ends[side]];
      if (ends[side].empty()) return fmt::format("the {} is missing", kEndNames[side]);
      const auto id =
          layout_.names ? std::hash<std::string_view>()(ends[side]) : parse_id(ends[side]);
      if (!id || *id > highest_id_) {
        return std::ranges::equal(fields, layout_.header)
                   ? ""
                   : describe_id(ends[side], kEndNames[side], id.has_value());
      }
      ids[side] = *id;
    }
    if (layout_.names && std::ranges::equal(fields, layout_.header))
      return {};  // of files put end to end
    if (layout_.names && !has_usual_width(fields)) {
      return fmt::format(
          "the line has {} fields, but the first has {}; put a name that holds the separator "
          "in quotes, or pass --separator",
          fields.size(), layout_.width);
    }
    if (layout_.weight && *layout_.weight < fields.size() && !fields[*layout_.weight].empty()) {
      std::string weight =
          std::string(fields[*layout_.weight]) + std::string(1 + sizeof(u64), '\n');
      std::ranges::replace(weight, ',', '.');  // decimal or not, a comma leaves zero as zero
      const char* cursor = weight.data();
      bool nonzero = false;
      if (!read_value(cursor, nonzero) || *cursor != '\n')
        return fmt::format("the weight {} is not a number", quote(fields[*layout_.weight]));
      if (!nonzero) return {};
    }
    for (const u64 side : {0, 1}) {
      chunk_.ids.push_back(ids[side]);
      if (layout_.names) chunk_.names.add(ends[side]);
    }
    return {};
  }

  /// A name that holds the separator shifts the fields, and nothing else would show it.
  [[nodiscard]] bool has_usual_width(std::span<const std::string_view> fields) const {
    if (layout_.separator == kBlankRuns) {
      const u64 common = std::min(fields.size(), layout_.width);
      return fields.size() == layout_.width ||
             std::ranges::all_of(fields.subspan(std::min<u64>(common, 2)), is_number);
    }
    return fields.size() <= layout_.width ||
           std::ranges::all_of(fields.subspan(layout_.width), [&](std::string_view field) {
             return field.empty() || (layout_.header.empty() && is_number(field));
           });
  }

  static std::string describe_id(std::string_view field, std::string_view what, bool is_valid) {
    if (is_valid) {
      return fmt::format("the {} {} is too high for --all-ids: the limit is {} vertices", what,
                         quote(field), kMaxVertices);
    }
    std::string_view cause = "is not a whole number, as the other ids are";
    if (const double value = is_number(field) ? *parse_number<double>(field) : 0; value < 0) {
      cause = "is negative";
    } else if (value >= 1e11) {
      cause = value >= 0x1p64 ? "does not fit 64 bits" : "may have been rounded";
    }
    return fmt::format("the {} {} {}; pass --names to take every id as a name", what, quote(field),
                       cause);
  }

  const Layout& layout_;
  u64 highest_id_;
  RecordReader records_;
  ParsedChunk chunk_;
};

/// What is valid, yet likely a mistake.
void voice_doubts(const TextFile& file, const Layout& layout, const Census& census) {
  if (census.edges < layout.declared_edges && !layout.weight) {
    file.job->notice(
        fmt::format("a comment declares {} edges, but there are {}; the file may be cut short",
                    layout.declared_edges, census.edges));
  }
  if (const auto [vertices, lines_below] = layout.possible_sizes;
      census.edges > 2 && lines_below + 1 == census.edges && vertices + 2 >= census.vertices &&
      !file.options.header) {
    file.job->notice(
        "the first row was read as an edge, but may hold the numbers of vertices and edges; if so, "
        "pass --header");
  }
  if (const auto pair = find_lookalikes(*file.job, census.ids)) {
    file.job->notice(fmt::format(
        "names that differ only in case or spacing are separate vertices, such as {} and {}",
        quote(census.ids.names[pair->first]), quote(census.ids.names[pair->second])));
  }
}

Census read_edges(const TextFile& file, const Layout& layout, EdgeSink& sink) {
  IdTable numbers(file.job->threads(), layout.bipartite, sink);
  NameTable names(layout.bipartite, sink);
  u64 lines = file.input->line_number();
  u64 edges = 0;
  std::string unfinished;
  const auto unclosed = [&] { return file.fault(lines + 1, "a quote is never closed"); };
  const auto parse = [&](std::string_view text) {
    ParsedChunk chunk = ChunkParser(layout, file.options.all_ids).parse(text);
    chunk.text = text;
    return chunk;
  };
  const auto merge = [&](ParsedChunk& chunk) {
    if (!unfinished.empty()) {
      if (unfinished.size() > kMaxQuotedBytes) throw unclosed();
      const std::string text = unfinished + chunk.text + std::string(io::kChunkPadding, '\0');
      chunk = parse({text.data(), text.size() - io::kChunkPadding});
    }
    lines += chunk.lines;
    if (!chunk.fault.empty()) throw file.fault(lines + 1, chunk.fault);
    unfinished = std::move(chunk.unfinished);
    edges += chunk.ids.size() / 2;
    if (layout.names) names.add_edges(chunk.names, chunk.ids);
  };
  io::parse_chunks(*file.job, *file.input, file.sizes, parse, merge, [&](const ParsedChunk& chunk) {
    if (!layout.names) numbers.add_edges(chunk.ids);
  });
  if (!unfinished.empty()) throw unclosed();
  Census census = layout.names ? names.finish() : numbers.finish(file.options.all_ids);
  census.edges = edges;
  voice_doubts(file, layout, census);
  return census;
}

}  // namespace

Source read_edge_list(const TextFile& file, const Sample& sample) {
  const Layout layout = find_layout(file, sample);
  while (file.input->line_number() < layout.head_lines && file.input->read_line()) {
  }
  return {.direction =
              layout.undirected && !layout.bipartite ? Direction::undirected : Direction::directed,
          .read = [=](EdgeSink& sink) { return read_edges(file, layout, sink); }};
}

}  // namespace surewarp::components
