#include "scan/plan/types.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/errors.hpp"
#include "core/words.hpp"

namespace surewarp::scan {
namespace {

template <class T, class Given>
std::optional<T> convert(Given value) {
  if constexpr (!std::is_integral_v<T>) {
    using Exact = std::conditional_t<kIsHalf<T>, double, Given>;
    const auto rounded = static_cast<T>(static_cast<Exact>(value));
    if (std::isinf(number_of(rounded)) && !std::isinf(value)) return std::nullopt;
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

const TypeTraits& traits_of(Type type) {
  const auto* row = std::ranges::find(kTypes, type, &TypeTraits::type);
  if (row == kTypes.end()) throw input_error("an element type is none of those declared");
  return *row;
}

std::string_view name_of(Type type) { return traits_of(type).name; }

Type parse_type(std::string_view name) {
  std::array<std::string_view, kTypes.size()> names;
  std::ranges::transform(kTypes, names.begin(), &TypeTraits::name);
  return kTypes[find_choice(name, names)].type;
}

Operator parse_operator(std::string_view name) {
  using enum Operator;
  return parse_choice<Operator>(name, {{"sum", sum},
                                       {"product", product},
                                       {"min", min},
                                       {"max", max},
                                       {"and", bit_and},
                                       {"or", bit_or},
                                       {"xor", bit_xor},
                                       {"logsumexp", logsumexp}});
}

Type default_output_type(Type input, Operator op) {
  if (is_float(traits_of(input).type)) return input;
  if (op == Operator::logsumexp) return Type::float64;
  if (op != Operator::sum && op != Operator::product) return input;
  return kind_of(input) == 'u' ? Type::uint64 : Type::int64;
}

bool casts_safely(Type from, Type to) {
  const char from_kind = kind_of(from);
  const char to_kind = kind_of(to);
  if (from == to || from_kind == 'b' || to == Type::complex128) return true;
  if (from_kind == 'c') return false;
  if (to_kind == 'c') return casts_safely(from, Type::float32);
  const bool holds_kind = from_kind == to_kind || from_kind == 'u' || to_kind == 'f';
  return to == Type::float64 || (holds_kind && size_of(from) < size_of(to));
}

std::optional<Scalar> to_scalar(const Number& number, Type type, double imaginary) {
  if (imaginary != 0 && !is_complex(type)) return std::nullopt;
  return with_type(type, [&]<class Stored>(Stored stored) -> std::optional<Scalar> {
    using T = std::conditional_t<kIsHalf<Stored>, Stored, decltype(number_of(stored))>;
    const auto value = std::visit([](auto given) { return convert<T>(given); }, number);
    if (!value || (type == Type::boolean && number_of(*value) > 1)) return std::nullopt;
    if constexpr (kIsComplex<Stored>) {
      const auto other = convert<T>(imaginary);
      if (!other) return std::nullopt;
      return reinterpret_bytes<Scalar>(Stored{*value, *other});
    }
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

Number number_at(const View& view, u64 index) {
  return to_number(load_scalar(element_at(view, index), view.type), view.type);
}

void set_total(Result& result, Scalar total, Type type) {
  result.total = to_number(total, type);
  result.total_imaginary = with_type(type, [&](auto stored) {
    return imaginary_part_of(reinterpret_bytes<decltype(stored)>(total));
  });
}

std::string to_text(const Number& number) {
  return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

}  // namespace surewarp::scan
