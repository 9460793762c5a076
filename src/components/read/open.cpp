#include <algorithm>
#include <array>
#include <utility>

#include "components/read/readers.hpp"
#include "core/text.hpp"

namespace surewarp::components {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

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

bool can_reopen(const fs::path& path) {
  std::error_code ignored;
  return path != "-" && fs::is_regular_file(path, ignored);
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
      if (!chosen.empty() || others.size() != 1 || !can_reopen(path)) throw;
    }
    chosen = others[0];
    return io::Input::open(
        path, io::MemberRule{"a graph", [&](const fs::path& member) { return member == chosen; }});
  };
  io::Input input = open();
  job.notice(fmt::format("reading {} from the archive", quote(chosen.string())));
  return input;
}

/// CR counts as a blank, so the lines that it alone ends would pass for further columns.
void refuse_lone_returns(const TextFile& file, std::string_view start) {
  const auto unquoted = std::max(start.find('\n'), start.find('"'));
  for (const std::string_view line : split(start.substr(0, unquoted), "\n")) {
    if (trim(line).find('\r') == std::string_view::npos) continue;
    throw file.fault(std::ranges::count(start.substr(0, line.data() - start.data()), '\n') + 1,
                     "the lines end in CR alone; save the file with LF or CRLF");
  }
}

/// Long enough to get past the comments.
Sample take_sample(const TextFile& file) {
  for (u64 size = 64 * kKiB;; size *= 4) {
    const std::string_view start = file.input->peek(size);
    Sample sample{std::string(start), start.size() < size};
    if (start.find('\0') != std::string_view::npos) {
      const bool is_array = start.starts_with("\x93NUMPY");
      throw input_error("{} is {}, and not in a format that holds a graph", file.input->name(),
                        is_array ? "a NumPy array" : "binary");
    }
    refuse_lone_returns(file, start);
    if (sample.is_whole && !start.ends_with('\n')) sample.text += '\n';
    sample.text.resize(sample.text.rfind('\n') + 1);
    const auto filled = std::ranges::count_if(sample.lines(), [](std::string_view line) {
      return !line.empty() && line.find_first_of("#%") != 0 && !line.starts_with("c ");
    });
    if (sample.is_whole || filled >= 16 || size >= file.sizes.max_line_bytes) return sample;
  }
}

/// Files whose words could pass for the names of vertices.
void refuse_other_formats(const TextFile& file, const Sample& sample) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 14> kSignatures{
      {{"<?xml", "XML"},
       {"<graphml", "XML"},
       {"<gexf", "XML"},
       {"<!doctype", "a web page"},
       {"<html", "a web page"},
       {"{", "JSON"},
       {"[{", "JSON"},
       {"[[", "JSON"},
       {"*vertices", "Pajek"},
       {"*network", "Pajek"},
       {"creator \"", "GML"},
       {"graph [", "GML"},
       {"version https://git-lfs", "a Git LFS pointer"},
       {">", "FASTA"}}};
  for (u64 number = 1; const std::string_view line : sample.lines()) {
    if (line.empty() || line.find_first_of("#%") == 0) {
      ++number;
      continue;
    }
    const std::string lower = to_lower(line.substr(0, 64));
    std::string_view format = line == "[" ? "JSON" : "";
    if (lower.substr(0, lower.find('{')).find("graph") != std::string::npos &&
        lower.find('{') != std::string::npos &&
        (lower.starts_with("graph") || lower.starts_with("digraph") ||
         lower.starts_with("strict "))) {
      format = "DOT";
    }
    for (const auto& [start, name] : kSignatures) {
      if (lower.starts_with(start)) format = name;
    }
    if (format.empty()) return;
    throw file.fault(
        number, fmt::format("this looks like {}; the formats read are Matrix Market, edge lists, "
                            "CSV, DIMACS, METIS and .npz",
                            format));
  }
}

Format detect_format(const TextFile& file, const Sample& sample, const fs::path& name) {
  if (std::ranges::any_of(sample.lines(), is_matrix_market_banner)) return Format::matrix_market;
  if (looks_like_dimacs(sample)) return Format::dimacs;
  refuse_other_formats(file, sample);
  if (const Format format = format_by_name(name); format != Format::automatic) return format;
  return looks_like_metis(sample) ? Format::metis : Format::edge_list;
}

void refuse_edge_list_options(const FileOptions& options, std::string_view file) {
  if (options.all_ids || options.names || options.header || options.separator ||
      !options.columns.empty()) {
    throw input_error(
        "{} is not read as an edge list, so --all-ids, --names, --header, --no-header, "
        "--separator and --columns do not apply",
        file);
  }
}

}  // namespace

std::vector<std::string_view> Sample::lines() const {
  std::vector<std::string_view> lines;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
    lines.push_back(trim(rest.substr(0, rest.find('\n'))));
  }
  return lines;
}

std::string_view TextFile::next_line(std::string_view comment_marks) const {
  while (const auto line = input->read_line()) {
    if (!trim(*line).empty() && trim(*line).find_first_of(comment_marks) != 0) return trim(*line);
  }
  return {};
}

Source open_graph(const Job& job, const fs::path& path, const FileOptions& options,
                  const io::ChunkSizes& sizes) {
  io::Input input = io::Input::open_whole(path, job.threads());
  fs::path member;
  if (input.is_archive() && !is_npz(input))
    input = open_main_member(job, std::move(input), path, member);
  if (is_npz(input) && (options.format == Format::automatic || options.format == Format::npz)) {
    refuse_edge_list_options(options, input.name());
    const auto reopen = [path] { return io::Input::open_whole(path); };
    return read_npz(job, member.empty() && can_reopen(path) ? reopen : hold_in_memory(job, input),
                    options);
  }

  input.skip_byte_order_mark();
  const TextFile file{&job, std::make_shared<io::Input>(std::move(input)), options, sizes};
  const Sample sample = take_sample(file);
  if (sample.is_whole && trim(sample.text).empty()) throw file.fault("the file is empty");
  const Format format = options.format != Format::automatic
                            ? options.format
                            : detect_format(file, sample, member.empty() ? path : member);
  if (format == Format::edge_list) return read_edge_list(file, sample);
  refuse_edge_list_options(options, file.input->name());
  if (format == Format::matrix_market) return read_matrix_market(file);
  if (format == Format::dimacs) return read_dimacs(file);
  if (format == Format::metis) return read_metis(file);
  throw file.fault("this is text, not an .npz file");
}

}  // namespace surewarp::components
