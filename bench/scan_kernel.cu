// Times the scan of an array on the card, beside CUB's and a copy, and prints a table's rows.

#include <cstdio>
#include <cub/device/device_scan.cuh>

#include "bench/event_timer.cuh"
#include "device/cuda/executor.cuh"
#include "scan/gpu.hpp"

namespace surewarp::bench {

/// Small whole numbers, which every order of addition sums exactly in double precision.
template <class T>
void fill(const cuda::CudaExecutor& executor, T* values, u64 count) {
  executor.for_each("fill", count, [=] HOST_DEVICE(u64 i) {
    values[i] = static_cast<T>(static_cast<int>(scramble(i) % 255) - 127);
  });
}

template <class T>
u64 count_wrong_steps(const cuda::CudaExecutor& executor, const T* input, const T* output,
                      u64 count) {
  const auto is_wrong = [=] HOST_DEVICE(u64 i) -> u32 {
    return output[i] != (i > 0 ? output[i - 1] : 0) + input[i];
  };
  return executor.collect("check", count, 0, is_wrong, [] HOST_DEVICE(u64, u64) {});
}

template <class T>
void measure(cuda::Gpu& gpu, u8* memory, const char* type, u64 count, u64 offset = 0) {
  constexpr int kRuns = 15;
  const cuda::CudaExecutor executor(gpu);
  T* input = reinterpret_cast<T*>(memory) + offset;
  T* output = input + round_up(count + offset, kKiB);
  fill(executor, input, count);
  const double copy = median_milliseconds(kRuns, [&] {
    cuda::runtime::check(cudaMemcpyAsync(output - offset, input - offset, count * sizeof(T),
                                         cudaMemcpyDeviceToDevice),
                         "copy");
  });

  std::size_t bytes = 0;
  const auto run_cub = [&](void* scratch) {
    cuda::runtime::check(cub::DeviceScan::InclusiveSum(scratch, bytes, input, output, count),
                         "run CUB");
  };
  run_cub(nullptr);
  void* scratch = gpu.scratch(bytes);
  const double peer = median_milliseconds(kRuns, [&] { run_cub(scratch); });

  gpu.zero(output, count * sizeof(T));
  const scan::GpuScan<T, scan::Sum<T>> scan(gpu, count);
  const double ours = median_milliseconds(kRuns, [&] {
    scan.start({.input = input, .output = output, .count = count, .find_overflow = true});
  });
  if (count_wrong_steps(executor, input, output, count) > 0) throw std::runtime_error("wrong sums");
  std::printf("%lu%s\t%s\t%.4f\t%.4f\t%.4f\t%.2f\t%.2f\n", count, offset > 0 ? ", unaligned" : "",
              type, ours, peer, copy, copy / ours, copy / peer);
}

}  // namespace surewarp::bench

int main() {
  using namespace surewarp;
  surewarp::cuda::Gpu gpu(0, 0);
  // Once for all: the driver wipes freed memory in the background, which slows what runs next.
  const auto memory = gpu.allocate<u8>(33 * kGiB);
  for (const u64 count : {u64{1'000'000}, u64{35'000'000}, u64{1} << 30}) {
    bench::measure<i32>(gpu, memory.data(), "i32", count);
    bench::measure<i64>(gpu, memory.data(), "i64", count);
    bench::measure<float>(gpu, memory.data(), "f32", count);
    bench::measure<double>(gpu, memory.data(), "f64", count);
  }
  bench::measure<i32>(gpu, memory.data(), "i32", u64{1} << 30, 1);
  bench::measure<i32>(gpu, memory.data(), "i32", (u64{1} << 32) + 1);
}
