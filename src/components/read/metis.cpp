#include <array>
#include <set>

#include "components/read/fields.hpp"
#include "components/read/matrix_entries.hpp"

namespace surewarp::components {
namespace {

constexpr std::string_view kOtherFormat = "if this is no METIS graph, pass --format";

/// From "VERTICES EDGES [FORMAT [WEIGHTS]]".
struct Header {
  u64 vertices = 0;
  u64 edges = 0;
  u64 leading_fields = 0;  ///< a vertex's size and weights, which come before its neighbours
  bool edge_weights = false;
};

std::optional<Header> parse_header(std::string_view line) {
  const auto words = first_words(line.substr(0, line.find('%')));
  std::array<u64, 4> numbers{};
  if (words.size() < 2 || words.size() > numbers.size()) return std::nullopt;
  for (u64 i = 0; i < words.size(); ++i) {
    const auto number = parse_number<u64>(words[i]);
    if (!number || *number >= u64{1} << 62) return std::nullopt;
    numbers[i] = *number;
  }
  const auto [vertices, edges, format, weights] = numbers;
  if (format > 111 || format % 10 > 1 || format / 10 % 10 > 1) return std::nullopt;
  return Header{vertices, edges, format / 100 + format / 10 % 10 * std::max<u64>(weights, 1),
                format % 10 == 1};
}

/// Each entry is a line that is no comment. An empty one is a vertex too, unless all have come.
struct MetisChunk : ChunkEntries {
  u64 listed = 0;  ///< neighbours, with those dropped
  std::vector<u32> neighbours;
  std::vector<u32> ends;       ///< of each entry's neighbours
  std::vector<bool> is_empty;  ///< of each entry
  u64 first_vertex = 0;
};

std::string parse_vertex(const char*& cursor, const char* end, const Header& header,
                         const WeightRule& weights, MetisChunk& chunk) {
  for (u64 field = 0; field < header.leading_fields; ++field) {
    skip_blanks(cursor);
    if (bool nonzero = false; !read_value(cursor, nonzero)) return describe_value(cursor);
  }
  while (!reach_line_end(cursor, end)) {
    const u32 neighbour = read_index(cursor, header.vertices);
    if (neighbour == 0) return describe_index(cursor, "neighbour", header.vertices);
    bool nonzero = !header.edge_weights;
    skip_blanks(cursor);
    const char* const weight = cursor;
    if (header.edge_weights && !read_value(cursor, nonzero)) return describe_value(cursor);
    if (weights.keeps_all() || weights.keeps(weight, nonzero))
      chunk.neighbours.push_back(neighbour - 1);
    ++chunk.listed;
  }
  return {};
}

MetisChunk parse_chunk(std::string_view text, const Header& header, const WeightRule& weights) {
  MetisChunk chunk;
  if (text.size() > 2 * io::ChunkSizes().chunk_bytes) {  // more than the reader has planned for
    const u64 words = count_words(text);
    require_host_memory(words * sizeof(u32),
                        fmt::format("reading a line of up to {} neighbours", words));
    chunk.neighbours.reserve(words);
  }
  const char* const end = text.data() + text.size();
  for (const char* cursor = text.data(); cursor != end; ++cursor) {
    skip_blanks(cursor);
    const bool is_empty = *cursor == '\n';
    if (!is_empty && reach_line_end(cursor, end)) {
      chunk.skip_line();
      continue;
    }
    if (!is_empty) chunk.fault = parse_vertex(cursor, end, header, weights, chunk);
    if (!chunk.fault.empty()) break;
    chunk.ends.push_back(static_cast<u32>(chunk.neighbours.size()));
    chunk.is_empty.push_back(is_empty);
    ++chunk.entries;
  }
  return chunk;
}

u64 read_vertices(const TextFile& file, const Header& header, const Shape& shape, EdgeSink& sink) {
  const u64 header_line = file.input->line_number();
  u64 lines = header_line;
  u64 entries = 0;
  u64 listed = 0;
  u64 loops = 0;
  u64 edges = 0;
  const auto fault = [&](u64 line, const std::string& cause) {
    return file.fault(line, fmt::format("{}; {}", cause, kOtherFormat));
  };
  const auto merge = [&](MetisChunk& chunk) {
    chunk.first_vertex = entries;
    for (u64 entry = 0, begin = 0; entry < chunk.entries; begin = chunk.ends[entry++], ++entries) {
      const auto line = [&] { return lines + chunk.lines_before(entry) + 1; };
      if (entries >= header.vertices && !chunk.is_empty[entry]) {
        throw fault(line(), fmt::format("too many lines: the header declares {} vertices, and an "
                                        "empty line is one",
                                        header.vertices));
      }
      if (entries < header.vertices && chunk.is_empty[entry] && header.leading_fields > 0) {
        throw fault(line(), "the line is empty, but the header declares vertex weights");
      }
      loops += std::count(chunk.neighbours.data() + begin,
                          chunk.neighbours.data() + chunk.ends[entry], entries);
    }
    lines += chunk.lines_before(chunk.entries);
    if (!chunk.fault.empty()) throw fault(lines + 1, chunk.fault);
    listed += chunk.listed;
    edges += chunk.neighbours.size();
  };
  const auto use = [&](const MetisChunk& chunk) {
    EdgeBatcher batcher(sink);
    for (u64 entry = 0, next = 0; entry < chunk.entries; ++entry) {
      const auto vertex = static_cast<u32>(chunk.first_vertex + entry);
      while (next < chunk.ends[entry]) shape.add_entry(batcher, vertex, chunk.neighbours[next++]);
    }
    batcher.flush();
  };
  io::parse_chunks(
      *file.job, *file.input, file.sizes,
      [&](std::string_view text) {
        return parse_chunk(text, header, WeightRule::of(file.options));
      },
      merge, use);
  // A last vertex without neighbours vanishes with the final newline. Some programs list a loop
  // once.
  const bool all_listed = listed == 2 * header.edges || listed + loops == 2 * header.edges;
  if (entries + (all_listed && header.leading_fields == 0 ? 1 : 0) < header.vertices) {
    throw fault(lines, fmt::format("too few lines: the file ends after {} of the {} vertices that "
                                   "its header declares",
                                   entries, header.vertices));
  }
  if (!all_listed) {
    throw fault(header_line, fmt::format("the header declares {} edges, each to be listed at both "
                                         "its ends, but {} neighbours are listed",
                                         header.edges, listed));
  }
  return edges;
}

}  // namespace

// Its lines are numbers, as an edge list's are, but they differ in length and fit the header.
bool looks_like_metis(const Sample& sample) {
  const auto lines = sample.lines();
  const auto is_filled = [](std::string_view line) { return !line.empty() && line[0] != '%'; };
  const auto first = std::ranges::find_if(lines, is_filled);
  const auto header = first != lines.end() ? parse_header(*first) : std::nullopt;
  if (!header || header->vertices > kMaxVertices) return false;
  const u64 body_start = sample.text.find('\n', first->data() - sample.text.data()) + 1;
  const std::string body = sample.text.substr(body_start) + std::string(io::kChunkPadding, '\0');
  const MetisChunk chunk = parse_chunk({body.data(), body.size() - io::kChunkPadding}, *header, {});
  std::set<u64> lengths;
  for (auto line = first; line != lines.end(); ++line) {
    if (is_filled(*line)) lengths.insert(count_words(*line));
  }
  const u64 filled = std::ranges::count(chunk.is_empty, false);
  if (!chunk.fault.empty() || lengths.size() < 2 || filled > header->vertices) return false;
  return sample.is_whole
             ? chunk.listed == 2 * header->edges && chunk.entries + 1 >= header->vertices
             : chunk.listed <= 2 * header->edges;
}

Source read_metis(const TextFile& file) {
  const std::string_view line = file.next_line("%");
  if (line.empty()) throw file.fault("the file ends before its header");
  const auto header = parse_header(line);
  if (!header) {
    throw file.fault(
        fmt::format("the header must be like 'VERTICES EDGES [FORMAT [WEIGHTS]]', not {}; {}",
                    quote(line), kOtherFormat));
  }
  if (file.options.min_weight && !header->edge_weights)
    throw no_weights(file, "its header declares no weights of edges");
  const Shape shape{header->vertices, header->vertices, file.options.bipartite};
  if (const std::string fault = shape.fault(); !fault.empty()) throw file.fault(fault);
  Source source = shape.source(2 * header->edges, 1, [=](EdgeSink& sink) {
    return read_vertices(file, *header, shape, sink);
  });
  if (!shape.bipartite) source.direction = Direction::mirrored;
  return source;
}

}  // namespace surewarp::components
