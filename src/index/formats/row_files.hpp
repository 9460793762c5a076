#pragma once

// The files that are made of the sorted rows.

#include <memory>

#include "core/interface.hpp"
#include "core/os/file.hpp"
#include "index/sort/transform.hpp"

namespace surewarp::index {

inline constexpr u32 kBwaSampleInterval = 32;
inline constexpr u32 kMem2SampleInterval = 8;
inline constexpr u32 kNvbwtSampleInterval = 16;

/// What the headers say, known only once all rows are sorted.
struct Summary {
  u64 primary = 0;
  Counts at_most{};   ///< how many bases of the text are A; A or C; and so on
  u32 last_base = 0;  ///< in the last row; T if that is the primary one
};

class RowFile : public Interface {
 public:
  virtual void add(const Slice& slice) = 0;
  virtual void finish(const Summary& summary) = 0;
};

[[nodiscard]] std::unique_ptr<RowFile> bwa_bwt(OutputFile& file, unsigned threads);

/// The slices are sampled every `slice_interval` rows, a divisor of `kBwaSampleInterval`.
[[nodiscard]] std::unique_ptr<RowFile> bwa_sa(OutputFile& file, u32 slice_interval);

/// For a text of `length` bases, sampled every `kMem2SampleInterval` rows.
[[nodiscard]] std::unique_ptr<RowFile> mem2_bwt(OutputFile& file, u64 length, unsigned threads);

/// Both are for slices that are sampled every `kNvbwtSampleInterval` rows.
[[nodiscard]] std::unique_ptr<RowFile> nvbwt_bwt(OutputFile& file, unsigned threads);
[[nodiscard]] std::unique_ptr<RowFile> nvbwt_sa(OutputFile& file);

}  // namespace surewarp::index
