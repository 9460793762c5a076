#pragma once

#include <cmath>
#include <type_traits>

#include "scan/plan/plan.hpp"

// Between a plan's elements in memory and its values, on any device. Integer values are their bits.
namespace surewarp::scan {

/// Casts clear `fits` if they change a number by more than rounding.
struct Casts {
  u32 unused_bits;
  bool values_are_signed;
  bool checks;
  bool to_bool;
  u64 lowest;  ///< of a narrower integer output

  HOST_DEVICE explicit Casts(const Plan& plan)
      : unused_bits(plan.unused_bits()),
        values_are_signed(is_signed_integer(plan.value_type)),
        checks(plan.narrows && !plan.wraps),
        to_bool(plan.output_type == Type::boolean),
        lowest(is_signed_integer(plan.output_type) ? ~u64{0} << (8 * size_of(plan.output_type) - 1)
                                                   : 0) {}

  template <class Value, class Element>
  HOST_DEVICE Value to_value(Element element, [[maybe_unused]] bool& fits) const {
    const auto number = number_of(element);
    using From = decltype(number_of(element));
    if constexpr (kIsComplex<Value>) {
      return {static_cast<double>(number), imaginary_part_of(element)};
    } else if constexpr (std::is_floating_point_v<Value>) {
      return static_cast<Value>(number);
    } else if constexpr (std::is_floating_point_v<From>) {
      fits = number == trunc(number) && number >= (values_are_signed ? From(-0x1p63) : 0) &&
             number < (values_are_signed ? From(0x1p63) : From(0x1p64));
      if (!fits) return 0;
      return number < 0 ? static_cast<u64>(static_cast<i64>(number)) : static_cast<u64>(number);
    } else {
      const auto value = static_cast<Value>(number);  // NOLINT(bugprone-signed-char-misuse)
      if constexpr (sizeof(Value) == 8 && (std::is_signed_v<From> || sizeof(From) == 8)) {
        fits = !checks || values_are_signed == std::is_signed_v<From> || value >> 63 == 0;
      }
      return sizeof(Value) == 2 ? value << unused_bits : value;
    }
  }

  template <class Output, class Value>
  HOST_DEVICE Output to_output(Value value, [[maybe_unused]] bool& fits) const {
    if constexpr (kIsComplex<Value>) {
      bool real_fits = true;
      const Output output{to_output<float>(value.real, real_fits),
                          to_output<float>(value.imaginary, fits)};
      fits = fits && real_fits;
      return output;
    } else if constexpr (std::is_floating_point_v<Value>) {
      const auto output = static_cast<Output>(value);
      fits = !checks || fabsf(number_of(output)) != INFINITY || fabs(value) == INFINITY;
      if constexpr (std::is_same_v<Output, float>) return with_one_nan(output);
      return output;
    } else if constexpr (sizeof(Value) == 2) {
      return value >> 8;
    } else {
      fits = !checks || value - lowest <= (to_bool ? 1 : Output(~Output{0}));
      return to_bool ? value != 0 : static_cast<Output>(value);
    }
  }
};

/// Whether some plan casts so; no code is made for the other pairs.
template <class Element, class Value>
HOST_DEVICE constexpr bool is_input_cast() {
  constexpr bool kIsInteger = std::is_integral_v<decltype(number_of(Element{}))>;
  if (kIsComplex<Value>) return !std::is_same_v<Element, Value>;
  if (kIsComplex<Element>) return false;
  if (sizeof(Value) == 8) return !std::is_same_v<Element, double> || std::is_integral_v<Value>;
  return sizeof(Element) < sizeof(Value) && (kIsInteger || std::is_floating_point_v<Value>);
}

/// Calls `visit` with the type of the values, if a plan may cast to or from it. A `kRun` other than
/// 0 must be the plan's run size, and leaves out the code for the others.
template <u32 kRun, class Visit>
SUREWARP_IN_KERNEL void with_cast_values(const Plan& plan, Visit visit) {
  const auto attempt = [&]<class Value>(Value value, bool is_chosen) {
    constexpr bool kOfRecurrence = std::is_same_v<Value, float> && kRun == kRunSize<double>;
    if constexpr (kRun == 0 || kRun == kRunSize<Value> || kOfRecurrence) {
      if (is_chosen) visit(value);
    }
  };
  const u32 integer_bytes = is_float(plan.value_type) ? 0 : size_of(plan.value_type);
  attempt(u16{}, integer_bytes == 2);
  attempt(u32{}, integer_bytes == 4);
  attempt(u64{}, integer_bytes == 8);
  attempt(float{}, plan.value_type == Type::float32);
  attempt(double{}, plan.value_type == Type::float64);
  attempt(Complex<double>{}, plan.value_type == Type::complex128);
}

/// If elements of the type need a cast, calls `visit(element, value)` with one of each type.
template <u32 kRun = 0, class Visit>
SUREWARP_IN_KERNEL void with_input_cast(const Plan& plan, Type type, Visit visit) {
  if (type == plan.value_type) return;
  with_cast_values<kRun>(plan, [&]<class Value>(Value value) {
    with_type(type, [&]<class Element>(Element element) {
      if constexpr (is_input_cast<Element, Value>()) visit(element, value);
    });
  });
}

template <class Value, class Visit>
SUREWARP_IN_KERNEL void with_narrower_bits(Value value, u32 bytes, const Visit& visit) {
  if (bytes == 1) visit(value, u8{});
  if constexpr (sizeof(Value) == 8) {
    if (bytes == 2) visit(value, u16{});
    if (bytes == 4) visit(value, u32{});
  }
}

/// If the results need a cast, calls `visit(value, output)` with one of each type.
template <u32 kRun = 0, class Visit>
SUREWARP_IN_KERNEL void with_output_cast(const Plan& plan, Visit visit) {
  const Type type = plan.output_type;
  if (type == plan.value_type) return;
  with_cast_values<kRun>(plan, [&]<class Value>(Value value) {
    if constexpr (kIsComplex<Value>) {
      visit(value, Complex<float>{});
    } else if constexpr (std::is_floating_point_v<Value>) {
      if (type == Type::float16) visit(value, Float16{});
      if (type == Type::bfloat16) visit(value, BFloat16{});
      if constexpr (sizeof(Value) == 8) {
        if (type == Type::float32) visit(value, float{});
      }
    } else if constexpr (sizeof(Value) != 4) {
      with_narrower_bits(value, size_of(type), visit);
    }
  });
}

/// An element of the output's type, such as an initial one, as a value.
template <u32 kRun = 0>
SUREWARP_IN_KERNEL Scalar output_as_value(const Plan& plan, Scalar output) {
  with_input_cast<kRun>(plan, plan.output_type, [&]<class Element, class Value>(Element, Value) {
    if constexpr (std::is_integral_v<decltype(number_of(Element{}))> == std::is_integral_v<Value>) {
      bool fits = true;
      output = reinterpret_bytes<Scalar>(
          Casts(plan).to_value<Value>(reinterpret_bytes<Element>(output), fits));
    }
  });
  return output;
}

SUREWARP_IN_KERNEL inline Scalar value_as_output(const Plan& plan, Scalar value, bool& fits) {
  with_output_cast(plan, [&]<class Value, class Output>(Value, Output) {
    value = reinterpret_bytes<Scalar>(
        Casts(plan).to_output<Output>(reinterpret_bytes<Value>(value), fits));
  });
  return value;
}

/// What an exclusive scan starts with.
[[nodiscard]] SUREWARP_IN_KERNEL inline Scalar first_output_of(const Plan& plan) {
  bool fits = true;
  return value_as_output(plan, plan.first_output, fits);
}

}  // namespace surewarp::scan
