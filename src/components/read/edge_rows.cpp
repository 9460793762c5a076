#include "components/read/edge_rows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "components/read/fields.hpp"
#include "components/read/weights.hpp"
#include "io/table/cells.hpp"
#include "io/table/rows.hpp"

namespace surewarp::components {
namespace {

using RowKind = io::RowReader::Kind;

/// Reads 1 to 19 digits, which cannot overflow, with no zero in front.
inline bool read_digits(const char*& cursor, u64& value) {
  const DigitWord word(cursor);
  if (word.count == 0 || (*cursor == '0' && word.count > 1)) return false;
  value = word.value();
  const char* const limit = cursor + 19;
  for (cursor += word.count; is_digit(*cursor) && cursor != limit; ++cursor)
    value = value * 10 + (*cursor - '0');
  return true;
}

/// Whether a comma may separate thousands, as in 1,234 but not in 0,950.
bool may_group_digits(std::string_view number) {
  const u64 comma = number.find(',');
  const u64 first = number.find_first_not_of("+-");
  return comma != kNotFound && comma - first - 1 < 3 && number[first] != '0' &&
         comma + 4 == number.size();
}

/// Passes quickly over the cells after an edge's ends, if they hold no quote or comment.
class FurtherCells {
 public:
  explicit FurtherCells(const io::Layout& layout)
      : least_(layout.usual_cells), spare_(std::max(layout.width, least_) - least_) {
    const bool blank_runs = layout.separator == io::kBlankRuns;
    for (const char c : std::string_view(blank_runs ? "\n\"\r#%{" : "\n\""))
      classes_[static_cast<u8>(c)] = kStop;
    classes_[static_cast<u8>(layout.separator)] = blank_runs ? kBlank : kSeparator;
    if (blank_runs) classes_['\t'] = kBlank;
  }

  /// Returns the line's LF, if there are as many cells before it as the table has.
  const char* skip(const char* cursor, const char* end) const {
    u64 cells = 2;
    for (u8 last = class_at(cursor); last > kStop;) {
      u8 next = class_at(++cursor);
      if (last == kSeparator || next == kPlain) ++cells;
      while (next == kPlain) next = class_at(++cursor);
      last = next;
    }
    if (*cursor != '\n') {
      if (*cursor == '{' && cursor[-1] == ' ') cursor = std::find(cursor, end, '\n');
      if (*cursor == '\r') ++cursor;
      if (*cursor != '\n') return nullptr;
    }
    return cells - least_ <= spare_ ? cursor : nullptr;
  }

 private:
  static constexpr u8 kPlain = 0;
  static constexpr u8 kStop = 1;
  static constexpr u8 kSeparator = 2;
  static constexpr u8 kBlank = 3;

  [[nodiscard]] u8 class_at(const char* place) const { return classes_[static_cast<u8>(*place)]; }

  u64 least_;
  u64 spare_;
  std::array<u8, 256> classes_{};
};

class ChunkParser {
 public:
  ChunkParser(const EdgeLayout& layout, const FileOptions& options)
      : layout_(layout), options_(options), rows_(layout), further_cells_(layout) {}

  ParsedChunk parse(std::string_view text, std::vector<u64> room) {
    const bool may_be_plain =
        !layout_.names && !layout_.weight && layout_.columns == io::Columns{0, 1};
    const char* cursor = text.data();
    const char* const end = cursor + text.size();
    chunk_.ids = std::move(room);
    chunk_.ids.clear();
    chunk_.ids.reserve(text.size() / 4);
    while (chunk_.fault.empty()) {
      if (may_be_plain) cursor = read_plain_lines(cursor, end);
      if (cursor == end) break;
      const char* const start = cursor;
      const RowKind kind = rows_.read(cursor, end);
      if (kind == RowKind::open_quote) {
        chunk_.unfinished.assign(start, end);
        break;
      }
      take_row(kind, {start, cursor});
      if (chunk_.fault.empty()) chunk_.lines += rows_.lines();
    }
    return std::move(chunk_);
  }

 private:
  /// The usual lines, quickly: two numbers, and then nothing in quotes. Returns where they stop.
  const char* read_plain_lines(const char* line, const char* end) {
    const char separator = layout_.separator;
    const char other_separator = separator == io::kBlankRuns ? '\t' : separator;
    const u64 highest = options_.all_ids ? kMaxVertices - 1 : INT64_MAX;
    const bool has_more_cells = layout_.usual_cells > 2;
    std::array<u64, 512> ids;  // NOLINT(*-member-init): written before they are read
    u64 count = 0;
    const auto flush = [&] {
      chunk_.ids.insert(chunk_.ids.end(), ids.data(), ids.data() + count);
      chunk_.lines += count / 2;
      chunk_.rows += std::exchange(count, 0) / 2;
    };
    const auto read_id = [&](const char*& cursor, u64& id) {
      if (read_digits(cursor, id)) [[likely]]
        return id <= highest;
      if (*cursor++ != '-') return false;
      if (options_.all_ids || !read_digits(cursor, id) || id - 1 > highest) return false;
      id = 0 - id;
      return chunk_.negative_line != kNever;  // the first one is noted on the slow path
    };
    const auto is_separator = [=](char c) { return c == separator || c == other_separator; };
    const auto read_ends = [&](const char*& cursor, u64& source, u64& target) {
      if (const ShortPair pair(cursor); pair.end != nullptr && is_separator(pair.between))
          [[likely]] {
        cursor = pair.end;
        source = pair.first;
        target = pair.second;
        return true;
      }
      if (!read_id(cursor, source) || !is_separator(*cursor)) return false;
      ++cursor;
      while (*cursor == ' ') ++cursor;
      return read_id(cursor, target);
    };
    for (const char* cursor = line; line != end; line = ++cursor) {
      u64 source = 0;
      u64 target = 0;
      if (!read_ends(cursor, source, target)) break;
      if (*cursor != '\n' || has_more_cells) {
        cursor = further_cells_.skip(cursor, end);
        if (cursor == nullptr) break;
      }
      ids[count++] = source;
      ids[count++] = target;
      if (count == ids.size()) flush();
    }
    flush();
    return line;
  }

  void take_row(RowKind kind, std::string_view line) {
    const auto& cells = rows_.cells();
    if (kind == RowKind::fault && layout_.has_tabs && cells.size() == 1 &&
        std::ranges::count(line, '\t') == 1) {
      const bool lacks_source =
          (line.find('\t') < line.find(cells[0])) == (layout_.columns[0] == 0);
      add_row({lacks_source ? "" : cells[0], lacks_source ? cells[0] : ""}, line);
      return;
    }
    if (kind == RowKind::fault) {
      chunk_.fault = rows_.message() + advice_on_weights();
    } else if (!rows_.message().empty()) {
      doubt(rows_.message());
    }
    if (kind != RowKind::row) return;
    if (layout_.lists_vertices()) {
      add_row({cells[layout_.columns[0]], ""}, line);
    } else if (!is_other_header()) {
      add_row({cells[layout_.columns[0]], cells[layout_.columns[1]]}, line);
    }
  }

  void doubt(std::string_view what) {
    if (!chunk_.doubt.empty()) return;
    chunk_.doubt = what;
    chunk_.doubt_line = chunk_.lines;
  }

  /// A part that was joined on may have other titles than the first. Among names, such a row is an
  /// edge once the user has said where the header is.
  bool is_other_header() {
    const std::string_view source = rows_.cells()[layout_.columns[0]];
    const std::string_view target = rows_.cells()[layout_.columns[1]];
    const auto is_it = [&](const Ends& ends) { return source == ends[0] && target == ends[1]; };
    if (!are_titles_of_ends(source, target) && std::ranges::none_of(layout_.stray_headers, is_it))
      return false;
    if (layout_.names && layout_.header.empty()) return false;
    if (layout_.names && options_.header) {
      doubt("this line is read as an edge; if it is a further header, or names types, remove it");
      return false;
    }
    chunk_.fault = fmt::format(
        "this looks like the header of a further part, or a row of types; remove the line{}",
        layout_.names ? ", or if it is an edge pass --header" : "");
    return true;
  }

  void add_row(std::array<std::string_view, 2> ends, std::string_view line) {
    std::array<u64, 2> ids{};
    for (const u64 side : {0, 1}) {
      if (ends[side].empty()) continue;
      if (!is_digit(ends[side].back()) && options_.keep_na != true && io::is_missing(ends[side])) {
        if (!options_.keep_na) return refuse_missing(ends[side], side);
        ends[side] = {};
      } else if (layout_.names) {
        ids[side] = std::hash<std::string_view>()(ends[side]);
      } else if (!read_number(ends[side], side, ids[side])) {
        return;
      }
    }
    const bool has_ends = !ends[0].empty() && !ends[1].empty();
    if (!has_ends && !options_.keep_na && is_total(ends[0])) {
      chunk_.fault =
          "this looks like a row of totals; remove it, or if it is a vertex pass --drop-na";
      return;
    }
    const bool is_edge = has_ends && (!layout_.weight || has_weight(line));
    ++chunk_.rows;
    chunk_.rows_without_end += has_ends ? 0 : 1;
    if (!is_edge && layout_.names) chunk_.unjoined.push_back(chunk_.ids.size() / 2);
    for (const u64 side : {0, 1}) {
      if (layout_.names) chunk_.names.add(ends[side]);
      if (is_edge || layout_.names) {
        chunk_.ids.push_back(ids[side]);
      } else if (!ends[side].empty()) {
        chunk_.lone_ends[side].push_back(ids[side]);
      }
    }
  }

  /// As a spreadsheet adds it below a table, with a sum in another column.
  [[nodiscard]] bool is_total(std::string_view id) const {
    return io::used_cells(rows_.cells()) > 1 && id.size() < 16 &&
           id.data() == rows_.cells()[0].data() &&
           io::is_among(io::words_of(id.substr(id.rfind(' ') + 1)), "total totals subtotal sum");
  }

  [[nodiscard]] const char* name_of(u64 side) const {
    return layout_.lists_vertices() ? "id" : side == 0 ? "source" : "target";
  }

  void refuse_missing(std::string_view cell, u64 side) {
    chunk_.fault = fmt::format(
        "the {} {} may mean that there is none; pass --drop-na to let such rows give no {}, or "
        "--keep-na to keep it as a name",
        name_of(side), quote(cell), layout_.lists_vertices() ? "vertex" : "edge");
  }

  bool read_number(std::string_view cell, u64 side, u64& bits) {
    const auto id = parse_id(cell);
    if (!id || (options_.all_ids && id->bits >= kMaxVertices)) {
      chunk_.fault = fmt::format("the {} {} {}", name_of(side), quote(cell), describe_id(cell, id));
      return false;
    }
    if (id->is_negative) chunk_.negative_line = std::min(chunk_.negative_line, chunk_.lines);
    if (id->needs_unsigned()) chunk_.unsigned_line = std::min(chunk_.unsigned_line, chunk_.lines);
    bits = id->bits;
    return true;
  }

  static std::string describe_id(std::string_view cell, std::optional<NumericId> id) {
    if (id && id->is_negative) return "is negative, but --all-ids counts from 0";
    if (id) return fmt::format("is too high for --all-ids: the limit is {} vertices", kMaxVertices);
    const double size = std::abs(parse_number<double>(cell).value_or(0));
    const bool is_integer = cell.find_first_not_of("+-0123456789") == std::string_view::npos;
    if (!is_integer && size >= 1e11 && cell.find_first_of(".+") != std::string_view::npos)
      return "may have been rounded; export the ids again, as text";
    return fmt::format("{}; pass --names to take every id as a name",
                       !is_integer      ? "is not a whole number, as the other ids are"
                       : size >= 0x1p63 ? "does not fit 64 bits"
                                        : "would be merged with the number that it spells");
  }

  /// From its column, or else from NetworkX's attributes.
  [[nodiscard]] std::string_view weight_in(std::string_view line) const {
    if (*layout_.weight < rows_.cells().size()) return rows_.cells()[*layout_.weight];
    const u64 at = line.find(layout_.weight_attribute);
    if (at == kNotFound) return {};
    std::string_view weight = line.substr(at + layout_.weight_attribute.size());
    weight = weight.substr(0, weight.find_first_of(",})"));
    return weight.substr(weight.find('(') + 1);  // as in np.float64(0.5)
  }

  /// A missing weight is not zero, but reaches no threshold.
  bool has_weight(std::string_view line) {
    const WeightRule rule = WeightRule::of(options_);
    const std::string_view weight = trim(weight_in(line));
    if (weight.empty() || (!is_digit(weight.back()) && io::is_missing(weight))) {
      ++chunk_.rows_without_weight;
      return !rule.least;
    }
    number_.assign(weight).append(1 + sizeof(u64), '\n');
    std::ranges::replace(number_, ',', '.');
    const char* cursor = number_.data();
    bool nonzero = false;
    if (!read_value(cursor, nonzero) || cursor != number_.data() + weight.size()) {
      chunk_.fault = fmt::format("the weight {} is not a number", quote(weight));
      return false;
    }
    const bool is_kept = rule.keeps(number_.data(), nonzero);
    if (rule.least && layout_.separator != ';' && may_group_digits(weight)) {
      std::erase(number_, '.');
      if (rule.keeps(number_.data(), nonzero) != is_kept) {
        chunk_.fault = fmt::format(
            "the comma in the weight {} may be decimal or separate thousands; write the weights "
            "with a decimal point",
            quote(weight));
      }
    }
    return is_kept;
  }

  /// A third cell that is a whole number may be a further neighbour, or part of the next line.
  [[nodiscard]] std::string advice_on_weights() const {
    const auto& cells = rows_.cells();
    if (layout_.lists_vertices() || !layout_.header.empty() || layout_.rows.empty() ||
        cells.size() + layout_.width != 5)
      return {};
    const std::string_view third = cells.size() > 2 ? cells[2] : layout_.rows[0].at(2);
    return io::is_number(third) && third.find('.') != std::string_view::npos
               ? "; if only some edges have weights, pass --columns 1,2"
               : "";
  }

  const EdgeLayout& layout_;
  const FileOptions& options_;
  io::RowReader rows_;
  FurtherCells further_cells_;
  ParsedChunk chunk_;
  std::string number_;  // a weight, as `read_value` takes it
};

}  // namespace

ParsedChunk parse_rows(const EdgeLayout& layout, const FileOptions& options, std::string_view text,
                       ParsedChunk spent) {
  ParsedChunk chunk = ChunkParser(layout, options).parse(text, std::move(spent.ids));
  chunk.text = std::move(spent.text.assign(text));
  return chunk;
}

}  // namespace surewarp::components
