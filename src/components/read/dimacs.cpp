#include "components/read/fields.hpp"
#include "components/read/matrix_entries.hpp"

namespace surewarp::components {
namespace {

constexpr u64 kTellingLines = 16;

/// From "p KIND VERTICES EDGES".
std::optional<Matrix> parse_problem(std::string_view line) {
  const std::string text = to_lower(line);
  const auto words = first_words(text);
  if (words.size() != 4 || words[0] != "p" || is_digit(words[1][0])) return std::nullopt;
  const auto vertices = parse_number<u64>(words[2]);
  const auto entries = parse_number<u64>(words[3]);
  if (!vertices || !entries) return std::nullopt;
  const bool undirected = words[1].starts_with("edge") || words[1] == "col";
  Matrix problem{{.rows = *vertices, .columns = *vertices, .symmetric = undirected},
                 /*is_dimacs=*/true};
  problem.entries = *entries;
  return problem;
}

}  // namespace

// Even with a bad head it must not pass for a list of edges from a vertex called "a".
bool looks_like_dimacs(const Sample& sample) {
  u64 lines = 0;
  u64 edges = 0;
  for (const std::string_view line : sample.lines()) {
    if (line.empty() || (line[0] | ' ') == 'c') continue;
    if (parse_problem(line)) return true;
    const auto words = first_words(line);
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
  problem->weights = WeightRule::of(file.options);
  if (const std::string fault = problem->fault(); !fault.empty()) throw file.fault(fault);
  return problem->source(problem->weights.keeps_all() ? problem->entries : 0, 1,
                         [=](EdgeSink& sink) { return read_entries(file, *problem, sink); });
}

}  // namespace surewarp::components
