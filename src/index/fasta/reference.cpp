#include "index/fasta/reference.hpp"

#include <utility>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "index/fasta/fasta_chunk.hpp"
#include "index/fasta/strands.hpp"
#include "index/sort/order.hpp"

namespace surewarp::index {
namespace {

constexpr auto kNotFound = std::string_view::npos;
constexpr u64 kMaxNameBytes = 8191;  // bwa loads a name into a buffer of fixed size
constexpr u64 kMaxNvbwtBases = (u64{1} << 32) - 1;
constexpr std::string_view kBareCr = "the lines end in CR alone; save the file with LF or CRLF";

std::string describe_bad_byte(char byte) {
  if (byte == '>') return "'>' inside a line; were two files joined without a line end?";
  if (byte == '\r') return std::string(kBareCr);
  if (byte == ' ' || byte == '\t') return "a blank inside a sequence; remove it";
  return fmt::format("the byte {} cannot be part of a sequence", quote({&byte, 1}));
}

/// Takes the file's segments in order and decides what each one is.
class RecordReader {
 public:
  RecordReader(const Job& job, const ReadingRules& rules) : job_(job), rules_(rules) {
    reference_.dialect = rules.dialect;
  }

  void read(io::Input& input) {
    name_ = input.name();
    const u64 earlier_records = reference_.records.size();
    skip_preamble(input);
    lines_before_ = input.line_number();
    // A whole chromosome may stand on one line.
    io::parse_chunks(job_, input, {rules_.chunk_bytes, kMaxBwaCount + 1}, encode_chunk,
                     [&](FastaChunk chunk) { add(std::move(chunk)); });
    if (missing_qualities_ > 0) throw quality_fault();
    if (reference_.records.size() == earlier_records) {
      throw fault(1, "no line starts with '>' or '@', so this is neither FASTA nor FASTQ");
    }
  }

  [[nodiscard]] bool is_full() const { return reference_.bases == rules_.max_bases; }

  Reference finish() {
    if (reference_.bases == 0) throw fault(header_line_, "the file has no bases to index");
    require_host_memory(reference_.bases / 2, fmt::format("indexing {}", name_));
    join_strands(job_.threads(), pieces_, reference_);
    return std::move(reference_);
  }

 private:
  void add(FastaChunk chunk) {
    if (is_full()) return;
    for (const Segment& segment : chunk.segments) {
      if (is_full()) break;
      const u64 line = lines_before_ + segment.line + 1;
      if (missing_qualities_ > 0) {
        add_qualities(segment.length);
      } else if (segment.marked.empty()) {
        add_bases(chunk, segment, line);
      } else if (segment.marked.starts_with('+')) {
        start_qualities(line);
      } else {
        add_header(segment.marked, line);
      }
    }
    lines_before_ += chunk.lines;
    held_bytes_ += chunk.words.size() * sizeof(u64);
    packed_chunks_.push_back(std::move(chunk.words));
    watch_memory();
  }

  [[nodiscard]] Error fault(u64 line, std::string_view message) const {
    return input_error("{}:{}: {}", name_, line, message);
  }

  [[nodiscard]] Error quality_fault() const {
    const Record& record = reference_.records.back();
    return fault(plus_line_, fmt::format("record {} has {} bases, but not as many qualities "
                                         "follow this line",
                                         quote(record.name), record.length));
  }

  /// Text before the first header is skipped, unless that would lose bases.
  void skip_preamble(io::Input& input) {
    constexpr u64 kShortestSequence = 8;
    input.skip_byte_order_mark();
    bool has_text = false;
    while (input.peek(1) != ">" && input.peek(1) != "@") {
      const auto line = input.read_line();
      if (!line) return;
      if (const u64 mark = line->find('>'); mark != kNotFound) {
        add_header(line->substr(mark), input.line_number());
        break;
      }
      const std::string_view text = trim(*line);
      if (text == "+" ||
          (text.size() >= kShortestSequence && text.find_first_not_of("ACGTNacgtn") == kNotFound)) {
        throw fault(input.line_number(), "a sequence with no header; put '>NAME' above it");
      }
      has_text = has_text || !text.empty();
    }
    if (has_text) job_.notice(fmt::format("{}: skipped the text before the first header", name_));
  }

  void add_header(std::string_view header, u64 line) {
    if (trim(header).find('\r') != kNotFound) throw fault(line, kBareCr);
    if (header.find('\0') != kNotFound) throw fault(line, "a NUL byte in a header");
    const std::string_view name_ends = rules_.dialect == Dialect::nvbwt ? " \r" : kBlanks;
    const u64 name_end = std::min(header.find_first_of(name_ends), header.size());
    const std::string_view name = header.substr(1, name_end - 1);
    std::string_view comment = header.substr(std::min(name_end + 1, header.size()));
    if (comment.size() >= 2 && comment.ends_with('\r')) comment.remove_suffix(1);
    if (trim(name).empty()) {
      throw fault(line, fmt::format("the record has no name; it must follow '{}' with no blank",
                                    header[0]));
    }
    if (name.size() > kMaxNameBytes) {
      throw fault(line, fmt::format("bwa cannot load a name of more than {} bytes", kMaxNameBytes));
    }
    if (reference_.records.size() == kMaxBwaCount) throw fault(line, "too many records for bwa");
    reference_.records.push_back({std::string(name), std::string(comment), reference_.bases});
    held_bytes_ += header.size();
    header_line_ = line;
    is_fastq_ = header.starts_with('@');
    plus_line_ = 0;
  }

  void add_bases(const FastaChunk& chunk, const Segment& segment, u64 line) {
    if (plus_line_ != 0) throw quality_fault();
    if (const auto& bad = segment.bad_byte) {
      throw fault(lines_before_ + bad->line + 1, describe_bad_byte(bad->byte));
    }
    Record& record = reference_.records.back();
    std::vector<Hole>& holes = reference_.holes;
    const u64 length = std::min(segment.length, rules_.max_bases - reference_.bases);
    for (u64 i = segment.first_hole; i < segment.end_hole; ++i) {
      Hole hole = chunk.holes[i];
      hole.offset += reference_.bases - segment.first_base;
      if (hole.offset >= rules_.max_bases) break;
      hole.length = std::min(hole.length, rules_.max_bases - hole.offset);
      if (record.holes > 0 && holes.back().letter == hole.letter &&
          holes.back().offset + holes.back().length == hole.offset) {
        holes.back().length += hole.length;
      } else {
        holes.push_back(hole);
        ++record.holes;
      }
    }
    pieces_.push_back({reference_.bases, length, chunk.words.data(), segment.first_base});
    record.length += length;
    reference_.bases += length;
    if (record.length > kMaxBwaCount) {
      throw fault(header_line_, fmt::format("record {} has more than {} bases, which bwa cannot "
                                            "load; split it",
                                            quote(record.name), kMaxBwaCount));
    }
    if (holes.size() > kMaxBwaCount) throw fault(line, "too many ambiguous runs for bwa");
    if (rules_.dialect == Dialect::nvbwt && reference_.bases > kMaxNvbwtBases) {
      throw fault(line, fmt::format("nvBWT's format holds at most {} bases; write another format, "
                                    "or keep the first ones with --max-length",
                                    kMaxNvbwtBases));
    }
    if (reference_.bases > kMaxTextLength / 2) {
      throw fault(line, fmt::format("the limit of {} bases is passed", kMaxTextLength / 2));
    }
  }

  void start_qualities(u64 line) {
    if (plus_line_ != 0) throw quality_fault();
    if (!is_fastq_) throw fault(line, "a line of a FASTA record starts with '+'");
    plus_line_ = line;
    missing_qualities_ = reference_.records.back().length;
  }

  void add_qualities(u64 count) {
    if (count > missing_qualities_) throw quality_fault();
    missing_qualities_ -= count;
  }

  /// A stream's size is not known ahead, so stop while there is still room for what is held to
  /// double: it must, when the strands are joined.
  void watch_memory() {
    const u64 held = held_bytes_ + pieces_.size() * sizeof(Piece) +
                     reference_.records.size() * sizeof(Record) +
                     reference_.holes.size() * sizeof(Hole);
    if (held < next_memory_check_) return;
    require_host_memory(2 * held, fmt::format("reading more of {}", name_));
    next_memory_check_ = held + held / 2;
  }

  const Job& job_;
  ReadingRules rules_;
  std::string name_;
  Reference reference_;
  std::vector<std::vector<u64>> packed_chunks_;
  std::vector<Piece> pieces_;
  u64 lines_before_ = 0;
  u64 header_line_ = 0;
  u64 plus_line_ = 0;  // 0 until the record's qualities begin
  u64 missing_qualities_ = 0;
  bool is_fastq_ = false;
  u64 held_bytes_ = 0;  // in headers and packed chunks
  u64 next_memory_check_ = 8 * kMiB;
};

}  // namespace

Reference read_reference(const Job& job, io::Input& input, const ReadingRules& rules,
                         std::span<const std::filesystem::path> more_files) {
  RecordReader reader(job, rules);
  reader.read(input);
  for (const std::filesystem::path& path : more_files) {
    if (reader.is_full()) break;
    io::Input next = io::Input::open(path, std::nullopt, job.threads());
    reader.read(next);
  }
  return reader.finish();
}

}  // namespace surewarp::index
