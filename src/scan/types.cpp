#include "scan/types.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace surewarp::scan {
namespace {

constexpr std::array<std::string_view, 11> kTypeNames{"bool",   "int8",    "uint8",  "int16",
                                                      "uint16", "int32",   "uint32", "int64",
                                                      "uint64", "float32", "float64"};

constexpr std::array<std::string_view, 7> kOperatorNames{"sum", "product", "min", "max",
                                                         "and", "or",      "xor"};

template <class T, class Given>
std::optional<T> convert(Given value) {
  if constexpr (std::is_floating_point_v<T>) {
    const auto rounded = static_cast<T>(value);
    if (std::isinf(rounded) && !std::isinf(value)) return std::nullopt;
    return rounded;
  } else if constexpr (std::is_floating_point_v<Given>) {
    // A larger one may have been rounded on its way here.
    if (value != std::trunc(value) || std::abs(value) >= 0x1p53) return std::nullopt;
    return convert<T>(static_cast<i64>(value));
  } else {
    if (!std::in_range<T>(value)) return std::nullopt;
    return static_cast<T>(value);
  }
}

}  // namespace

std::string_view name_of(Type type) { return kTypeNames.at(static_cast<u64>(type)); }

char kind_of(Type type) { return name_of(type).front(); }

Type parse_type(std::string_view name) {
  const std::string lower = to_lower(name);
  for (u32 i = 0; i < kTypeNames.size(); ++i) {
    if (lower == kTypeNames[i]) return static_cast<Type>(i);
  }
  throw input_error(
      "{} is not one of: bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, "
      "float64",
      quote(name));
}

Operator parse_operator(std::string_view name) {
  for (u32 i = 0; i < kOperatorNames.size(); ++i) {
    if (to_lower(name) == kOperatorNames[i]) return static_cast<Operator>(i);
  }
  throw input_error("{} is not one of: sum, product, min, max, and, or, xor", quote(name));
}

Type default_output_type(Type input, Operator op) {
  if (is_float(input) || (op != Operator::sum && op != Operator::product)) return input;
  return kind_of(input) == 'u' ? Type::uint64 : Type::int64;
}

bool casts_safely(Type from, Type to) {
  if (from == to || from == Type::boolean || to == Type::float64) return true;
  if (is_float(from) || (is_signed_integer(from) && kind_of(to) == 'u')) return false;
  return size_of(from) < size_of(to);
}

std::optional<Scalar> to_scalar(const Number& number, Type type) {
  return with_type(type, [&](auto stored) -> std::optional<Scalar> {
    using T = decltype(number_of(stored));
    const auto value = std::visit([](auto given) { return convert<T>(given); }, number);
    if (!value || (type == Type::boolean && *value > 1)) return std::nullopt;
    return reinterpret_bytes<Scalar>(*value);
  });
}

Number to_number(Scalar scalar, Type type) {
  return with_type(type, [&](auto stored) -> Number {
    const auto value = number_of(reinterpret_bytes<decltype(stored)>(scalar));
    using Integer = std::conditional_t<std::is_signed_v<decltype(value)>, i64, u64>;
    return std::conditional_t<std::is_floating_point_v<decltype(value)>, double, Integer>{value};
  });
}

std::string to_text(const Number& number) {
  return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

}  // namespace surewarp::scan
