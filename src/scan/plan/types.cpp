#include "scan/plan/types.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

#include "core/words.hpp"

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

Type parse_type(std::string_view name) { return static_cast<Type>(find_choice(name, kTypeNames)); }

Operator parse_operator(std::string_view name) {
  return static_cast<Operator>(find_choice(name, kOperatorNames));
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
