#pragma once

#include <memory>
#include <vector>

#include "scan/files/source.hpp"
#include "scan/plan/key_history.hpp"

namespace surewarp::scan {

/// The segments of a file's elements, piece after piece.
class SegmentReader {
 public:
  SegmentReader(const Job& job, const FileOptions& options, const Source& input);

  /// Rows are no segments here, but lines of their own.
  [[nodiscard]] bool segmented() const {
    return kind_ != Segments::Kind::none && kind_ != Segments::Kind::rows;
  }
  [[nodiscard]] u64 row_length() const { return row_length_; }

  struct PieceSegments {
    Segments segments;
    u64 origin;  ///< the index in them of the piece's first element
  };

  /// For the `size` elements last read from the input; valid until the next call.
  [[nodiscard]] PieceSegments next(u64 size);

  /// Refuses marks that are left over.
  void finish();

 private:
  [[nodiscard]] View read_marks(u64 size);
  void check_keys(const View& keys, u64 size);
  [[nodiscard]] View read_offsets(u64 size);
  [[nodiscard]] std::optional<u64> next_offset();
  [[nodiscard]] Error count_differs(const char* how) const;

  const Job& job_;
  const Source& input_;
  Segments::Kind kind_ = Segments::Kind::none;
  u64 row_length_ = 0;
  std::unique_ptr<Source> file_;  // none for rows, or a key column
  u64 done_ = 0;
  std::vector<u64> marks_;  // words, for their alignment
  u64 marks_held_ = 0;
  u64 marks_used_ = 0;
  u64 offsets_read_ = 0;
  std::optional<u64> offset_;  // the first that is not yet used
  std::vector<u8> flags_;
  KeyHistory history_;
};

}  // namespace surewarp::scan
