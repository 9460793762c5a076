#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "core/os/memory.hpp"
#include "core/os/paths.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "io/output.hpp"
#include "scan/files/segment_files.hpp"
#include "scan/files/sink.hpp"
#include "scan/files/slabs.hpp"
#include "scan/files/source.hpp"
#include "scan/plan/arguments.hpp"
#include "scan/plan/casts.hpp"
#include "scan/plan/scanner.hpp"

namespace surewarp::scan {
namespace {

constexpr u64 kPieceSize = 2 * kMiB;

void check_names(const std::filesystem::path& input, const std::filesystem::path& output,
                 const FileOptions& files) {
  for (const auto& marks : {files.flags_file, files.keys_file, files.offsets_file}) {
    if (descriptor_named_by(input, Direction::input) == 0 &&
        descriptor_named_by(marks, Direction::input) == 0) {
      throw input_error("the input and its segments cannot share standard input");
    }
  }
  if (files.raw && io::named_as_compressed(input)) {
    throw input_error("raw input is never unpacked; pipe {} through its decompressor",
                      input.string());
  }
  io::check_output_name(output, ".npy, raw binary or plain text");
}

bool holds_only_numbers(const Job& job, const std::filesystem::path& path,
                        const FileOptions& files) {
  // A header may be a number too, such as a year.
  if (files.header.value_or(false) || !(files.column.empty() || files.column == "1")) return false;
  io::Input text = io::Input::open(path);
  if (text.plain_file() == nullptr) return false;
  text.skip_byte_order_mark();
  while (const auto line = text.read_line()) {
    if (text.line_number() % kMiB == 0) job.poll();
    std::string cell(trim(*line));
    if (files.decimal_comma) std::ranges::replace(cell, ',', '.');
    if (!cell.empty() && !parse_number<double>(cell)) return false;
  }
  return true;
}

/// An output may replace its input if only the numbers change.
void require_no_loss(const Job& job, const std::filesystem::path& path, const Source::Facts& input,
                     Format format, const FileOptions& files) {
  const auto refuse_if = [&](bool is_lost, std::string_view what) {
    if (is_lost)
      throw input_error("{} is the input, and would lose {}; write to another file", input.name,
                        what);
  };
  refuse_if(format != input.format, "its format");
  refuse_if(input.shape.size() > 1 && !files.rows && !files.axis, "its shape");
  refuse_if(input.has_more, "its compression, or what follows its array");
  refuse_if(format == Format::text && !holds_only_numbers(job, path, files),
            "all but the scanned numbers, such as its header and other columns");
}

Type output_type(Type input, Operator op, const FileOptions& files) {
  if (files.keep_type && files.output_type) {
    throw input_error("give --type or --keep-type, not both");
  }
  return files.output_type.value_or(files.keep_type ? input : default_output_type(input, op));
}

std::optional<std::vector<u64>> output_shape(const Source::Facts& input, bool keeps_shape,
                                             std::optional<int> axis, bool include_initial) {
  if (!input.count) return std::nullopt;
  std::vector<u64> shape = keeps_shape ? input.shape : std::vector{*input.count};
  if (include_initial) ++shape[axis ? axis_of(shape, *axis) : 0];
  return shape;
}

/// Writes outputs, and for `include_initial` the first output in front of each row.
class RowWriter {
 public:
  /// A `length` of 0 asks for no first outputs.
  RowWriter(Sink& sink, const Plan& plan, u64 length)
      : sink_(sink),
        first_(first_output_of(plan)),
        bytes_(size_of(plan.output_type)),
        length_(length) {}

  void write(const char* outputs, u64 count) {
    if (length_ == 0) return sink_.write(outputs, count);
    const auto* first = reinterpret_cast<const char*>(&first_);
    for (u64 size = 0; count > 0; count -= size, done_ += size, outputs += size * bytes_) {
      size = std::min({count, length_ - done_ % length_, kBatch});
      if (done_ % length_ == 0) batch_.insert(batch_.end(), first, first + bytes_);
      batch_.insert(batch_.end(), outputs, outputs + size * bytes_);
      if (size < count && batch_.size() < kBatch * bytes_) continue;
      sink_.write(batch_.data(), batch_.size() / bytes_);
      batch_.clear();
    }
  }

 private:
  static constexpr u64 kBatch = 64 * kKiB;

  Sink& sink_;
  Scalar first_;
  u64 bytes_;
  u64 length_;
  u64 done_ = 0;
  std::vector<char> batch_;
};

/// In the file's own order, a piece at a time.
Result scan_pieces(const Job& job, const Plan& plan, bool verify, const Locator& locator,
                   Source& source, SegmentReader& segments, RowWriter writer) {
  const Source::Facts& facts = source.facts();
  const u64 input_bytes = size_of(plan.input_type);
  const u64 output_bytes = size_of(plan.output_type);
  // The readers of text and of marks keep up to so much more of each element.
  const u64 element_bytes = input_bytes + 2 * output_bytes + (segments.segmented() ? 11 : 1);
  const u64 fitting = std::clamp<u64>(available_host_memory() / 4 / element_bytes, 1, kPieceSize);
  Scanner scanner(job, plan, verify,
                  {facts.count, segments.row_length(), segments.segmented(),
                   fitting * size_of(plan.value_type), locator});
  const u64 piece = scanner.piece_size();
  require_host_memory(piece * element_bytes, "scanning " + facts.name);
  const auto elements = host_array<char>(piece * input_bytes);
  const std::array outputs{host_array<char>(piece * output_bytes),
                           host_array<char>(piece * output_bytes)};

  const KeptThreads kept;
  SideThread writing;  // of one piece, while the next is read and scanned
  for (u64 turn = 0;; turn ^= 1) {
    const u64 size = source.read(elements.data(), scanner.next_size());
    if (size == 0) break;
    char* scanned = outputs[turn].data();
    const auto marked = segments.next(size);
    scanner.scan_next(elements.data(), scanned, size, marked.segments, marked.origin);
    writing.start([&writer, scanned, size] { writer.write(scanned, size); });
  }
  writing.finish();
  segments.finish();
  return scanner.result();
}

}  // namespace

Result scan_file(const std::filesystem::path& input, const std::filesystem::path& output,
                 const Options& options, const FileOptions& files) {
  check_names(input, output, files);
  const bool in_place =
      !descriptor_named_by(input, Direction::input) && io::replaces(output, input);
  io::check_outputs({in_place ? "" : input, files.flags_file, files.keys_file, files.offsets_file},
                    {output});
  const Job job(options.run);
  auto source = Source::open(job, input, files);
  const Source::Facts& facts = source->facts();
  const Format format =
      files.output_format.value_or(format_by_extension(output).value_or(facts.format));
  if (in_place) require_no_loss(job, input, facts, format, files);
  const Plan plan = make_plan(facts.type, output_type(facts.type, options.op, files), options);
  SegmentReader segments(job, files, *source);
  const std::optional<int> axis = files.rows && !facts.shape.empty() ? -1 : files.axis;
  const bool by_rows = axis && axis_of(facts.shape, *axis) + 1 == facts.shape.size();
  check_initial_has_a_place(options, segments.segmented() || (segments.row_length() > 0 && !axis));
  const bool keeps_shape = axis || files.rows;
  Sink sink(job, output, format, plan.output_type,
            output_shape(facts, keeps_shape, axis, options.include_initial));

  Result result;
  if (options.reverse || (axis && (!by_rows || facts.count == 0))) {
    result = scan_slabs(job, plan, options, axis, *source, segments, sink);
  } else {
    const Scalar first = first_output_of(plan);
    if (options.include_initial && !axis) sink.write(&first, 1);
    const u64 row_length = options.include_initial && axis ? facts.shape.back() : 0;
    result = scan_pieces(job, plan, options.verify, axis ? Locator{facts.shape, axis} : Locator{},
                         *source, segments, {sink, plan, row_length});
  }
  if (facts.count.value_or(result.count) != result.count) {
    throw input_error("{} changed while it was read", facts.name);
  }
  source.reset();  // Windows cannot replace a file that is open
  sink.commit();
  return result;
}

}  // namespace surewarp::scan
