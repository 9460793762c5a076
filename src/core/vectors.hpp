#pragma once

#include "core/integers.hpp"

namespace surewarp {

template <class T, u64 kCount>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kCount * sizeof(T))));  // NOLINT(modernize-use-using)
};

#ifdef __x86_64__
template <class Loop>
[[gnu::flatten, gnu::target("avx2,bmi,bmi2")]] auto with_avx2(Loop loop) {
  return loop();
}
#endif

/// Compiles a loop a second time for AVX2 and BMI. Not GCC's target_clones, whose dispatchers a
/// shared library exports whatever their visibility.
template <class Loop>
auto in_widest_vectors(Loop loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return with_avx2(loop);
#endif
  return loop();
}

}  // namespace surewarp
