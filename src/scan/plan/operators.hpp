#pragma once

#include "scan/arithmetic/complex.hpp"
#include "scan/arithmetic/log_sum_exp.hpp"
#include "scan/plan/plan.hpp"

// The operators that a device has to compile, by the size of their runs.
namespace surewarp::scan {

using detail::SplitSum;
using detail::WideSum;

template <class Bits, class Visit>
[[gnu::always_inline]] SUREWARP_IN_KERNEL inline auto with_integer_operator(const Plan& plan,
                                                                            Visit visit) {
  constexpr Bits kOnes = ~Bits{0};
  constexpr Bits kNone = 0;
  const bool is_signed = is_signed_integer(plan.value_type);
  if (plan.op == Operator::sum) return visit(detail::IntegerSum<Bits>{{}, is_signed});
  if (plan.op == Operator::product) {
    return visit(IntegerProduct<Bits>{{}, is_signed, plan.unused_bits()});
  }
  if (plan.op == Operator::min || plan.op == Operator::max) {
    const Bits flip = (is_signed ? kOnes ^ kOnes >> 1 : 0) ^ (plan.op == Operator::min ? kOnes : 0);
    return visit(IntegerExtreme<Bits>{{{}, flip}});
  }
  return visit(Bitwise<Bits>{{{}, plan.op == Operator::bit_and ? kOnes : kNone},
                             plan.op == Operator::bit_xor ? kNone : kOnes});
}

template <class Sum, class Visit>
[[gnu::always_inline]] SUREWARP_IN_KERNEL inline auto with_float_operator(const Plan& plan,
                                                                          Visit visit) {
  using Real = typename Sum::Value;
  if (plan.op == Operator::sum) return visit(Sum{});
  if (plan.op == Operator::product) return visit(FloatProduct<Real>{});
  if (plan.op == Operator::logsumexp) return visit(LogSumExp<Real>{});
  const BitsOf<Real> is_min = plan.op == Operator::min ? 1 : 0;
  return visit(FloatExtreme<Real>{{}, is_min << (8 * sizeof(Real) - 1)});
}

/// Calls `visit` with the operator of a plan whose run size is `kRun`.
template <u32 kRun, class Visit>
[[gnu::always_inline]] SUREWARP_IN_KERNEL inline auto with_operator(const Plan& plan, Visit visit) {
  const Type type = plan.value_type;
  if constexpr (kRun == kRunSize<u16>) {
    if (type == Type::float16) return visit(SplitSum<Float16, float>{});
    if (type == Type::bfloat16) return visit(SplitSum<BFloat16, float>{});
    return with_integer_operator<u16>(plan, visit);
  } else if constexpr (kRun == kRunSize<u32>) {
    if (type == Type::float32) return with_float_operator<WideSum>(plan, visit);
    return with_integer_operator<u32>(plan, visit);
  } else if constexpr (kRun == kRunSize<u64>) {
    if (plan.recurs) return visit(LinearRecurrence<float>{});
    if (type == Type::complex64) return visit(ComplexSum<WideSum>{});
    if (type == Type::float64) return with_float_operator<SplitSum<double>>(plan, visit);
    return with_integer_operator<u64>(plan, visit);
  } else {
    if (plan.recurs) return visit(LinearRecurrence<double>{});
    if (plan.op == Operator::sum) return visit(ComplexSum<SplitSum<double>>{});
    return visit(ComplexProduct{});
  }
}

/// Calls `visit` with the plan's run size as a constant.
template <class Visit>
auto with_run_size(const Plan& plan, Visit visit) {
  const u32 size = plan.run_size();
  if (size == kRunSize<u16>) return visit(std::integral_constant<u32, kRunSize<u16>>());
  if (size == kRunSize<u32>) return visit(std::integral_constant<u32, kRunSize<u32>>());
  if (size == kRunSize<u64>) return visit(std::integral_constant<u32, kRunSize<u64>>());
  return visit(std::integral_constant<u32, kRunSize<Scalar>>());
}

template <class Value>
inline constexpr bool kIsAffine = false;
template <class Real>
inline constexpr bool kIsAffine<Affine<Real>> = true;

template <class Op>
SUREWARP_IN_KERNEL detail::Seed<Op> seed_of(const Op& op, Scalar seed, Scalar first_output) {
  using Value = typename Op::Value;
  auto value = reinterpret_bytes<Value>(seed);
  if constexpr (kIsAffine<Value>) value.a = 1;
  return {op.lift(value), reinterpret_bytes<Value>(first_output)};
}

}  // namespace surewarp::scan
