#include "components/read/entry_count.hpp"
#include "components/read/fields.hpp"
#include "components/read/shape.hpp"

namespace surewarp::components {
namespace {

constexpr u64 kTellingLines = 16;

struct Problem : Shape {
  u64 entries = 0;
  bool drop_zeros = false;
};

char lower(char letter) { return static_cast<char>(letter | ' '); }

/// From "p KIND VERTICES EDGES".
std::optional<Problem> parse_problem(std::string_view line) {
  const std::string text = to_lower(line);
  const auto words = split(text);
  if (words.size() != 4 || words[0] != "p" || is_digit(words[1][0])) return std::nullopt;
  const auto vertices = parse_number<u64>(words[2]);
  const auto entries = parse_number<u64>(words[3]);
  if (!vertices || !entries) return std::nullopt;
  const bool undirected = words[1].starts_with("edge") || words[1] == "col";
  return Problem{{.rows = *vertices, .columns = *vertices, .symmetric = undirected}, *entries};
}

/// Reads what follows the letter of an edge's line, and returns any fault.
std::string parse_entry(const char*& cursor, const Problem& problem, EdgeBatcher& batcher,
                        u64& edges) {
  skip_blanks(cursor);
  const u32 source = read_index(cursor, problem.rows);
  if (source == 0) return describe_index(cursor, "first vertex", problem.rows);
  skip_blanks(cursor);
  const u32 target = read_index(cursor, problem.rows);
  if (target == 0) return describe_index(cursor, "second vertex", problem.rows);
  skip_blanks(cursor);
  bool nonzero = *cursor == '\n';
  for (; *cursor != '\n'; skip_blanks(cursor)) {
    if (!read_value(cursor, nonzero)) return describe_value(cursor);
  }
  if (nonzero || !problem.drop_zeros) {
    problem.add_entry(batcher, source - 1, target - 1);
    ++edges;
  }
  return {};
}

ChunkEntries parse_chunk(std::string_view text, const Problem problem, EdgeSink& sink) {
  ChunkEntries chunk;
  EdgeBatcher batcher(sink);
  const char edge_letter = problem.symmetric ? 'e' : 'a';
  const char* const end = text.data() + text.size();
  for (const char* cursor = text.data(); cursor != end; ++cursor) {
    skip_blanks(cursor);
    const char letter = ends_field(cursor[1]) ? lower(*cursor) : '\0';
    if (letter == edge_letter) {
      chunk.fault = parse_entry(++cursor, problem, batcher, chunk.edges);
      if (!chunk.fault.empty()) return chunk;
      ++chunk.entries;
    } else if (*cursor == '\n' || lower(*cursor) == 'c' || letter == 'n') {  // n: a vertex's weight
      cursor = std::find(cursor, end, '\n');
      chunk.skip_line();
    } else {
      chunk.fault = fmt::format("the line starts with {}, but this problem's edges start with '{}'",
                                quote(field_at(cursor)), edge_letter);
      return chunk;
    }
  }
  batcher.flush();
  return chunk;
}

}  // namespace

// Even with a bad head it must not pass for a list of edges from a vertex called "a".
bool looks_like_dimacs(const Sample& sample) {
  u64 lines = 0;
  u64 edges = 0;
  for (const std::string_view line : sample.lines()) {
    if (line.empty() || lower(line[0]) == 'c') continue;
    if (parse_problem(line)) return true;
    const auto words = split(line);
    const bool has_ends =
        words.size() > 2 && parse_number<u64>(words[1]) && parse_number<u64>(words[2]);
    edges += has_ends && (words[0] == "a" || words[0] == "e") ? 1 : 0;
    if (++lines == kTellingLines) break;
  }
  return edges > 1 && edges + 1 >= lines;
}

Source read_dimacs(const TextFile& file) {
  const std::string_view line = file.next_line("cC");
  if (line.empty()) throw file.fault("the file ends before its problem line");
  auto problem = parse_problem(line);
  if (!problem) {
    throw file.fault(fmt::format(
        "DIMACS needs a problem line like 'p sp VERTICES ARCS' here, not {}; for another format "
        "pass --format",
        quote(line)));
  }
  problem->bipartite = file.options.bipartite;
  problem->drop_zeros = file.options.drop_zeros;
  if (const std::string fault = problem->fault(); !fault.empty()) throw file.fault(fault);
  return problem->source(problem->entries, 1, [file, problem = *problem](EdgeSink& sink) {
    EntryCount count(file, problem.entries, "problem line");
    io::parse_chunks(
        *file.job, *file.input, file.sizes,
        [&](std::string_view text) { return parse_chunk(text, problem, sink); },
        [&](const ChunkEntries& chunk) { count.add(chunk); });
    return count.finish();
  });
}

}  // namespace surewarp::components
