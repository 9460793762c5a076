#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <vector>

#include "device/cuda/runtime.hpp"

namespace surewarp::bench {

/// The median time on the device of `runs` calls of `work`, after one call to warm up.
template <class Work>
double median_milliseconds(int runs, Work work) {
  using cuda::runtime::check;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start), "create an event");
  check(cudaEventCreate(&stop), "create an event");
  work();
  std::vector<float> times(runs);
  for (float& time : times) {
    check(cudaEventRecord(start), "record an event");
    work();
    check(cudaEventRecord(stop), "record an event");
    check(cudaEventSynchronize(stop), "run the kernels");
    check(cudaEventElapsedTime(&time, start, stop), "read the events");
  }
  check(cudaEventDestroy(start), "destroy an event");
  check(cudaEventDestroy(stop), "destroy an event");
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace surewarp::bench
