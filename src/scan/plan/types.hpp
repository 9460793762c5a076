#pragma once

#include <array>
#include <bit>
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

struct TypeTraits {
  Type type;
  std::string_view name;
  char kind;  ///< NumPy's letter: b, i, u or f
  u32 bytes;
};

/// A new type needs a row here and a case in each switch that the compiler then points out.
inline constexpr auto kTypes = std::to_array<TypeTraits>({
    {Type::boolean, "bool", 'b', 1},
    {Type::int8, "int8", 'i', 1},
    {Type::uint8, "uint8", 'u', 1},
    {Type::int16, "int16", 'i', 2},
    {Type::uint16, "uint16", 'u', 2},
    {Type::int32, "int32", 'i', 4},
    {Type::uint32, "uint32", 'u', 4},
    {Type::int64, "int64", 'i', 8},
    {Type::uint64, "uint64", 'u', 8},
    {Type::float32, "float32", 'f', 4},
    {Type::float64, "float64", 'f', 8},
});

/// Refuses a value that is none of the declared types, which all else here takes on trust.
const TypeTraits& traits_of(Type type);

/// A column of the table, two bits a type, since a kernel cannot read the table. A 64-bit word
/// would make some kernels spill registers.
template <class Column>
constexpr u32 pack_column(Column column) {
  u32 word = 0;
  for (const TypeTraits& row : kTypes) word |= column(row) << 2 * static_cast<u32>(row.type);
  return word;
}

inline constexpr u32 kLog2Sizes =
    pack_column([](TypeTraits row) { return std::countr_zero(row.bytes); });
inline constexpr u32 kFloats = pack_column([](TypeTraits row) { return row.kind == 'f' ? 1 : 0; });

HOST_DEVICE constexpr u32 size_of(Type type) {
  return 1U << (kLog2Sizes >> 2 * static_cast<u32>(type) & 3);
}

HOST_DEVICE constexpr bool is_float(Type type) {
  return (kFloats >> 2 * static_cast<u32>(type) & 1) != 0;
}

[[nodiscard]] inline char kind_of(Type type) { return traits_of(type).kind; }

/// A `bool` in memory that we did not write, which may hold any byte.
struct StoredBool {
  u8 byte;
};

template <class T>
HOST_DEVICE auto number_of(T stored) {
  if constexpr (std::is_same_v<T, StoredBool>) {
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
      return visit(StoredBool{});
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
    case Type::float64:
      break;
  }  // NOLINTEND(bugprone-branch-clone)
  return visit(double{});
}

/// Calls `visit` with an unsigned integer of that size.
template <class Visit>
SUREWARP_IN_KERNEL auto with_word(u32 bytes, Visit visit) {
  if (bytes == 1) return visit(u8{});
  if (bytes == 2) return visit(std::uint16_t{});
  return bytes == 4 ? visit(u32{}) : visit(u64{});
}

/// Whether NumPy calls the cast safe.
[[nodiscard]] bool casts_safely(Type from, Type to);

/// One element, in the low bytes of a word.
using Scalar = u64;

/// Nothing if the number does not fit. Floats are rounded.
[[nodiscard]] std::optional<Scalar> to_scalar(const Number& number, Type type);
[[nodiscard]] Number to_number(Scalar scalar, Type type);
[[nodiscard]] Number number_at(const View& view, u64 index);
[[nodiscard]] std::string to_text(const Number& number);

template <class T>
HOST_DEVICE bool is_nan(T value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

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
