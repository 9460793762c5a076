#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/integers.hpp"
#include "device/host_device.hpp"
#include "scan/arithmetic/complex.hpp"
#include "scan/arithmetic/half.hpp"
#include "surewarp/scan.hpp"
#include "surewarp/scan/segments.hpp"

// Element types that are chosen at run time.
namespace surewarp::scan {

struct TypeTraits {
  Type type;
  std::string_view name;
  char kind;  ///< NumPy's letter: b, i, u, f or c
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
    {Type::float16, "float16", 'f', 2},
    {Type::bfloat16, "bfloat16", 'f', 2},
    {Type::complex64, "complex64", 'c', 8},
    {Type::complex128, "complex128", 'c', 16},
});

/// Refuses a value that is none of the declared types, which all else here takes on trust.
const TypeTraits& traits_of(Type type);

/// A column of the table, four bits a type, since a kernel cannot read the table.
template <class Column>
constexpr u64 pack_column(Column column) {
  u64 word = 0;
  for (const TypeTraits& row : kTypes) word |= u64(column(row)) << 4 * static_cast<u32>(row.type);
  return word;
}

inline constexpr u64 kLog2Sizes =
    pack_column([](TypeTraits row) { return std::countr_zero(row.bytes); });
inline constexpr u64 kKinds =
    pack_column([](TypeTraits row) { return std::string_view("ifc").find(row.kind) + 1; });

HOST_DEVICE constexpr u32 cell_of(u64 column, Type type) {
  return column >> 4 * static_cast<u32>(type) & 15;
}

HOST_DEVICE constexpr u32 size_of(Type type) { return 1U << cell_of(kLog2Sizes, type); }
HOST_DEVICE constexpr bool is_signed_integer(Type type) { return cell_of(kKinds, type) == 1; }
HOST_DEVICE constexpr bool is_complex(Type type) { return cell_of(kKinds, type) == 3; }

/// Real or complex.
HOST_DEVICE constexpr bool is_float(Type type) { return cell_of(kKinds, type) >= 2; }

/// What the host aligns, and what a file's byte order applies to.
constexpr u32 part_size_of(Type type) { return size_of(type) / (is_complex(type) ? 2 : 1); }

[[nodiscard]] inline char kind_of(Type type) { return traits_of(type).kind; }

/// A `bool` in memory that we did not write, which may hold any byte.
struct StoredBool {
  u8 byte;
};

template <class T>
inline constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;
template <class T>
inline constexpr bool kIsComplex =
    std::is_same_v<T, Complex<float>> || std::is_same_v<T, Complex<double>>;

/// As a type with arithmetic. Of a complex number it is the real part.
template <class T>
HOST_DEVICE auto number_of(T stored) {
  if constexpr (std::is_same_v<T, StoredBool>) {
    return static_cast<u8>(stored.byte != 0);
  } else if constexpr (kIsHalf<T>) {
    return static_cast<float>(stored);
  } else if constexpr (kIsComplex<T>) {
    return stored.real;
  } else {
    return stored;
  }
}

template <class T>
HOST_DEVICE double imaginary_part_of([[maybe_unused]] T stored) {
  if constexpr (kIsComplex<T>) {
    return stored.imaginary;
  } else {
    return 0;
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
    case Type::float16:
      return visit(Float16{});
    case Type::bfloat16:
      return visit(BFloat16{});
    case Type::complex64:
      return visit(Complex<float>{});
    case Type::complex128:
      return visit(Complex<double>{});
    case Type::float32:
      return visit(float{});
    case Type::float64:
      break;
  }  // NOLINTEND(bugprone-branch-clone)
  return visit(double{});
}

/// One element, in the low bytes.
struct Scalar {
  u64 low = 0;
  u64 high = 0;
};

/// Calls `visit` with an unsigned integer of that size, of at most 8 bytes.
template <class Visit>
SUREWARP_IN_KERNEL auto with_word(u32 bytes, Visit visit) {
  if (bytes == 1) return visit(u8{});
  if (bytes == 2) return visit(std::uint16_t{});
  return bytes == 4 ? visit(u32{}) : visit(u64{});
}

/// The same, with a `Scalar` for 16 bytes.
template <class Visit>
SUREWARP_IN_KERNEL auto with_bytes(u32 bytes, Visit visit) {
  return bytes == sizeof(Scalar) ? visit(Scalar{}) : with_word(bytes, visit);
}

SUREWARP_IN_KERNEL inline Scalar load_scalar(const void* element, Type type) {
  Scalar scalar;
  SUREWARP_UNROLL(1)
  for (u32 i = 0; i < size_of(type); ++i) {
    const u64 bits = u64{static_cast<const u8*>(element)[i]} << i % 8 * 8;
    scalar = {scalar.low | (i < 8 ? bits : 0), scalar.high | (i < 8 ? 0 : bits)};
  }
  return scalar;
}

/// Whether NumPy calls the cast safe.
[[nodiscard]] bool casts_safely(Type from, Type to);

/// Nothing if the number does not fit. Floats are rounded.
[[nodiscard]] std::optional<Scalar> to_scalar(const Number& number, Type type,
                                              double imaginary = 0);
[[nodiscard]] Number to_number(Scalar scalar, Type type);
[[nodiscard]] Number number_at(const View& view, u64 index);
[[nodiscard]] std::string to_text(const Number& number);

/// Gives the result both parts of its total.
void set_total(Result& result, Scalar total, Type type);

[[nodiscard]] inline const void* element_at(const View& view, u64 index) {
  return static_cast<const char*>(view.data) + index * size_of(view.type);
}

}  // namespace surewarp::scan
