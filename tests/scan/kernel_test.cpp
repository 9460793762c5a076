// What the public API does not reach: scans of memory that already lies on a device.

#include <numeric>

#include "device/cpu_executor.hpp"
#include "scan/gpu.hpp"
#include "scan/in_place.hpp"
#include "support/support.hpp"

namespace surewarp::scan {
namespace {

class ScanKernel : public test::OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (route().api == Api::cpu && !IsSkipped()) GTEST_SKIP() << "the CPU has no kernel";
  }
};

TEST_P(ScanKernel, TakesUnalignedPointersAndStaysWithinThem) {
  constexpr u64 kCount = 2 * kTileSize<i32> + 1500;
  constexpr i32 kGuard = -7;
  cuda::Gpu gpu(route().device, 0);
  const auto input = gpu.allocate<i32>(kCount + 4);
  const auto output = gpu.allocate<i32>(kCount + 4);
  const GpuScan<i32, Sum<i32>> scan(gpu, kCount);  // one state serves launch after launch
  for (const auto& [from, to] : {std::pair{0, 1}, {1, 0}, {3, 2}}) {
    std::vector<i32> values(kCount + 4, kGuard);
    gpu.copy(output.data(), values.data(), 4 * values.size());
    std::vector<i32> expected = values;
    std::iota(values.begin(), values.end(), from);
    std::partial_sum(&values[from], &values[from + kCount], &expected[to]);
    gpu.copy(input.data(), values.data(), 4 * values.size());
    const auto outcome =
        scan.run({.input = input.data() + from, .output = output.data() + to, .count = kCount});
    gpu.copy(values.data(), output.data(), 4 * values.size());
    EXPECT_EQ(values, expected);
    EXPECT_EQ(outcome.total, expected[to + kCount - 1]);
  }
}

TEST_P(ScanKernel, ForgetsAnOverflowOnceItIsReported) {
  cuda::Gpu gpu(route().device, 0);
  const auto values = gpu.allocate<i32>(2);
  const GpuScan<i32, Sum<i32>> scan(gpu, 2);
  for (const i32 value : {1 << 30, 1}) {
    gpu.copy(values.data(), std::array{value, value}.data(), 8);
    const auto outcome = scan.run(
        {.input = values.data(), .output = values.data(), .count = 2, .find_overflow = true});
    EXPECT_EQ(outcome.first_overflow, value == 1 ? kNoOverflow : 1);
  }
}

TEST_P(ScanKernel, OneLaunchGoesPastTwoToThe32) {
  if (!on_real_gpu()) GTEST_SKIP() << "too slow under the emulator";
  constexpr u64 kCount = (u64{1} << 32) + 1;
  cuda::Gpu gpu(route().device, 0);
  if (gpu.available_bytes() < 17 * kGiB) GTEST_SKIP() << "needs 17 GiB on the card";
  const auto values = gpu.allocate<i32>(kCount);
  gpu.zero(values.data(), 4 * kCount);
  gpu.copy(values.data(), std::array{1}.data(), 4);
  const GpuScan<i32, Sum<i32>> scan(gpu, kCount);
  const Piece<i32, Sum<i32>> piece{
      .input = values.data(), .output = values.data(), .count = kCount, .find_overflow = true};
  EXPECT_EQ(scan.run(piece).total, 1);  // all are now 1
  EXPECT_EQ(scan.run(piece).first_overflow, (u64{1} << 31) - 1);
  std::array<i32, 3> last{};
  gpu.copy(last.data(), values.data() + kCount - last.size(), sizeof last);
  EXPECT_EQ(last, (std::array{-1, 0, 1}));
}

RUN_ON_DEVICES(ScanKernel, test::cuda_job_devices());

TEST(ScanInPlace, ServesOtherJobs) {
  std::vector<u32> values{3, 1, 4, 0xFFFFFFFF};
  EXPECT_EQ(exclusive_sum(CpuExecutor(2), values.data(), values.size()), 7);
  EXPECT_EQ(values, (std::vector<u32>{0, 3, 4, 8}));
  values = {3, 1, 0x80000000, 4};
  running_max(CpuExecutor(2), values.data(), values.size());
  EXPECT_EQ(values, (std::vector<u32>{3, 3, 0x80000000, 0x80000000}));
}

}  // namespace
}  // namespace surewarp::scan
