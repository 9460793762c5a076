#pragma once

#include "scan/plan/operators.hpp"

namespace surewarp::scan {

/// Calls `visit(element, operator)`, if the plan is one of the common ones that columns.cuh is
/// compiled for. Returns whether it is.
template <class Visit>
bool with_column_operator(const Plan& plan, Visit visit) {
  using detail::IntegerSum;
  const Type from = plan.input_type;
  const Type to = plan.output_type;
  const auto attempt = [&](bool is_chosen, auto element, auto op) {
    if (is_chosen) visit(element, op);
    return is_chosen;
  };
  const auto keeps = [&](Type type) { return from == type && to == type; };
  if (plan.recurs) {
    return attempt(keeps(Type::float32), float{}, LinearRecurrence<float>{}) ||
           attempt(keeps(Type::bfloat16), BFloat16{}, LinearRecurrence<float>{});
  }
  if (plan.op == Operator::logsumexp)
    return attempt(keeps(Type::float32), float{}, LogSumExp<float>{});
  if (plan.op != Operator::sum) return false;
  const bool is_signed = is_signed_integer(to);
  return attempt(keeps(Type::float16), Float16{}, SplitSum<Float16, float>{}) ||
         attempt(keeps(Type::bfloat16), BFloat16{}, SplitSum<BFloat16, float>{}) ||
         attempt(keeps(Type::float32), float{}, WideSum{}) ||
         attempt(keeps(Type::float64), double{}, SplitSum<double>{}) ||
         attempt(keeps(Type::complex64), Complex<float>{}, ComplexSum<WideSum>{}) ||
         attempt(keeps(Type::int32) || keeps(Type::uint32), u32{},
                 IntegerSum<u32>{{}, is_signed}) ||
         attempt(keeps(Type::int64) || keeps(Type::uint64), u64{},
                 IntegerSum<u64>{{}, is_signed}) ||
         attempt(from == Type::int32 && to == Type::int64, i32{}, IntegerSum<u64>{{}, true}) ||
         attempt(from == Type::boolean && to == Type::int64, StoredBool{},
                 IntegerSum<u64>{{}, true});
}

}  // namespace surewarp::scan
