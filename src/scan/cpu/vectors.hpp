#pragma once

// Compiles a loop a second time for AVX2. Not GCC's target_clones, whose dispatchers a shared
// library exports whatever their visibility.
namespace surewarp::scan {

#ifdef __x86_64__
template <class Loop>
[[gnu::flatten, gnu::target("avx2")]] auto with_avx2(Loop loop) {
  return loop();
}
#endif

template <class Loop>
auto in_widest_vectors(Loop loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return with_avx2(loop);
#endif
  return loop();
}

}  // namespace surewarp::scan
