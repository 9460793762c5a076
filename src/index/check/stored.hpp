#pragma once

// The files that all formats have, read as the aligners read them.

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "core/errors.hpp"
#include "core/os/file.hpp"
#include "core/os/memory.hpp"
#include "core/parallel.hpp"
#include "index/check/checks.hpp"

namespace surewarp::index::check {

inline void require(bool holds, std::string_view fault) {
  if (!holds) throw check_error("the index is wrong: {}", fault);
}

inline void fetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // or GCC finds that a caller has no effect, and drops the call
}

/// The bytes of a file, placed so that byte `aligned` starts a cache line, and 64 zeros.
class Loaded {
 public:
  Loaded(const Job& job, const IndexPaths& paths, std::string_view extension, u64 size,
         u64 aligned = 0)
      : lead_((64 - aligned) % 64) {
    const InputFile file(paths.at(extension));
    const std::string fault = fmt::format("{} should have {} bytes", extension, size);
    require(file.size() == size, fault);
    require_host_memory(size, "verifying the index");
    memory_ = host_array<char>(lead_ + size + 64);
    parallel_ranges(job.threads(), size, 16 * kMiB, [&](u64 begin, u64 end) {
      job.poll();
      require(file.read_at(begin, {&memory_[lead_ + begin], end - begin}) == end - begin, fault);
    });
  }

  [[nodiscard]] const char* at(u64 offset) const { return &memory_[lead_ + offset]; }
  [[nodiscard]] u64 byte(u64 offset) const { return static_cast<u8>(*at(offset)); }
  [[nodiscard]] u64 number(u64 offset) const {
    u64 value = 0;
    std::memcpy(&value, at(offset), sizeof value);
    return value;
  }

 private:
  u64 lead_;
  Array<char> memory_;
};

/// A text, from the file of its packed bases.
///
///   .pac, .rpac    four bases a byte, up to a byte that is not full | bases % 4
///   .wpac, .rwpac  u64 bases | 16 bases a u32
class Bases {
 public:
  enum class Strands { one = 1, both = 2 };

  Bases(const Job& job, const IndexPaths& paths, std::string_view extension, u64 count,
        Strands strands)
      : count_(count),
        length_(count * static_cast<u64>(strands)),
        in_words_(extension.ends_with("wpac")),
        file_(job, paths, extension,
              in_words_ ? kWordsAt + 4 * divide_up(count, 16) : count / 4 + 2) {
    require(in_words_ ? file_.number(0) == count
                      : file_.byte(count / 4 + 1) == count % 4 &&
                            (file_.byte(count / 4) & (0xFF >> (2 * (count % 4)))) == 0,
            fmt::format("the length in {} does not fit .ann", extension));
  }

  [[nodiscard]] u64 length() const { return length_; }

  [[nodiscard]] u64 at(u64 position) const {
    const u64 forward = on_forward_strand(position);
    const u64 base = (file_.byte(offset_of(forward)) >> (6 - 2 * (forward % 4))) & 3;
    return forward == position ? base : 3 - base;
  }

  void fetch(u64 position) const { fetch_line(file_.at(offset_of(on_forward_strand(position)))); }

 private:
  static constexpr u64 kWordsAt = 8;

  [[nodiscard]] u64 on_forward_strand(u64 position) const {
    return std::min(position, 2 * count_ - 1 - position);
  }

  [[nodiscard]] u64 offset_of(u64 forward) const {
    return in_words_ ? kWordsAt + ((forward / 4) ^ 3) : forward / 4;
  }

  u64 count_;
  u64 length_;
  bool in_words_;
  Loaded file_;
};

/// Checks that the records of .ann tile the bases and hold the holes of .amb. Returns the number
/// of bases.
u64 check_ann_and_amb(const IndexPaths& paths);

}  // namespace surewarp::index::check
