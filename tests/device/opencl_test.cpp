// What OpenCL allows a card's driver, played by PoCL with some of its functions replaced.

#include <gtest/gtest.h>

#include <cstdlib>

#include "device/opencl/api.hpp"
#include "device/select.hpp"
#include "support/support.hpp"

namespace surewarp {
namespace {

const cl_icd_dispatch* pocl = nullptr;
u64 bytes_left = 0;
int builds_to_fail = 0;

class OddDriver : public test::OnDevice {
 protected:
  void SetUp() override {
    ASSERT_NO_FATAL_FAILURE(OnDevice::SetUp());
    test::set_cache_folder(cache_.path());
    // NOLINTNEXTLINE(*-const-cast)
    table_ = &const_cast<opencl::DeviceHandle&>(opencl::device_at(route())).functions;
    pocl = std::exchange(*table_, &driver);
    driver = *pocl;
    driver.clGetDeviceInfo = [](cl_device_id device, cl_device_info what, std::size_t size,
                                void* answer, std::size_t* size_out) {
      const cl_int status = pocl->clGetDeviceInfo(device, what, size, answer, size_out);
      if (what == CL_DEVICE_TYPE) *static_cast<cl_device_type*>(answer) = CL_DEVICE_TYPE_GPU;
      return status;
    };
  }

  void TearDown() override {
    if (table_ != nullptr) *table_ = pocl;
  }

  [[nodiscard]] std::unique_ptr<compute::Device> open(u64 bytes) const {
    const Job job(run_options());
    DeviceChoice choice = select_device(job, KernelKind::portable, true);
    return open_compute_device(job, choice, [&](compute::Device&) { return bytes; });
  }

  [[nodiscard]] u32 run_kernel() const {
    const auto device = open(0);
    const compute::Buffer word = device->allocate(sizeof(u32));
    device->compile({"KERNEL(1, 1) answer(GLOBAL u32* word) { *word = 42; }"})
        ->launch("answer", {1, 1}, {word});
    u32 answer = 0;
    device->read(writable_bytes_of(std::span(&answer, 1)), word);
    return answer;
  }

  cl_icd_dispatch driver{};

 private:
  test::TemporaryFolder cache_;
  const cl_icd_dispatch** table_ = nullptr;
};

TEST_P(OddDriver, NeedGiveNoBinaryNorTakeOneBackNorBuildAtTheFirstTry) {
  driver.clGetProgramInfo = [](cl_program, cl_program_info what, std::size_t, void* answer,
                               std::size_t*) {
    if (what == CL_PROGRAM_BINARY_SIZES) *static_cast<std::size_t*>(answer) = 0;
    return CL_SUCCESS;
  };
  driver.clCreateProgramWithBinary = [](cl_context, cl_uint, const cl_device_id*,
                                        const std::size_t*, const u8**, cl_int*, cl_int* status) {
    *status = CL_INVALID_BINARY;
    return cl_program{};
  };
  driver.clBuildProgram = [](auto... arguments) -> cl_int {
    return builds_to_fail-- > 0 ? CL_BUILD_PROGRAM_FAILURE : pocl->clBuildProgram(arguments...);
  };
  builds_to_fail = 1;
  EXPECT_EQ(run_kernel(), 42);
  EXPECT_EQ(run_kernel(), 42);  // with the cache's entry
  builds_to_fail = 2;
  EXPECT_TRUE(test::fails_with(ErrorKind::internal, "could not compile",
                               [&] { std::ignore = run_kernel(); }));
}

TEST_P(OddDriver, ThatClaimsMemoryLateStillFailsWhenItIsAllocated) {
  driver.clEnqueueFillBuffer = [](cl_command_queue, cl_mem, const void*, std::size_t, std::size_t,
                                  std::size_t bytes, cl_uint, const cl_event*, cl_event*) {
    if (bytes > bytes_left) return CL_OUT_OF_RESOURCES;
    bytes_left -= bytes;
    return CL_SUCCESS;
  };
  bytes_left = 3 * kMiB;
  const auto device = open(2 * kMiB);
  EXPECT_THROW(std::ignore = device->allocate(2 * kMiB), OutOfDeviceMemory);
  EXPECT_TRUE(test::fails_with(ErrorKind::resource, "needs at least 2.0 MiB there, and other",
                               [&] { std::ignore = open(2 * kMiB); }));
}

RUN_ON_DEVICES(OddDriver, std::vector<std::string>{"opencl_cpu"});

}  // namespace
}  // namespace surewarp
