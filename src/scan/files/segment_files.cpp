#include "scan/files/segment_files.hpp"

#include "core/errors.hpp"
#include "scan/plan/arguments.hpp"
#include "scan/plan/heads.hpp"
#include "surewarp/scan/extent.hpp"

namespace surewarp::scan {

using Kind = Segments::Kind;

SegmentReader::SegmentReader(const Job& job, const FileOptions& options, const Source& input)
    : job_(job), input_(input), row_length_(options.row_length) {
  const Source::Facts& facts = input.facts();
  const auto choose = [&](bool given, Kind kind, const std::filesystem::path& path = {}) {
    if (!given) return;
    if (std::exchange(kind_, kind) != Kind::none) {
      throw input_error(
          "give only one of --axis, --flags, --keys, --key-column, --offsets, --rows and "
          "--row-length");
    }
    if (!path.empty()) file_ = Source::open_marks(job, path, kind);
  };
  choose(!options.flags_file.empty(), Kind::flags, options.flags_file);
  choose(!options.keys_file.empty(), Kind::keys, options.keys_file);
  choose(!options.offsets_file.empty(), Kind::offsets, options.offsets_file);
  choose(!options.key_column.empty(), Kind::keys);
  choose(options.row_length > 0, Kind::rows);
  choose(options.rows, Kind::rows);
  choose(options.axis.has_value(), Kind::rows);

  if (options.rows || options.axis) {
    if (facts.format != Format::npy) {
      throw input_error("{} has no shape for {}; pass --row-length", facts.name,
                        options.rows ? "--rows" : "--axis");
    }
    row_length_ = facts.shape.empty() ? 1 : facts.shape.back();
  }
  if (kind_ == Kind::rows && facts.count) detail::require_whole_rows(*facts.count, row_length_);
  if (!file_) return;
  const Source::Facts& marks = file_->facts();
  if (kind_ != Kind::offsets) require_type_of_marks(marks.type, marks.name);
  if (kind_ == Kind::offsets) {
    if (is_float(marks.type)) throw input_error("{}: offsets must be integers", marks.name);
    offset_ = next_offset();
  } else if (facts.count && marks.count && *facts.count != *marks.count) {
    throw input_error("{} has {} elements, but {} has {}", facts.name, *facts.count, marks.name,
                      *marks.count);
  }
}

SegmentReader::PieceSegments SegmentReader::next(u64 size) {
  PieceSegments marked{{}, 0};
  if (kind_ == Kind::offsets) {
    marked.segments = Segments::by_flags(read_offsets(size));
  } else if (file_) {
    marked = {{kind_, read_marks(size)}, done_ > 0 ? 1U : 0U};
    if (kind_ == Kind::keys) check_keys(marked.segments.marks, size);
  } else if (kind_ == Kind::keys) {
    marked.segments = Segments::by_flags({input_.key_changes(), size});
  }
  done_ += size;
  return marked;
}

/// The earlier piece's last mark goes in front.
View SegmentReader::read_marks(u64 size) {
  const Type type = file_->facts().type;
  const u64 width = size_of(type);
  const u64 kept = done_ > 0 ? 1 : 0;
  marks_.resize(std::max<u64>(marks_.size(), size + 1));
  auto* bytes = reinterpret_cast<char*>(marks_.data());
  if (kept > 0) std::memmove(bytes, bytes + (marks_held_ - 1) * width, width);
  if (file_->read(bytes + kept * width, size) < size) throw count_differs("fewer");
  marks_held_ = kept + size;
  return {bytes, marks_held_, type};
}

/// Text has been searched for keys that come back as it was read. But as numbers, 007 and 7 are one
/// key, and so are two long ones that round to the same float.
void SegmentReader::check_keys(const View& keys, u64 size) {
  if (file_->facts().format != Format::text) {
    if (const auto warning = history_.add(keys, done_)) {
      job_.warn(fmt::format("{}: {}", file_->facts().name, *warning));
    }
    return;
  }
  const u8* changes = file_->key_changes();
  for (u64 i = 1, first = keys.count - size; i < keys.count; ++i) {
    if (changes[i - first] == 0 || is_head(Segments::by_keys(keys), i)) continue;
    throw input_error(
        "{}: the key at index {} equals the one before as a number, {}, but is written otherwise; "
        "write equal keys alike, or compare them as text with --key-column",
        file_->facts().name, done_ + i - first, to_text(number_at(keys, i)));
  }
}

View SegmentReader::read_offsets(u64 size) {
  flags_.assign(size, 0);
  for (; offset_ && *offset_ < done_ + size; offset_ = next_offset()) flags_[*offset_ - done_] = 1;
  return flags_;
}

std::optional<u64> SegmentReader::next_offset() {
  const Type type = file_->facts().type;
  if (marks_used_ == marks_held_) {
    marks_.resize(1 << 16);
    marks_held_ = file_->read(marks_.data(), marks_.size());
    marks_used_ = 0;
    if (marks_held_ == 0) return std::nullopt;
  }
  const Number number = number_at({marks_.data(), marks_held_, type}, marks_used_++);
  const auto offset = to_scalar(number, Type::uint64);
  if (!offset || offset->low < offset_.value_or(0)) {
    throw input_error("{}: offset {} is {}; offsets must go up from 0 and never fall",
                      file_->facts().name, offsets_read_, to_text(number));
  }
  ++offsets_read_;
  return offset->low;
}

Error SegmentReader::count_differs(const char* how) const {
  return input_error("{} has {} elements than {}", file_->facts().name, how, input_.facts().name);
}

void SegmentReader::finish() {
  if (kind_ == Kind::rows) detail::require_whole_rows(done_, row_length_);
  if (kind_ != Kind::offsets) {
    if (Scalar extra; file_ && file_->read(&extra, 1) > 0) throw count_differs("more");
    return;
  }
  while (offset_ == done_) offset_ = next_offset();
  if (offset_) {
    throw input_error("{}: offset {} is {}, but {} has only {} elements", file_->facts().name,
                      offsets_read_ - 1, *offset_, input_.facts().name, done_);
  }
}

}  // namespace surewarp::scan
