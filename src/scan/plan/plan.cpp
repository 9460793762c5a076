#include "scan/plan/plan.hpp"

#include <cmath>
#include <limits>

#include "core/errors.hpp"
#include "scan/plan/casts.hpp"

namespace surewarp::scan {
namespace {

/// The number that the operator ignores.
Number identity(Operator op, Type type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const u32 bits = type == Type::boolean ? 1 : 8 * std::min(size_of(type), 8U);
  const bool is_signed = is_signed_integer(type);
  const u64 highest = ~u64{0} >> (64 - bits + (is_signed ? 1 : 0));
  switch (op) {
    case Operator::sum:
    case Operator::bit_or:
    case Operator::bit_xor:
      return u64{0};
    case Operator::product:
      return u64{1};
    case Operator::min:
      return is_float(type) ? Number(kInfinity) : highest;
    case Operator::max:
    case Operator::logsumexp:
      return is_float(type) ? Number(-kInfinity) : static_cast<i64>(is_signed ? ~highest : 0);
    case Operator::bit_and:
      return is_signed ? Number(i64{-1}) : highest;
  }
  throw input_error("the operator is none of those declared");
}

/// As in NumPy, a sum of truth values is their "or".
Operator on_truth_values(Operator op) {
  if (op == Operator::sum || op == Operator::max) return Operator::bit_or;
  return op == Operator::product || op == Operator::min ? Operator::bit_and : op;
}

void check_types(Type input, Type output, Operator op) {
  const bool is_bitwise =
      op == Operator::bit_and || op == Operator::bit_or || op == Operator::bit_xor;
  if (is_float(output) && is_bitwise) {
    throw input_error("and, or and xor take integers or bool, not {}", name_of(output));
  }
  if (is_complex(input) && !is_complex(output)) {
    throw input_error("{} would lose its imaginary part in {}", name_of(input), name_of(output));
  }
  if (is_complex(output) && op != Operator::sum && op != Operator::product) {
    throw input_error("{} takes only sum and product", name_of(output));
  }
  if (op == Operator::logsumexp && !is_float(output)) {
    throw input_error("logsumexp gives floats, not {}", name_of(output));
  }
}

/// Only the commonest scans of small types have operators of their own.
Type value_type_for(Type input, Type output, Operator op) {
  const bool is_own_sum = input == output && op == Operator::sum;
  if (is_complex(output)) return is_own_sum ? output : Type::complex128;
  if (is_float(output) && size_of(output) == 2) {
    return is_own_sum ? output : (input == output ? Type::float32 : Type::float64);
  }
  if (casts_safely(input, output)) {
    if (size_of(output) > 1) return output;
    return output == Type::int8 ? Type::int16 : Type::uint16;
  }
  if (is_float(output)) return Type::float64;
  const bool is_unsigned =
      output == Type::uint64 || (input == Type::uint64 && !is_signed_integer(output));
  return is_unsigned ? Type::uint64 : Type::int64;
}

}  // namespace

Plan make_plan(Type input, Type output, const Options& options) {
  const bool narrows = !casts_safely(input, output);
  const Operator op =
      output == Type::boolean && !narrows ? on_truth_values(options.op) : options.op;
  const Number ignored = identity(op, output);
  check_types(input, output, op);
  Plan plan{.input_type = input,
            .value_type = value_type_for(input, output, op),
            .output_type = output,
            .op = op,
            .exclusive = options.exclusive,
            .finds_overflow = !options.wrap && !is_float(output) &&
                              (op == Operator::sum || op == Operator::product),
            .narrows = narrows,
            .wraps = options.wrap && op != Operator::min && op != Operator::max};
  Number first = options.initial.value_or(ignored);
  if (auto* real = std::get_if<double>(&first)) *real = with_one_nan(*real);
  const auto scalar = to_scalar(first, output, with_one_nan(options.initial_imaginary));
  if (!scalar) {
    const double imaginary = options.initial_imaginary;
    throw input_error("the initial value {}{} does not fit the output's type, {}", to_text(first),
                      imaginary != 0 ? fmt::format("{:+}j", imaginary) : "", name_of(output));
  }
  plan.seed = plan.first_output = output_as_value(plan, *scalar);
  if (options.initial || options.initial_imaginary != 0) return plan;
  if (is_float(output) && op == Operator::sum) {
    plan.seed = *to_scalar(-0.0, plan.value_type, -0.0);
  } else if (narrows) {  // or a minimum could not see that all elements are too high
    plan.seed = *to_scalar(identity(op, plan.value_type), plan.value_type);
  }
  return plan;
}

Plan make_recurrence_plan(Type type) {
  if (kind_of(type) != 'f')
    throw input_error("a recurrence takes real floats, not {}", name_of(type));
  return {.input_type = type,
          .value_type = type == Type::float64 ? type : Type::float32,
          .output_type = type,
          .op = Operator::sum,
          .recurs = true};
}

bool may_overflow(Type input, Type output, const Options& options) {
  return make_plan(input, output, options).may_fail();
}

OverflowError error_for(const Plan& plan, Fault fault, const Place& place) {
  const std::string_view type = name_of(plan.output_type);
  if (fault.key == Fault::of_input(fault.step()).key) {
    return {
        place.index,
        fmt::format("the input's element at index {} does not fit {}; choose another output type",
                    place.text, type)};
  }
  const bool is_extreme = plan.op == Operator::min || plan.op == Operator::max;
  const char* what = plan.op == Operator::product ? "product" : "result";
  const bool is_widest = size_of(plan.output_type) == 8 && !is_float(plan.output_type);
  return {place.index, fmt::format("the {} overflows {} at index {}; choose {} output type{}",
                                   plan.op == Operator::sum ? "sum" : what, type, place.text,
                                   is_widest ? "float64 as the" : "a wider",
                                   is_extreme || is_float(plan.output_type)
                                       ? ""
                                       : ", or pass --wrap to let it wrap around")};
}

}  // namespace surewarp::scan
