#pragma once

#include "scan/plan/types.hpp"

// The public ways to mark segments, for marks whose type is chosen at run time.
namespace surewarp::scan {

/// Flags are keys that are compared with zero, so one loop for each type serves both.
template <class T>
struct ByMarks {
  const T* marks;
  bool are_keys;

  [[nodiscard]] SUREWARP_IN_KERNEL bool is_head(u64 i) const {
    const T other = are_keys ? marks[i > 0 ? i - 1 : 0] : T{};
    return marks[i] != other;
  }
};

HOST_DEVICE inline bool marks_each_element(const Segments& segments) {
  return segments.kind == Segments::Kind::flags || segments.kind == Segments::Kind::keys;
}

/// For flags and keys: calls `visit` with a `ByMarks`.
template <class Visit>
SUREWARP_IN_KERNEL auto with_marks(const Segments& segments, Visit visit) {
  const auto as = [&](auto mark) {
    using T = decltype(mark);
    return visit(ByMarks<T>{static_cast<const T*>(segments.marks.data),
                            segments.kind == Segments::Kind::keys});
  };
  if (segments.marks.type == Type::float32) return as(float{});
  if (segments.marks.type == Type::float64) return as(double{});
  return with_word(size_of(segments.marks.type), as);
}

/// Negative offsets come out larger than any count.
struct Offsets {
  View view;

  SUREWARP_IN_KERNEL u64 operator[](u64 i) const {
    if (view.type == Type::int32) return static_cast<u64>(static_cast<const i32*>(view.data)[i]);
    if (view.type == Type::uint32) return static_cast<const u32*>(view.data)[i];
    return static_cast<const u64*>(view.data)[i];
  }

  [[nodiscard]] SUREWARP_IN_KERNEL bool is_bad(u64 i, u64 elements) const {
    return (*this)[i] > elements || (i > 0 && (*this)[i] < (*this)[i - 1]);
  }
};

/// For offsets: the mask of the heads among up to 64 elements.
SUREWARP_IN_KERNEL inline u64 listed_heads(const Segments& segments, u64 start, u32 size) {
  if (segments.kind != Segments::Kind::offsets) return 0;
  return ByOffsets<Offsets>{{segments.marks}, segments.marks.count}.heads(start, size);
}

SUREWARP_IN_KERNEL inline bool is_head(const Segments& segments, u64 i) {
  if (!marks_each_element(segments)) return listed_heads(segments, i, 1) != 0;
  return with_marks(segments, [&](auto marks) { return marks.is_head(i); });
}

/// On the host: sets a flag for each of `count` elements from `start` on.
void write_flags(const Segments& segments, u64 start, u64 count, u8* flags);

/// The same for a scan from the end of all `length` elements, of which it has passed `done`.
void write_reversed_flags(const Segments& segments, u64 length, u64 done, u64 count, u8* flags);

}  // namespace surewarp::scan
