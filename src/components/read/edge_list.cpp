#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

#include "components/read/edge_rows.hpp"
#include "components/read/fields.hpp"
#include "components/read/id_table.hpp"
#include "components/read/name_table.hpp"
#include "core/words.hpp"
#include "io/table/rows.hpp"

namespace surewarp::components {
namespace {

/// A file of edges or of vertices, at its first row.
struct Part {
  TextFile file;
  EdgeLayout layout;
  bool is_bare;  ///< nothing follows its head

  Part(const OpenText& text, EdgeLayout found) : file(text.file), layout(std::move(found)) {
    const auto lines = text.sample.lines();
    const auto rest = std::span(lines).subspan(std::min<u64>(layout.head_lines, lines.size()));
    is_bare = text.sample.is_whole && std::ranges::all_of(rest, &std::string_view::empty);
    while (file.input->line_number() < layout.head_lines && file.input->read_line()) {
    }
  }
};

/// A first row that was read as an edge, but would fit as the sizes of a matrix.
struct LikelySizes {
  Error fault;
  u64 rows;
  u64 columns;
};

/// Chunks to fill again. The C library would give their memory back to the system, and fetching it
/// anew takes an eighth of the time of reading.
class SpentChunks {
 public:
  ParsedChunk take() {
    const std::scoped_lock lock(mutex_);
    if (chunks_.empty()) return {};
    ParsedChunk chunk = std::move(chunks_.back());
    chunks_.pop_back();
    return chunk;
  }

  void keep(ParsedChunk chunk) {
    if (chunk.text.size() > 2 * io::ChunkSizes().chunk_bytes) return;
    chunk.names = {};
    const std::scoped_lock lock(mutex_);
    chunks_.push_back(std::move(chunk));
  }

 private:
  std::mutex mutex_;
  std::vector<ParsedChunk> chunks_;
};

/// Takes the chunks of each file in order, and checks what only all of them can show.
class EdgeListReader {
 public:
  EdgeListReader(const Part& first, u64 text_bytes, EdgeSink& sink)
      : job_(*first.file.job),
        first_(first),
        // A list of dense ids has more bytes than this for each.
        numbers_(job_.threads(), first.layout.bipartite, sink, text_bytes / 12),
        names_(first.layout.bipartite, sink),
        is_unproven_(first.layout.is_unproven && first.layout.names) {}

  void read_edges(const Part& part) {
    const EdgeLayout& layout = part.layout;
    if ((layout.bipartite && !first_.layout.bipartite) ||
        (layout.undirected && !first_.layout.undirected))
      throw part.file.fault(1, "this file declares another kind of graph than the first file");
    if (!second_row_) judge_first_row(part);
    const u64 before = totals_.rows;
    read(part);
    declared_edges_ += layout.declared_edges;
    note_likely_sizes(part, totals_.rows - before);
  }

  void read_vertices(const Part& part) {
    if (part.layout.is_unproven) check_first_vertex(part);
    const Totals of_edges = totals_;
    read(part);
    totals_ = of_edges;
  }

  GraphFacts finish() {
    GraphFacts facts = first_.layout.names
                           ? names_.finish()
                           : numbers_.finish(first_.file.options.all_ids, negative_line_ != kNever);
    facts.edges = totals_.edges;
    check_first_rows(facts);
    tell_of_rows(facts);
    return facts;
  }

 private:
  struct Totals {
    u64 edges = 0;
    u64 rows = 0;
    u64 rows_without_end = 0;
    u64 rows_without_weight = 0;
  };

  /// A file of one line cannot show whether that is a header, but the next one can.
  void judge_first_row(const Part& part) {
    const EdgeLayout& top = first_.layout;
    const io::Rows rows = part.layout.rows;
    const bool is_first = &part == &first_;
    if (rows.size() < (is_first ? 2 : 1)) return;
    second_row_ = rows[is_first ? 1 : 0].text;
    if (!is_first && top.names && top.header.empty() && !top.rows.empty())
      is_unproven_ =
          review_header(top.rows[0], top.columns, rows, io::Verdict::row) != io::Verdict::row;
  }

  void read(const Part& part) {
    const TextFile& file = part.file;
    lines_ = file.input->line_number();
    for (u64* line : {&negative_line_, &unsigned_line_}) *line = *line == kNever ? kNever : 0;
    SpentChunks spent;
    io::parse_chunks(
        job_, *file.input, file.sizes,
        [&](std::string_view text) {
          return std::make_unique<ParsedChunk>(
              parse_rows(part.layout, file.options, text, spent.take()));
        },
        [&](const std::unique_ptr<ParsedChunk>& chunk) { merge(part, *chunk); },
        [&](const std::unique_ptr<ParsedChunk>& chunk) {
          if (!part.layout.names) {
            numbers_.add_edges(chunk->ids);
            for (const u64 side : {0, 1}) numbers_.add_vertices(chunk->lone_ends[side], side == 1);
          }
          spent.keep(std::move(*chunk));
        });
    if (!unfinished_.empty()) throw unclosed_quote(file);
  }

  [[nodiscard]] Error unclosed_quote(const TextFile& file) const {
    return file.fault(lines_ + 1, "a quote is never closed");
  }

  void merge(const Part& part, ParsedChunk& chunk) {
    const TextFile& file = part.file;
    if (!unfinished_.empty()) {
      if (unfinished_.size() > io::kMaxQuotedBytes) throw unclosed_quote(file);
      const std::string text = unfinished_ + chunk.text + std::string(io::kChunkPadding, '\0');
      chunk = parse_rows(part.layout, file.options, {text.data(), text.size() - io::kChunkPadding});
    }
    const auto in_file = [&](u64 line) { return line == kNever ? kNever : lines_ + line + 1; };
    if (!chunk.doubt.empty() && !std::exchange(has_warned_, true))
      job_.warn(file.input->at(in_file(chunk.doubt_line), chunk.doubt));
    negative_line_ = std::min(negative_line_, in_file(chunk.negative_line));
    unsigned_line_ = std::min(unsigned_line_, in_file(chunk.unsigned_line));
    if (const u64 line = std::max(negative_line_, unsigned_line_); line != kNever) {
      throw file.fault(line,
                       "no 64-bit type holds both the negative ids and those of 2^63 or more; "
                       "pass --names to take every id as a name");
    }
    lines_ += chunk.lines;
    if (!chunk.fault.empty()) throw file.fault(lines_ + 1, chunk.fault);
    unfinished_ = std::move(chunk.unfinished);
    totals_.edges += chunk.ids.size() / 2 - chunk.unjoined.size();
    totals_.rows += chunk.rows;
    totals_.rows_without_end += chunk.rows_without_end;
    totals_.rows_without_weight += chunk.rows_without_weight;
    if (part.layout.names) names_.add_edges(chunk.names, chunk.ids, chunk.unjoined);
    const EdgeLayout& top = first_.layout;
    for (u64 i = 0; is_unproven_ && i < chunk.names.size(); i += 2) {
      const auto first = [&](u64 side) { return top.rows[0].at(top.columns[side]); };
      const std::array pair{chunk.names[i], chunk.names[i + 1]};
      // The same pair again may be the header of a further part.
      is_unproven_ = pair == std::array{first(0), first(1)} ||
                     std::ranges::none_of(pair, [&](std::string_view name) {
                       return !name.empty() && (name == first(0) || name == first(1));
                     });
    }
  }

  /// Matrix Market without its banner has three sizes. A path that runs downwards has none.
  void note_likely_sizes(const Part& part, u64 rows) {
    const EdgeLayout& layout = part.layout;
    if (layout.names || !layout.header.empty() || part.file.options.header || rows < 3 ||
        layout.rows.size() < 2)
      return;
    const io::Row& row = layout.rows[0];
    const auto size = [&](u64 column) { return parse_number<u64>(row.at(column)).value_or(0); };
    const bool is_path = layout.rows[1].at(0) == row.at(1) && size(0) == size(1) + 1;
    const bool has_sizes =
        row.cells.size() == 2 ? !is_path : row.cells.size() == 3 && size(0) == size(1);
    if (!has_sizes || size(row.cells.size() - 1) + 1 != rows) return;
    const bool is_top = row.line == 1 && &part == &first_;
    likely_sizes_.push_back(
        {part.file.fault(
             row.line, fmt::format("{} may hold the numbers of vertices and edges; if so, {}, and "
                                   "if it is an edge pass --no-header",
                                   quote(row.text), is_top ? "pass --header" : "remove the line")),
         size(0), size(1)});
  }

  /// They were read as edges, which they may not be.
  void check_first_rows(const GraphFacts& facts) const {
    const TextFile& file = first_.file;
    const io::Rows rows = first_.layout.rows;
    if (is_unproven_ && !file.options.header && second_row_) {
      // Lists of plain words between blanks seldom have titles.
      if (first_.layout.separator != io::kBlankRuns || std::ranges::any_of(*second_row_, is_digit))
        throw io::header_or_row(*file.input, rows[0]);
      job_.warn(file.input->at(rows[0].line,
                               "this line is read as an edge; if it holds titles, pass --header"));
    }
    const auto& ids = facts.ids.numbers;
    const u64 highest = ids.size() > 0 ? ids[ids.size() - 1] : facts.vertices - 1;
    for (const LikelySizes& sizes : likely_sizes_) {
      if (highest <= std::max(sizes.rows, sizes.columns) && sizes.rows + 2 >= facts.vertices)
        throw Error(sizes.fault);
    }
  }

  /// A word that has no edge may be a title. Above other plain words it seldom is.
  void check_first_vertex(const Part& part) const {
    const io::Row& row = part.layout.rows[0];
    const std::string_view id = row.at(part.layout.columns[0]);
    if (names_.contains(id)) return;
    const std::string advice = fmt::format("if it is a title, pass --vertex-column {}", quote(id));
    const auto is_code = [](const io::Row& any) { return std::ranges::any_of(any.text, is_digit); };
    if (std::ranges::all_of(io::Rows(part.layout.rows).subspan(1), is_code)) {
      throw part.file.fault(
          row.line,
          fmt::format("{} may be a title or an id; {}, and if it is an id --vertex-column {}",
                      quote(id), advice, part.layout.columns[0] + 1));
    }
    job_.warn(part.file.input->at(row.line, "this line is read as an id; " + advice));
  }

  /// What is valid, yet may be a mistake.
  void tell_of_rows(const GraphFacts& facts) const {
    if (totals_.rows < declared_edges_) {
      job_.warn(
          fmt::format("a comment declares {} edges, but there are {}; the file may be cut short",
                      declared_edges_, totals_.rows));
    }
    if (totals_.rows_without_end > 0)
      job_.notice(counted(totals_.rows_without_end, "row") + " with a missing end joined nothing");
    if (totals_.rows_without_weight > 0 && first_.file.options.min_weight)
      job_.warn(counted(totals_.rows_without_weight, "row") + " with no weight joined nothing");
    if (const auto pair = find_lookalikes(job_, facts.ids)) {
      job_.warn(fmt::format(
          "names that differ only in case or spacing are separate vertices, such as {} and {}",
          quote(facts.ids.names[pair->first]), quote(facts.ids.names[pair->second])));
    }
  }

  const Job& job_;
  const Part& first_;
  IdTable numbers_;
  NameTable names_;
  Totals totals_;
  u64 declared_edges_ = 0;
  std::vector<LikelySizes> likely_sizes_;
  u64 lines_ = 0;
  u64 negative_line_ = kNever;  // 0 if it is in an earlier file
  u64 unsigned_line_ = kNever;
  bool is_unproven_;  // no name of the first row has come again
  std::optional<std::string> second_row_;
  bool has_warned_ = false;
  std::string unfinished_;
};

void announce(const Job& job, const EdgeLayout& layout) {
  const bool has_weights = layout.weight && *layout.weight < layout.width;
  job.notice(fmt::format(
      "reading {} edge list of {} from columns {} and {}, with {}the separator {}{}{}",
      layout.bipartite ? "a bipartite" : "an", layout.names ? "names" : "numbers",
      layout.name_of(layout.columns[0]), layout.name_of(layout.columns[1]),
      has_weights ? fmt::format("weights from column {} and ", layout.name_of(*layout.weight)) : "",
      io::separator_word(layout.separator), layout.remark.empty() ? "" : "; ", layout.remark));
}

/// The first file with rows shows the layout. Spark often starts with one that has only a header.
Part first_with_rows(const OpenText& text, const EdgeFiles& files) {
  EdgeLayout layout = find_edge_layout(text.file, text.sample);
  choose_weight(text.file, layout);
  Part part(text, std::move(layout));
  while (part.is_bare) {
    const std::optional<OpenText> next = files.open_next();
    if (!next) break;
    part = Part(*next, find_part_layout(next->file, next->sample, part.layout));
  }
  return part;
}

}  // namespace

Source read_edge_list(const OpenText& text, const EdgeFiles& files) {
  const Part first = first_with_rows(text, files);
  const EdgeLayout& layout = first.layout;
  announce(*text.file.job, layout);
  std::optional<Part> vertices;
  if (const auto& list = files.vertices) {
    if (layout.bipartite)
      throw input_error("--vertices cannot say on which side of a bipartite graph an id is");
    vertices.emplace(*list, find_vertex_layout(list->file, list->sample, layout));
  }
  const auto read = [first, vertices, files](EdgeSink& sink) {
    EdgeListReader reader(first, files.text_bytes, sink);
    reader.read_edges(first);
    while (const std::optional<OpenText> next = files.open_next())
      reader.read_edges({*next, find_part_layout(next->file, next->sample, first.layout)});
    if (vertices) reader.read_vertices(*vertices);
    return reader.finish();
  };
  return {.direction =
              layout.undirected && !layout.bipartite ? Direction::undirected : Direction::directed,
          .read = read};
}

}  // namespace surewarp::components
