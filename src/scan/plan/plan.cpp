#include "core/errors.hpp"
#include "scan/plan/operators.hpp"
#include "scan/plan/piece.hpp"

namespace surewarp::scan {
namespace {

/// The value that the operator ignores.
Scalar identity(Operator op, Type type) {
  return with_type(type, [&](auto stored) -> Scalar {
    using T = decltype(number_of(stored));
    switch (op) {
      case Operator::sum:
      case Operator::bit_or:
      case Operator::bit_xor:
        return 0;
      case Operator::product:
        return reinterpret_bytes<Scalar>(T{1});
      case Operator::min:
        return reinterpret_bytes<Scalar>(Min<T>::kIdentity);
      case Operator::max:
        return reinterpret_bytes<Scalar>(Max<T>::kIdentity);
      case Operator::bit_and:
        return reinterpret_bytes<Scalar>(static_cast<T>(type == Type::boolean ? 1 : -1));
    }
    throw input_error("the operator is none of those declared");
  });
}

bool is_bitwise(Operator op) {
  return op == Operator::bit_and || op == Operator::bit_or || op == Operator::bit_xor;
}

/// As in NumPy, a sum of truth values is their "or".
Operator on_truth_values(Operator op) {
  if (op == Operator::sum || op == Operator::max) return Operator::bit_or;
  return op == Operator::product || op == Operator::min ? Operator::bit_and : op;
}

}  // namespace

Plan make_plan(Type input, Type output, const Options& options) {
  if (!casts_safely(input, output)) {
    throw input_error("{} input does not fit {} output; choose a wider output type", name_of(input),
                      name_of(output));
  }
  if (is_float(output) && is_bitwise(options.op)) {
    throw input_error("and, or and xor take integers or bool, not {}", name_of(output));
  }
  Plan plan{.input_type = input,
            .output_type = output,
            .op = output == Type::boolean ? on_truth_values(options.op) : options.op,
            .exclusive = options.exclusive,
            .has_initial = options.initial.has_value()};
  plan.find_overflow = !options.wrap && !is_float(output) &&
                       (plan.op == Operator::sum || plan.op == Operator::product);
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
