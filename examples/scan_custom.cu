// Solves the recurrence y[i] = a[i] y[i-1] + b[i] on the card. Its steps are maps x -> a x + b,
// and composing maps is associative, so it is a scan.

#include <iostream>
#include <surewarp/scan.cuh>

struct Step {
  double a;
  double b;
};

struct Compose {
  __device__ Step operator()(Step first, Step then) const {
    return {first.a * then.a, first.b * then.a + then.b};
  }
};

/// An input needs only `[]`, so it need not be stored.
struct HalveAndAddOne {
  __device__ Step operator[](std::uint64_t /*i*/) const { return {0.5, 1}; }
};

int main() try {
  constexpr std::uint64_t kRows = 1000;
  constexpr std::uint64_t kRowLength = 10;
  Step* steps = nullptr;
  if (cudaMallocManaged(&steps, kRows * kRowLength * sizeof(Step)) != cudaSuccess) {
    std::cerr << "no CUDA card\n";
    return 77;
  }
  surewarp::scan::start_custom_scan<Step>(HalveAndAddOne{}, steps, kRows * kRowLength, Compose{},
                                          {}, surewarp::scan::ByRows{kRowLength});
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;

  const double last = steps[kRows * kRowLength - 1].b;
  std::cout << "ten steps from 0 lead to " << last << '\n';
  cudaFree(steps);
  return last == 2 - 0x1p-9 ? 0 : 1;
} catch (const surewarp::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
