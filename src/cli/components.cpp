#include "surewarp/components.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"

namespace surewarp::cli {
namespace {

using components::Format;

Format parse_format(const std::string& word) {
  constexpr std::array<std::pair<std::string_view, Format>, 7> kNames{
      {{"auto", Format::automatic},
       {"mtx", Format::matrix_market},
       {"edges", Format::edge_list},
       {"csv", Format::edge_list},
       {"dimacs", Format::dimacs},
       {"metis", Format::metis},
       {"npz", Format::npz}}};
  for (const auto& [name, format] : kNames) {
    if (name == to_lower(word)) return format;
  }
  throw input_error("{} is not one of: auto, mtx, edges, csv, dimacs, metis, npz", quote(word));
}

char parse_separator(const std::string& word) {
  if (to_lower(word) == "tab" || word == "\\t") return '\t';
  if (to_lower(word) == "space") return ' ';
  if (word.size() != 1) throw input_error("{} is not one character, tab or space", quote(word));
  return word[0];
}

void declare_reading(Command& command, components::FileOptions& file) {
  command.option(
      "--format", "NAME", [&](const std::string& word) { file.format = parse_format(word); },
      "auto (the default), mtx, edges, csv, dimacs, metis or npz");
  command.flag("--drop-zeros", file.drop_zeros,
               "An entry whose value or weight is zero is no edge");
  command.flag("--bipartite", file.bipartite,
               "Rows and columns, or sources and targets, are separate vertices");
  command.flag("--all-ids", file.all_ids,
               "Edge lists: every number from 0 to the highest id is a vertex");
  command.flag("--names", file.names, "Edge lists: ids are names, even if they look like numbers");
  command.option(
      "--separator", "CHAR",
      [&](const std::string& word) { file.separator = parse_separator(word); },
      "Edge lists: what is between fields, such as ';', tab or space");
  const auto set_columns = [&](const std::string& word) {
    const auto columns = split(word, ",");
    if (columns.size() != 2)
      throw input_error("{} is not two columns, such as from,to or 2,3", quote(word));
    file.columns = {std::string(trim(columns[0])), std::string(trim(columns[1]))};
  };
  command.option("--columns", "A,B", set_columns,
                 "Edge lists: the source's and target's columns, by title or number from 1");
}

/// The largest few and the smallest few; --json has them all.
std::string describe_sizes(const std::vector<components::SizeCount>& sizes) {
  constexpr u64 kEachEnd = 5;
  std::string text;
  for (u64 i = 0; i < sizes.size(); ++i) {
    text += i == 0 ? "sizes: " : ", ";
    if (i == kEachEnd && sizes.size() > 2 * kEachEnd) {
      text += "..., ";
      i = sizes.size() - kEachEnd;
    }
    text += fmt::format("{} of {}", sizes[i].count, sizes[i].size);
  }
  return sizes.empty() ? text : text + '\n';
}

}  // namespace

void run_components(Command& command) {
  std::string input;
  std::string labels;
  std::string largest;
  bool header = false;
  bool no_header = false;
  components::Options options;
  components::FileOptions file;
  command.positional(
      "IN", input, "Matrix Market, an edge list, CSV, DIMACS, METIS or .npz: plain, packed, or -");
  command.flag("--strong", options.strong, "Strong components; by default direction is ignored");
  command.option("--labels", "OUT", Command::text(labels),
                 "Write each vertex's component: as .npy, as .csv, or else as text");
  command.option("--largest", "OUT", Command::text(largest),
                 "Write the largest component: as .mtx, as .csv, or else as an edge list");
  command.flag("--verify", options.verify, "Prove the result by separate serial algorithms");
  declare_reading(command, file);
  command.flag("--header", header, "Edge lists: the first row holds titles");
  command.flag("--no-header", no_header, "Edge lists: the first row is an edge");
  command.job_options(options.run);
  command.parse();
  if (header && no_header) throw input_error("give --header or --no-header, not both");
  if (header || no_header) file.header = header;
  command.note_output(labels);
  command.note_output(largest);
  file.labels_file = labels;
  file.largest_file = largest;

  const components::Result result = components::of_file(input, options, file);
  Json sizes = Json::array();
  for (const auto& [size, count] : result.sizes)
    sizes.push_back({{"size", size}, {"count", count}});
  command.report(
      result.device,
      {{"vertices", result.vertices},
       {"edges", result.edges},
       {"components", result.components},
       {"largest", result.largest},
       {"singletons", result.singletons},
       {"sizes", sizes}},
      fmt::format("{} vertices, {} edges\n{} {}components, largest {}, singletons {}{}\n{}",
                  result.vertices, result.edges, result.components, options.strong ? "strong " : "",
                  result.largest, result.singletons, options.verify ? ", verified" : "",
                  describe_sizes(result.sizes)));
}

}  // namespace surewarp::cli
