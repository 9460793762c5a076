#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#include "components/read/fields.hpp"
#include "components/read/readers.hpp"
#include "core/os/paths.hpp"
#include "core/text.hpp"
#include "core/words.hpp"
#include "io/foreign_formats.hpp"

namespace surewarp::components {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFormatsRead =
    "the formats read are Matrix Market, edge lists, CSV, DIMACS, METIS and .npz";

/// In lower case, and without the suffix of any compression.
fs::path plain_name(const fs::path& path) {
  const fs::path name = to_lower(path.filename().string());
  const std::array packings{".gz", ".bgz", ".bz2", ".xz", ".zst"};
  return std::ranges::count(packings, name.extension()) > 0 ? name.stem() : name;
}

Format format_by_name(const fs::path& path) {
  const fs::path name = plain_name(path);
  const auto ends_in = [&](std::string_view extensions) {
    return std::ranges::count(split(extensions), name.extension().string()) > 0;
  };
  if (name.string().starts_with("out.") && !ends_in(".mtx .gr .graph .npz"))
    return Format::edge_list;  // KONECT
  if (ends_in(".mtx .mm")) return Format::matrix_market;
  if (ends_in(".gr .dimacs .col .clq")) return Format::dimacs;
  if (ends_in(".graph .metis")) return Format::metis;
  if (ends_in(".npz")) return Format::npz;
  if (ends_in(".csv .tsv .el .wel .edges .edgelist .konect")) return Format::edge_list;
  return Format::automatic;
}

bool is_npz(io::Input& input) {
  constexpr u64 kNameLengthOffset = 26;
  constexpr u64 kNameOffset = 30;
  const std::string_view start = input.peek(kNameOffset + 256);
  return start.starts_with(io::kZipMagic) && start.size() > kNameOffset &&
         start.substr(kNameOffset, static_cast<u8>(start[kNameLengthOffset])).ends_with(".npy");
}

/// For an archive that comes only once.
std::function<io::Input()> hold_in_memory(const Job& job, io::Input& input) {
  const auto bytes = std::make_shared<std::string>();
  for (u64 room = 64 * kKiB; !input.peek(1).empty(); room = bytes->size()) {
    job.progress("reading", bytes->size(), 0);
    const u64 held = bytes->size();
    require_host_memory(held + room, "an .npz file that is not read from a disk");
    bytes->resize(held + room);
    bytes->resize(held + input.read(std::span(*bytes).subspan(held)));
  }
  return [bytes, name = input.name()] { return io::Input::of_bytes(name, *bytes); };
}

/// Opens the graph of a SuiteSparse or KONECT archive, or else the only file that could be one.
io::Input open_main_member(const Job& job, io::Input archive, const fs::path& path,
                           fs::path& chosen) {
  const bool can_reopen = archive.can_reopen();
  std::vector<fs::path> others;
  const auto is_main = [&](const fs::path& member) {
    const fs::path name = plain_name(member);
    const std::string stem = name.stem().string();
    const bool is_graph = format_by_name(member) != Format::automatic;
    if (stem.starts_with('.') || stem.starts_with("readme") || stem.starts_with("licen"))
      return false;
    if (is_graph && (stem == "out" || stem == to_lower(member.parent_path().filename().string()) ||
                     to_lower(path.filename().string()).starts_with(stem + '.'))) {
      chosen = member;
      return true;
    }
    if (is_graph || name.extension() == ".txt") others.push_back(member);
    return false;
  };
  const auto open = [&] {
    try {
      return io::Input::open_member(
          std::move(archive),
          {"a graph file named like its folder or like the archive; unpack it and name the file",
           is_main});
    } catch (const Error&) {
      if (!chosen.empty() || others.size() != 1 || !can_reopen) throw;
    }
    chosen = others[0];
    return io::Input::open(
        path, io::MemberRule{"a graph", [&](const fs::path& member) { return member == chosen; }});
  };
  io::Input input = open();
  job.notice(fmt::format("reading {} from the archive", quote(chosen.string())));
  return input;
}

/// Its third line is like "RUA ROWS COLUMNS ENTRIES", and its fourth holds Fortran formats.
bool is_harwell_boeing(std::span<const std::string_view> lines) {
  return lines.size() > 3 && lines[3].starts_with('(') && count_words(lines[2]) > 3 &&
         first_words(lines[2])[0].size() == 3 &&
         to_lower(lines[3]).find('i') != std::string::npos &&
         to_lower(lines[2]).find_first_not_of("rcpiqsuhzae 0123456789") == std::string::npos;
}

/// Of a graph whose words could pass for the names of vertices; empty if it is none.
std::string_view other_format(const Sample& sample, const fs::path& name) {
  constexpr auto kStarts =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"<graphml", "XML"},
                                                                    {"<gexf", "XML"},
                                                                    {"{\"", "JSON"},
                                                                    {"[{", "JSON"},
                                                                    {"[[", "JSON"},
                                                                    {"*vertices", "Pajek"},
                                                                    {"*network", "Pajek"},
                                                                    {"creator \"", "GML"},
                                                                    {"graph [", "GML"},
                                                                    {">", "FASTA"}});
  const auto lines = sample.lines();
  if (is_harwell_boeing(lines)) return "Harwell-Boeing";
  if (plain_name(name).extension() == ".adjlist") return "an adjacency list";
  const auto first = std::ranges::find_if(
      lines, [](std::string_view line) { return !line.empty() && line.find_first_of("#%") != 0; });
  if (first == lines.end()) return {};
  const std::string line = to_lower(first->substr(0, 64));
  for (const auto& [start, format] : kStarts) {
    if (line.starts_with(start)) return format;
  }
  if (line == "[" || line == "{" || line.starts_with("{ ")) return "JSON";
  const bool starts_dot =
      line.starts_with("graph") || line.starts_with("digraph") || line.starts_with("strict ");
  return starts_dot && line.find('{') != std::string::npos && !line.ends_with("{}") ? "DOT" : "";
}

Format detect_format(const TextFile& file, const Sample& sample, const fs::path& name) {
  if (std::ranges::any_of(sample.lines(), is_matrix_market_banner)) return Format::matrix_market;
  if (looks_like_dimacs(sample)) return Format::dimacs;
  if (const std::string_view format = other_format(sample, name); !format.empty()) {
    throw file.fault(1, fmt::format("this looks like {}; {}", format, kFormatsRead));
  }
  if (const Format format = format_by_name(name); format != Format::automatic) return format;
  return looks_like_metis(sample) ? Format::metis : Format::edge_list;
}

void refuse_edge_list_options(const FileOptions& options, std::string_view file) {
  if (options.all_ids || options.names || options.header || options.separator ||
      !options.columns.empty() || options.comments || options.keep_na || !options.weight.empty() ||
      !options.vertices_file.empty()) {
    throw input_error(
        "{} is not read as an edge list, so the options for those, such as --columns, --names and "
        "--vertices, do not apply",
        file);
  }
}

void check_reading(const Paths& paths, const FileOptions& options) {
  if (paths.empty()) throw input_error("no file was named");
  if (std::ranges::count(paths, "") > 0) throw input_error("the name of a file is empty");
  if (std::ranges::count(paths, "-") + (options.vertices_file == "-" ? 1 : 0) > 1)
    throw input_error("standard input can be read only once");
  if (options.min_weight && std::isnan(*options.min_weight))
    throw input_error("--min-weight is not a number");
  if (!options.weight.empty() && !options.min_weight && !options.drop_zeros)
    throw input_error("--weight has no effect without --min-weight or --drop-zeros");
  if (!options.vertex_column.empty() && options.vertices_file.empty())
    throw input_error("--vertex-column has no effect without --vertices");
}

/// As Python reads it, on one line.
std::string python_string(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || c == '\'') escaped += '\\';
    escaped += c;
  }
  return fmt::format("'{}'", escape_controls(escaped, ""));
}

/// The Python package reads it. Several files are taken for the parts in a folder.
void refuse_parquet(io::Input& input, const Paths& paths, const FileOptions& options, bool strong) {
  if (!input.peek(5).starts_with("PAR1\x15")) return;
  const auto title = [](const std::string& asked, const char* otherwise) {
    return python_string(asked.empty() || parse_number<u64>(asked) ? otherwise : asked);
  };
  const auto end = [&](u64 side) {
    return options.columns.size() == 2 ? options.columns[side] : "";
  };
  const fs::path place = paths.size() == 1 ? paths[0] : paths[0].parent_path();
  std::string call = fmt::format("{}, {}, {}",
                                 python_string(place == "-"    ? "FILE"
                                               : place.empty() ? "."
                                                               : place.string()),
                                 title(end(0), "SOURCE"), title(end(1), "TARGET"));
  if (options.min_weight) {
    call += fmt::format(", weight={}, min_weight={}", title(options.weight, "WEIGHT"),
                        *options.min_weight);
  }
  if (strong) call += ", connection='strong'";
  throw input_error(
      "{} is a Parquet file; in Python, with the titles of its columns, call "
      "surewarp.components_of_table({})",
      input.name(), call);
}

/// As Spark and Dask name them: part-00000-ID.csv, part.0.parquet, 0.part.
bool is_part_file(std::string_view name) {
  return (name.starts_with("part") && name.find_first_of("-_.0123456789") == 4) ||
         name.ends_with(".part") || name.ends_with(".parquet");
}

/// A pipe counts as a file of middling size.
u64 guess_text_bytes(const Paths& paths, bool is_compressed) {
  u64 bytes = 0;
  for (const fs::path& path : paths) {
    std::error_code unknown;
    const u64 size = fs::file_size(path, unknown);
    bytes += unknown ? 128 * kMiB : size * (is_compressed ? 4 : 1);
  }
  return bytes;
}

/// Opens the files one after another, so that there may be any number.
class Opener {
 public:
  Opener(const Job& job, Paths paths, FileOptions options, const io::ChunkSizes& sizes, bool strong)
      : job_(&job),
        paths_(std::move(paths)),
        options_(std::move(options)),
        sizes_(sizes),
        strong_(strong) {}

  /// The next file's content, or that of the graph in it if it is an archive.
  io::Input open_input() {
    const fs::path& path = paths_[opened_++];
    io::Input input = io::Input::open_whole(path, job_->threads());
    refuse_parquet(input, paths_, options_, strong_);
    member_.clear();
    if (!input.is_archive() || is_npz(input)) return input;
    io::refuse_foreign_format(input, "a graph");  // a workbook is a zip archive
    return open_main_member(*job_, std::move(input), path, member_);
  }

  [[nodiscard]] bool is_in_archive() const { return !member_.empty(); }

  /// Nothing if it is empty.
  [[nodiscard]] std::optional<OpenText> open_text(io::Input input, std::string_view wanted,
                                                  std::string_view if_binary) const {
    Sample sample(input, wanted, if_binary);
    if (sample.is_whole && trim(sample.text).empty()) return std::nullopt;
    return OpenText{{job_, std::make_shared<io::Input>(std::move(input)), options_, sizes_},
                    std::move(sample)};
  }

  /// Of the file that was opened last.
  [[nodiscard]] Format format_of(const OpenText& text) const {
    if (options_.format != Format::automatic) return options_.format;
    return detect_format(text.file, text.sample, member_.empty() ? paths_[opened_ - 1] : member_);
  }

  std::optional<OpenText> open_part() {
    constexpr std::string_view kOnlyLists = "only an edge list can be in several files";
    while (opened_ < paths_.size()) {
      std::optional<OpenText> text = open_text(open_input(), "an edge list", kOnlyLists);
      if (text && format_of(*text) != Format::edge_list)
        throw input_error("{} is not read as an edge list; {}", text->file.input->name(),
                          kOnlyLists);
      if (text) return text;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<OpenText> open_vertices() const {
    if (options_.vertices_file.empty()) return std::nullopt;
    auto text = open_text(io::Input::open(options_.vertices_file, std::nullopt, job_->threads()),
                          "a list of ids", "save them as text, one on each line");
    if (!text) throw input_error("{}:1: the file is empty", options_.vertices_file.string());
    return text;
  }

 private:
  const Job* job_;
  Paths paths_;
  FileOptions options_;
  io::ChunkSizes sizes_;
  bool strong_;
  u64 opened_ = 0;
  fs::path member_;
};

}  // namespace

Format parse_format(std::string_view word) {
  return parse_choice<Format>(word, {{"auto", Format::automatic},
                                     {"mtx", Format::matrix_market},
                                     {"edges", Format::edge_list},
                                     {"csv", Format::edge_list},
                                     {"dimacs", Format::dimacs},
                                     {"metis", Format::metis},
                                     {"npz", Format::npz}});
}

std::string_view TextFile::next_line(std::string_view comment_marks) const {
  while (const auto line = input->read_line()) {
    if (!trim(*line).empty() && trim(*line).find_first_of(comment_marks) != 0) return trim(*line);
  }
  return {};
}

Paths list_inputs(const Paths& given) {
  Paths paths;
  for (const fs::path& path : given) {
    std::error_code fault;
    if (descriptor_named_by(path, surewarp::Direction::input) || !fs::is_directory(path, fault)) {
      paths.push_back(path);
      continue;
    }
    const u64 before = paths.size();
    for (fs::directory_iterator entry(path, fault); entry != fs::directory_iterator();
         entry.increment(fault)) {
      const std::string name = entry->path().filename().string();
      if (name == "_temporary")
        throw input_error("{} holds _temporary, so the job that writes it has not finished",
                          path.string());
      if (name.find_first_of("._") == 0) continue;  // checksums, and marks such as _SUCCESS
      if (!is_part_file(name)) {
        throw input_error("{} is a folder, and {} in it is no part file; name the files to read",
                          path.string(), quote(name));
      }
      paths.push_back(entry->path());
    }
    if (fault) throw input_error("cannot read the folder {}: {}", path.string(), fault.message());
    if (paths.size() == before)
      throw input_error("{} is a folder with no part files", path.string());
    std::sort(paths.begin() + static_cast<i64>(before), paths.end());
  }
  return paths;
}

Source open_graph(const Job& job, const Paths& paths, const FileOptions& options,
                  const io::ChunkSizes& sizes, bool strong) {
  check_reading(paths, options);
  const auto opener = std::make_shared<Opener>(job, paths, options, sizes, strong);
  const auto read_list = [&](const OpenText& text) {
    const bool is_compressed = text.file.input->plain_file() == nullptr;
    const bool is_short = paths.size() == 1 && text.sample.is_whole;
    return read_edge_list(text, {[opener] { return opener->open_part(); }, opener->open_vertices(),
                                 is_short ? 0 : guess_text_bytes(paths, is_compressed)});
  };
  if (paths.size() > 1) {
    // A name that was mistyped is better reported now than after all the others are read.
    for (std::error_code fault; const fs::path& path : paths) {
      if (path != "-" && !fs::exists(path, fault)) std::ignore = io::Input::open_whole(path);
    }
    if (const std::optional<OpenText> text = opener->open_part()) return read_list(*text);
    throw input_error("all {} files are empty", paths.size());
  }

  io::Input input = opener->open_input();
  const std::string name = input.name();
  if (is_npz(input) && (options.format == Format::automatic || options.format == Format::npz)) {
    refuse_edge_list_options(options, name);
    if (opener->is_in_archive() || !input.can_reopen())
      return read_npz(job, hold_in_memory(job, input), options);
    const auto first = std::make_shared<io::Input>(std::move(input));
    return read_npz(job, [first] { return first->reopen(); }, options);
  }
  const std::optional<OpenText> text = opener->open_text(std::move(input), "a graph", kFormatsRead);
  if (!text) throw input_error("{}:1: the file is empty", name);
  const Format format = opener->format_of(*text);
  if (format == Format::edge_list) return read_list(*text);
  refuse_edge_list_options(options, name);
  if (format == Format::matrix_market) return read_matrix_market(text->file);
  if (format == Format::dimacs) return read_dimacs(text->file);
  if (format == Format::metis) return read_metis(text->file);
  throw text->file.fault("this is text, not an .npz file");
}

}  // namespace surewarp::components
