#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/integers.hpp"
#include "device/host_device.hpp"
#include "surewarp/scan.hpp"
#include "surewarp/scan/segments.hpp"

// Element types that are chosen at run time.
namespace surewarp::scan {

/// A `bool` in memory that we did not write, which may hold any byte.
struct Truth {
  u8 byte;
};

template <class T>
HOST_DEVICE auto number_of(T stored) {
  if constexpr (std::is_same_v<T, Truth>) {
    return static_cast<u8>(stored.byte != 0);
  } else {
    return stored;
  }
}

/// Calls `visit` with a value of the C++ type.
template <class Visit>
SUREWARP_IN_KERNEL auto with_type(Type type, Visit visit) {
  switch (type) {  // NOLINTBEGIN(bugprone-branch-clone): the types differ
    case Type::boolean:
      return visit(Truth{});
    case Type::int8:
      return visit(std::int8_t{});
    case Type::uint8:
      return visit(u8{});
    case Type::int16:
      return visit(std::int16_t{});
    case Type::uint16:
      return visit(std::uint16_t{});
    case Type::int32:
      return visit(i32{});
    case Type::uint32:
      return visit(u32{});
    case Type::int64:
      return visit(i64{});
    case Type::uint64:
      return visit(u64{});
    case Type::float32:
      return visit(float{});
    default:
      return visit(double{});
  }  // NOLINTEND(bugprone-branch-clone)
}

/// Calls `visit` with an unsigned integer of that size.
template <class Visit>
SUREWARP_IN_KERNEL auto with_word(u32 bytes, Visit visit) {
  if (bytes == 1) return visit(u8{});
  if (bytes == 2) return visit(std::uint16_t{});
  return bytes == 4 ? visit(u32{}) : visit(u64{});
}

HOST_DEVICE constexpr u32 size_of(Type type) {
  if (type >= Type::float32) return type == Type::float32 ? 4 : 8;
  return type == Type::boolean ? 1 : 1U << ((static_cast<u32>(type) - 1) / 2);
}

HOST_DEVICE constexpr bool is_float(Type type) { return type >= Type::float32; }

HOST_DEVICE constexpr bool is_signed_integer(Type type) {
  return type == Type::int8 || type == Type::int16 || type == Type::int32 || type == Type::int64;
}

/// NumPy's letter for the type: b, i, u or f.
[[nodiscard]] char kind_of(Type type);

/// Whether NumPy calls the cast safe.
[[nodiscard]] bool casts_safely(Type from, Type to);

/// One element, in the low bytes of a word.
using Scalar = u64;

/// Nothing if the number does not fit. Floats are rounded.
[[nodiscard]] std::optional<Scalar> to_scalar(const Number& number, Type type);
[[nodiscard]] Number to_number(Scalar scalar, Type type);
[[nodiscard]] std::string to_text(const Number& number);

/// The low bytes of `from`, or all of them and then zeros.
template <class To, class From>
HOST_DEVICE To reinterpret_bytes(const From& from) {
  To to{};
  memcpy(static_cast<void*>(&to), &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

[[nodiscard]] inline const void* element_at(const View& view, u64 index) {
  return static_cast<const char*>(view.data) + index * size_of(view.type);
}

}  // namespace surewarp::scan
