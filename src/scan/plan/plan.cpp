#include <limits>

#include "core/errors.hpp"
#include "scan/plan/operators.hpp"
#include "scan/plan/piece.hpp"

namespace surewarp::scan {
namespace {

/// The value that the operator ignores.
Scalar identity(Operator op, Type type) {
  return with_type(type, [&](auto stored) {
    using T = decltype(number_of(stored));
    T value = 0;
    if (op == Operator::product) value = 1;
    if (op == Operator::min) value = Min<T>::kIdentity;
    if (op == Operator::max) value = Max<T>::kIdentity;
    if (op == Operator::bit_and) value = static_cast<T>(type == Type::boolean ? 1 : -1);
    return reinterpret_bytes<Scalar>(value);
  });
}

/// As in NumPy, a sum of truth values is their "or".
Operator on_truth_values(Operator op) {
  if (op == Operator::sum || op == Operator::max) return Operator::bit_or;
  return op == Operator::product || op == Operator::min ? Operator::bit_and : op;
}

}  // namespace

Plan make_plan(Type input, Type output, const Options& options) {
  if (static_cast<u32>(options.op) > static_cast<u32>(Operator::bit_xor) ||
      std::max(static_cast<u32>(input), static_cast<u32>(output)) >
          static_cast<u32>(Type::float64)) {
    throw input_error("the operator or an element type is none of those declared");
  }
  if (!casts_safely(input, output)) {
    throw input_error("{} input does not fit {} output; choose a wider output type", name_of(input),
                      name_of(output));
  }
  if (is_float(output) && options.op >= Operator::bit_and) {
    throw input_error("and, or and xor take integers or bool, not {}", name_of(output));
  }
  Plan plan{.input_type = input,
            .output_type = output,
            .op = output == Type::boolean ? on_truth_values(options.op) : options.op,
            .exclusive = options.exclusive,
            .has_initial = options.initial.has_value()};
  plan.find_overflow = !options.wrap && !is_float(output) && plan.op <= Operator::product;
  plan.seed = plan.first_output = identity(plan.op, output);
  if (options.initial) {
    Number initial = *options.initial;
    if (auto* real = std::get_if<double>(&initial)) *real = OperatorBase<double>::output(*real);
    const auto scalar = to_scalar(initial, output);
    if (!scalar) {
      throw input_error("the initial value {} does not fit the output's type, {}", to_text(initial),
                        name_of(output));
    }
    plan.seed = plan.first_output = *scalar;
  } else if (is_float(output) && plan.op == Operator::sum) {
    plan.seed = *to_scalar(Sum<double>::kIdentity, output);
  }
  return plan;
}

Scalar total_as_output(const Plan& plan, const Carry& total) {
  return with_operator(plan, [&]<class Op>(Op op) {
    return Conversion<typename Op::Value>(plan).to_scalar(
        op.output(reinterpret_bytes<typename Op::Accumulator>(total)));
  });
}

OverflowError overflow_error(const Plan& plan, u64 index) {
  return {index,
          fmt::format("the {} overflows {} at index {}; choose {} output type, or pass --wrap to "
                      "let it wrap around",
                      plan.op == Operator::sum ? "sum" : "product", name_of(plan.output_type),
                      index, size_of(plan.output_type) < 8 ? "a wider" : "float64 as the")};
}

}  // namespace surewarp::scan
