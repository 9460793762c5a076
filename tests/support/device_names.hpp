#pragma once

#include <string>
#include <vector>

namespace surewarp::test {

/// "cpu" and "cuda"; in a program linked with the emulator, its two cards instead.
[[nodiscard]] std::vector<std::string> cuda_job_devices();

/// "opencl_cpu" is PoCL, or Oclgrind when the tests named *Races* are run a second time.
[[nodiscard]] inline std::vector<std::string> portable_kernel_devices() {
  return {"opencl_cpu", "cuda", "opencl_gpu"};
}

[[nodiscard]] inline std::vector<std::string> portable_job_devices() {
  return {"cpu", "opencl_cpu", "cuda", "opencl_gpu"};
}

}  // namespace surewarp::test
