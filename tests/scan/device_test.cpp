// Scans of memory that already lies on a card.

#include <numeric>
#include <thread>

#include "core/os/file.hpp"
#include "device/cpu_executor.hpp"
#include "scan/gpu/workspace.hpp"
#include "scan/in_place.hpp"
#include "scan/values.hpp"

namespace surewarp::scan {
namespace {

using test::fails_with;

class DeviceScan : public OnCard {
 protected:
  template <class In, class Out>
  void expect_any_alignment(Operator op) {
    constexpr u64 kCount = kUnitSize<u32> + 1500;
    const auto values = random_values<In>(kCount + 4);
    const auto input = upload(values);
    for (const auto& [from, to] : {std::pair{0, 1}, {1, 0}, {3, 2}}) {
      std::vector<Out> expected(kCount + 4, 7);
      const auto output = upload(expected);
      const Options options{.op = op, .wrap = true, .run = {.device = "cpu"}};
      const Result on_cpu = scan_array({&values[from], kCount}, {&expected[to], kCount}, options);
      const Result result = scan_device_array({input.data() + from, kCount},
                                              {output.data() + to, kCount}, nullptr, options);
      EXPECT_TRUE(download(output) == expected);
      EXPECT_EQ(result.total, on_cpu.total);
    }
  }
};

TEST_P(DeviceScan, TakesUnalignedPointersAndStaysWithinThem) {
  expect_any_alignment<i32, i32>(Operator::sum);
  expect_any_alignment<float, float>(Operator::sum);
  expect_any_alignment<u64, u64>(Operator::bit_xor);
  expect_any_alignment<u8, std::int16_t>(Operator::sum);
  expect_any_alignment<u8, u8>(Operator::bit_xor);
}

TEST_P(DeviceScan, TakesSegmentsOfEveryKind) {
  constexpr u64 kCount = 3 * kUnitSize<float> + 99;  // whole rows of 3
  const auto values = random_values<float>(kCount);
  const auto input = upload(values);
  const auto expect_as_on_cpu = [&](const Segments& on_host, const Segments& on_card) {
    std::vector<float> expected(kCount);
    const auto output = upload(expected);
    scan_array(values, expected, {.verify = true, .run = {.device = "cpu"}}, on_host);
    scan_device_array(input.span(), output.span(), nullptr, {}, on_card);
    EXPECT_TRUE(bytes_of(download(output)) == bytes_of(expected));
  };
  const auto expect_marks = [&](Segments (*by)(View), const auto& marks) {
    expect_as_on_cpu(by(marks), by(upload(marks).span()));
  };
  const auto expect_unaligned_marks = [&](Segments (*by)(View), const auto& marks) {
    auto moved = marks;
    moved.insert(moved.begin(), marks.back());
    expect_as_on_cpu(by(marks), by(upload(moved).span().subspan(1)));
  };
  const Cuts cuts = Cuts::varied<float>(kCount);
  expect_marks(Segments::by_flags, cuts.flags);
  expect_marks(Segments::by_keys, cuts.keys);
  expect_marks(Segments::by_keys, std::vector<double>(cuts.keys.begin(), cuts.keys.end()));
  expect_unaligned_marks(Segments::by_flags, cuts.flags);
  expect_unaligned_marks(Segments::by_keys, cuts.keys);
  expect_marks(Segments::by_offsets, cuts.offsets);
  expect_marks(Segments::by_offsets, std::vector<u32>(cuts.offsets.begin(), cuts.offsets.end()));
  for (const u64 length : {u64{1}, u64{3}, kCount / 3}) {
    expect_as_on_cpu(Segments::by_rows(length), Segments::by_rows(length));
  }
}

TEST_P(DeviceScan, ForgetsAFaultOnceItIsReported) {
  const auto scan = [&](i32 value, const Segments& segments = {}) {
    const auto values = upload(std::vector{value, value});
    return scan_device_array(values.span(), values.span(), nullptr, {}, segments);
  };
  EXPECT_TRUE(fails_with(ErrorKind::input, "at index 1", [&] { scan(1 << 30); }));
  EXPECT_EQ(scan(1).total, Number(i64{2}));
  for (const std::vector<i32>& offsets : {std::vector{1, 0}, {0, 3}, {-1}}) {
    EXPECT_TRUE(fails_with(ErrorKind::input, "never fall",
                           [&] { scan(1, Segments::by_offsets(upload(offsets).span())); }));
  }
  EXPECT_EQ(scan(1).total, Number(i64{2}));
}

TEST_P(DeviceScan, ChainsCallsThroughATotalOnTheCard) {
  const auto values = upload(std::vector<std::int8_t>{3, 1, 4, 1, 5, 120, 0});
  const auto total = upload(std::vector<std::int8_t>{-1, -1});
  const auto overflow = upload(std::vector<u64>{0});
  const auto start = [&](u64 first, u64 count, const void* initial) {
    const MutableView part(values.data() + first, count);
    start_device_scan(part, part, nullptr, {.exclusive = true, .initial = 10}, {},
                      {initial, total.data(), overflow.data()});
    return download(overflow)[0];
  };
  EXPECT_EQ(start(0, 0, nullptr), kNoOverflow);
  EXPECT_EQ(start(0, 2, total.data()), kNoOverflow);
  EXPECT_EQ(start(2, 3, total.data()), kNoOverflow);
  EXPECT_EQ(download(values), (std::vector<std::int8_t>{10, 13, 14, 18, 19, 120, 0}));
  EXPECT_EQ(download(total), (std::vector<std::int8_t>{24, -1}));
  EXPECT_EQ(start(5, 2, total.data()), 1);
  EXPECT_EQ(start(0, 1, nullptr), kNoOverflow);
}

TEST_P(DeviceScan, RefusesWhatItCannotDoRight) {
  std::vector<i32> on_host(4);
  const auto on_card = upload(on_host);
  const std::span card = on_card.span();
  const auto refused = [](const char* words, View input, MutableView output,
                          const Options& options = {.wrap = true}, const Segments& segments = {}) {
    return fails_with(ErrorKind::input, words,
                      [&] { start_device_scan(input, output, nullptr, options, segments); });
  };
  EXPECT_TRUE(refused("input is not to device memory", on_host, card));
  EXPECT_TRUE(refused("output is not to device memory", card, on_host));
  EXPECT_TRUE(
      refused("keys is not to device", card, card, {.wrap = true}, Segments::by_keys(on_host)));
  EXPECT_TRUE(refused("overlap in part", card.first(3), card.last(3)));
  EXPECT_TRUE(refused("first_overflow", card, card, {}));
  EXPECT_TRUE(refused("verified", card, card, {.wrap = true, .verify = true}));
  EXPECT_EQ(scan_device_array(card.first(0), card.first(0), nullptr, {.initial = 5}).total,
            Number(i64{5}));
}

TEST_P(DeviceScan, ThreadsMayShareAStream) {
  constexpr u64 kCount = 3 * kUnitSize<i64>;
  const auto ones = upload(std::vector<i64>(kCount, 1));
  const std::array outputs{gpu->allocate<i64>(kCount), gpu->allocate<i64>(kCount)};
  std::vector<std::jthread> threads;
  for (const i64 thread : {0, 1}) {
    threads.emplace_back([&, thread] {
      for (i64 initial = thread; initial < 10; initial += 2) {
        const Options options{.initial = initial};
        EXPECT_EQ(scan_device_array(ones.span(), outputs[thread].span(), nullptr, options).total,
                  Number(initial + i64{kCount}));
      }
    });
  }
}

TEST_P(DeviceScan, StateIsClearedLongBeforeItsLaunchNumberWraps) {
  const auto launch_number = [&](const Workspace& workspace) {
    u64 ticket = 0;
    gpu->copy(&ticket, workspace.state(), sizeof ticket);
    return ticket >> 32;
  };
  const auto values = upload(std::vector<float>(kUnitSize<float> + 1));
  for (int call = 0; call < 2; ++call) start_device_scan(values.span(), values.span(), nullptr);
  EXPECT_GT(launch_number({nullptr, 64}), 0);
  for (u32 call = 0; call < Workspace::kCallsBetweenClears; ++call) {
    const Workspace idle(nullptr, 64);
  }
  EXPECT_EQ(launch_number({nullptr, 64}), 0);
}

TEST_P(DeviceScan, OneLaunchGoesPastTwoToThe32) {
  if (!on_real_gpu()) GTEST_SKIP() << "too slow under the emulator";
  constexpr u64 kCount = (u64{1} << 32) + 1;
  if (gpu->available_bytes() < 17 * kGiB) GTEST_SKIP() << "needs 17 GiB on the card";
  const auto values = gpu->allocate<i32>(kCount);
  const auto no_offsets = upload(std::vector<u64>{0});
  for (const Segments& segments : {Segments{}, Segments::by_offsets(no_offsets.span())}) {
    gpu->zero(values.data(), 4 * kCount);
    gpu->copy(values.data(), std::array{1}.data(), 4);
    const auto scan = [&] {
      return scan_device_array(values.span(), values.span(), nullptr, {}, segments);
    };
    EXPECT_EQ(scan().total, Number(i64{1}));  // all are now 1
    EXPECT_TRUE(fails_with(ErrorKind::input, "at index 2147483647;", scan));
    std::array<i32, 3> last{};
    gpu->copy(last.data(), values.data() + kCount - last.size(), sizeof last);
    EXPECT_EQ(last, (std::array{-1, 0, 1}));
  }
}

RUN_ON_DEVICES(DeviceScan, test::cuda_job_devices());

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
