#include "scan/files/fortran.hpp"

#include <algorithm>
#include <cstring>

#include "core/errors.hpp"
#include "scan/plan/types.hpp"

namespace surewarp::scan {
namespace {

constexpr u64 kWindowBytes = 256 * kKiB;
/// Reading across a shorter gap costs less than another call to the system.
constexpr u64 kShortGapBytes = 4 * kKiB;

}  // namespace

FortranReader::FortranReader(const Job& job, const InputFile& file, u64 offset,
                             const std::vector<u64>& shape, u32 element_bytes, u64 slab_bytes)
    : job_(job),
      file_(file),
      offset_(offset),
      element_bytes_(element_bytes),
      slab_bytes_(slab_bytes) {
  u64 bytes = element_bytes;
  for (const u64 size : shape) {
    if (size > 1) axes_.push_back({size, bytes, 0});
    bytes *= size;
  }
  for (Axis& axis : axes_) axis.slab_step = bytes /= axis.size;
  while (axes_[cut_axis_].slab_step > slab_bytes) ++cut_axis_;
}

void FortranReader::read(std::span<char> bytes) {
  while (!bytes.empty()) {
    if (slab_used_ == slab_.size()) gather_slab();
    const u64 size = std::min<u64>(bytes.size(), slab_.size() - slab_used_);
    std::memcpy(bytes.data(), &slab_[slab_used_], size);
    slab_used_ += size;
    bytes = bytes.subspan(size);
  }
}

const char* FortranReader::window_at(u64 offset, u64 size, u64 ahead) {
  if (offset < window_offset_ || offset + size > window_offset_ + window_.size()) {
    window_.resize(std::max(size, ahead));
    window_.resize(file_.read_at(window_offset_ = offset, window_));
    if (window_.size() < size) throw input_error("{} is cut short", file_.name());
  }
  return &window_[offset - window_offset_];
}

void FortranReader::gather_slab() {
  const Axis& cut = axes_[cut_axis_];
  job_.progress("reordering", gathered_bytes_, axes_[0].slab_step * axes_[0].size);
  const auto index_on = [&](const Axis& axis) {
    return gathered_bytes_ / axis.slab_step % axis.size;
  };
  u64 from = offset_;
  for (const Axis& axis : axes_) from += index_on(axis) * axis.file_step;
  const u64 range = std::min(slab_bytes_ / cut.slab_step, cut.size - index_on(cut));
  slab_.resize(range * cut.slab_step);

  // A line is the range at one place on the later axes. Lines are taken in the file's order.
  const u64 gap = (cut.size - range + 1) * cut.file_step;
  const u64 ahead = gap < kShortGapBytes ? kWindowBytes : 0;
  const u64 batch = cut.file_step < kShortGapBytes ? kWindowBytes / cut.file_step : 1;
  std::vector<u64> place(axes_.size());
  u64 to = 0;
  for (u64 lines = cut.slab_step / element_bytes_; lines > 0; --lines) {
    for (u64 first = 0; first < range; first += batch) {
      const u64 count = std::min(batch, range - first);
      const char* bytes = window_at(from + first * cut.file_step,
                                    (count - 1) * cut.file_step + element_bytes_, ahead);
      char* slots = &slab_[to + first * cut.slab_step];
      with_bytes(element_bytes_, [&, step = cut](auto word) {
        for (u64 i = 0; i < count; ++i) {
          std::memcpy(slots + i * step.slab_step, bytes + i * step.file_step, sizeof word);
        }
      });
    }
    from += cut.size * cut.file_step;
    for (u64 later = cut_axis_ + 1; later < axes_.size(); ++later) {
      to += axes_[later].slab_step;
      if (++place[later] < axes_[later].size) break;
      to -= std::exchange(place[later], 0) * axes_[later].slab_step;
    }
  }
  gathered_bytes_ += slab_.size();
  slab_used_ = 0;
}

}  // namespace surewarp::scan
