// scan.cuh, compiled by nvcc for a card and by g++ for the emulator.

#include <numeric>
#include <surewarp/scan.cuh>

#include "core/os/file.hpp"
#include "scan/values.hpp"

namespace surewarp::scan {

/// x -> a x + b modulo 2^32. Composing them does not commute.
struct Line {
  u32 a = 0;
  u32 b = 0;

  bool operator==(const Line&) const = default;
};

struct Compose {
  HOST_DEVICE Line operator()(Line first, Line then) const {
    return {first.a * then.a, first.b * then.a + then.b};
  }
};

/// The elements from `begin` to `end`. Its size takes several words to publish, and divides no
/// vector.
struct Interval {
  u64 begin;
  u64 end;
  u64 seal;
};

HOST_DEVICE inline Interval sealed(u64 begin, u64 end) {
  return {begin, end, scramble(begin) ^ end};
}

struct UnitIntervals {
  __device__ Interval operator[](u64 i) const { return sealed(i, i + 1); }
};

/// Counts the calls on anything but two adjacent stretches of real elements.
struct Join {
  u64 count;
  u32* faults;

  __device__ Interval operator()(const Interval& left, const Interval& right) const {
    if (left.end != right.begin || right.end > count ||
        left.seal != sealed(left.begin, left.end).seal ||
        right.seal != sealed(right.begin, right.end).seal) {
      atomicAdd(faults, 1U);
    }
    return sealed(left.begin, right.end);
  }
};

struct SameHighBits {
  __device__ bool operator()(i32 one, i32 other) const { return one >> 8 == other >> 8; }
};

struct AddBytes {
  __device__ u8 operator()(u8 left, u8 right) const { return left + right; }
};

namespace {

std::vector<Line> random_maps(u64 count) {
  std::vector<Line> maps;
  for (const u64 bits : random_values<u64>(count)) {
    maps.push_back({static_cast<u32>(bits) | 1, static_cast<u32>(bits >> 32)});
  }
  return maps;
}

template <class T>
std::vector<u64> sizes_up_to_groups() {
  std::vector<u64> sizes = sizes_around_unit_edges<T>();
  sizes.insert(sizes.end(), {kGroupSize<T> - 1, 2 * kGroupSize<T> + 1});
  return sizes;
}

class CustomScan : public OnCard {};

TEST_P(CustomScan, KeepsOperandOrderAcrossEveryEdge) {
  for (const u64 size : sizes_up_to_groups<Line>()) {
    auto maps = random_maps(size);
    const auto on_card = upload(maps);
    const auto total = upload(std::vector<Line>{{3, 5}});
    const bool exclusive = size % 2 == 0;
    start_custom_scan<Line>(on_card.data(), on_card.data(), size, Compose{},
                            {.exclusive = exclusive,
                             .initial_on_device = exclusive ? total.data() : nullptr,
                             .total = total.data()});
    if (exclusive) maps.insert(maps.begin(), {3, 5});
    std::partial_sum(maps.begin(), maps.end(), maps.begin(), Compose{});
    EXPECT_EQ(download(total)[0], maps.back()) << size;
    maps.resize(size);
    EXPECT_TRUE(download(on_card) == maps) << size;
  }
}

TEST_P(CustomScan, OperatorSeesOnlyAdjacentRealElements) {
  const auto faults = upload(std::vector<u32>{0});
  for (const u64 size : sizes_up_to_groups<Interval>()) {
    const Cuts cuts = Cuts::varied<Interval>(size);
    const auto offsets = upload(cuts.offsets);
    const auto output = gpu->allocate<Interval>(size);
    for (const u64 used : {u64{0}, offsets.size()}) {
      start_custom_scan<Interval>(UnitIntervals{}, output.data(), size, Join{size, faults.data()},
                                  {}, ByOffsets{offsets.data(), used});
      u64 i = 0;
      for (u64 head = 0; const Interval& interval : download(output)) {
        if (used > 0 && cuts.flags[i] != 0) head = i;
        ASSERT_TRUE(interval.begin == head && interval.end == ++i) << i << " of " << size;
      }
    }
  }
  EXPECT_EQ(download(faults)[0], 0);
}

TEST_P(CustomScan, RestartsFromTheInitialValueAtKeysAndFlags) {
  constexpr u64 kCount = 2 * kUnitSize<u8> + 3;
  Cuts cuts = Cuts::varied<u8>(kCount);
  const auto values = random_values<u8>(kCount);
  std::vector<u8> expected(kCount);
  for (u64 i = 0; i < kCount; ++i) {
    expected[i] = cuts.flags[i] != 0 ? 9 : expected[i - 1] + values[i - 1];
    cuts.keys[i] += values[i];
  }
  const auto expect_by = [&](auto segments) {
    const auto bytes = upload(values);
    start_custom_scan<u8>(bytes.data(), bytes.data(), kCount, AddBytes{},
                          {.exclusive = true, .initial = 9}, segments);
    EXPECT_TRUE(download(bytes) == expected);
  };
  expect_by(ByKeys{upload(cuts.keys).data(), SameHighBits{}});
  expect_by(ByFlags{upload(cuts.flags).data()});
}

TEST_P(CustomScan, ChecksItsArguments) {
  auto maps = random_maps(4);
  const auto on_card = upload(maps);
  const auto refused = [&](const char* words, Line* input, const CustomOptions<Line>& options) {
    return test::fails_with(ErrorKind::input, words, [&] {
      start_custom_scan(input, on_card.data(), 3, Compose{}, options);
    });
  };
  EXPECT_TRUE(refused("not to device memory", maps.data(), {}));
  EXPECT_TRUE(refused("overlap in part", on_card.data() + 1, {}));
  EXPECT_TRUE(refused("needs an initial value", on_card.data(), {.exclusive = true}));
  start_custom_scan<Line>(on_card.data(), on_card.data(), 0, Compose{},
                          {.initial = Line{3, 5}, .total = on_card.data()});
  maps[0] = {3, 5};
  EXPECT_TRUE(download(on_card) == maps);
}

TEST_P(CustomScan, SumsOfFloatsHaveTheLibrarysBits) {
  auto values = random_values<float>(kGroupSize<float> + 99);
  values[values.size() - 50] = -NAN;
  const auto input = upload(values);
  const auto output = upload(values);
  std::vector<float> expected(values.size());
  scan_array(values, expected, {.run = {.device = "cpu"}});
  scan::inclusive_scan(input.data(), input.data() + input.size(), output.data());
  EXPECT_TRUE(bytes_of(download(output)) == bytes_of(expected));
  scan_array(values, expected, {.exclusive = true, .initial = 7, .run = {.device = "cpu"}});
  scan::exclusive_scan(input.data(), input.data() + input.size(), output.data(), 7);
  EXPECT_TRUE(bytes_of(download(output)) == bytes_of(expected));
}

TEST_P(CustomScan, SumsOfIntegersNameTheFirstOutputThatDoesNotFit) {
  constexpr u64 kLast = kUnitSize<i32> + 5;
  std::vector<i64> values(kLast + 1);
  const auto output = gpu->allocate<i32>(values.size());
  const auto overflows_at = [&](u64 index, bool exclusive) {
    return test::fails_with(ErrorKind::input, "at index " + std::to_string(index) + ",", [&] {
      const auto input = upload(values);
      const i64* first = input.data();
      exclusive ? scan::exclusive_scan(first, first + input.size(), output.data())
                : scan::inclusive_scan(first, first + input.size(), output.data());
    });
  };
  values[0] = values[kLast] = INT32_MAX;
  EXPECT_TRUE(overflows_at(kLast, false));
  EXPECT_FALSE(overflows_at(kLast + 1, true));
  EXPECT_EQ(download(output).back(), INT32_MAX);
  values[70] = i64{1} << 32;
  EXPECT_TRUE(overflows_at(70, false));
  EXPECT_TRUE(overflows_at(71, true));
}

#ifdef __CUDACC__  // the emulator has neither streams that overlap nor graphs

/// Scans one array again and again in place, with our kernels and with a custom one.
struct Repeated {
  static constexpr u64 kCount = 3'000'000;
  Array<u32> sums;
  Array<Line> maps;

  void start(Stream stream) const {
    start_device_scan(sums.span(), sums.span(), stream, {.wrap = true});
    start_device_scan(sums.span(), sums.span(), stream, {.op = Operator::bit_xor});
    start_custom_scan<Line>(maps.data(), maps.data(), kCount, Compose{}, {.stream = stream});
  }
};

class StreamedScan : public OnCard {
 protected:
  Repeated fresh() {
    Repeated work{upload(random_values<u32>(Repeated::kCount)),
                  upload(random_maps(Repeated::kCount))};
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    return work;
  }

  void expect_scanned(const Repeated& work, int times) {
    ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    auto sums = random_values<u32>(Repeated::kCount);
    auto maps = random_maps(Repeated::kCount);
    for (int time = 0; time < times; ++time) {
      std::partial_sum(sums.begin(), sums.end(), sums.begin());
      std::partial_sum(sums.begin(), sums.end(), sums.begin(), std::bit_xor());
      std::partial_sum(maps.begin(), maps.end(), maps.begin(), Compose{});
    }
    EXPECT_TRUE(download(work.sums) == sums);
    EXPECT_TRUE(download(work.maps) == maps);
  }

  static Stream new_stream() {
    Stream stream = nullptr;
    EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    return stream;
  }
};

TEST_P(StreamedScan, RunsOnTwoStreamsAtOnce) {
  constexpr int kTimes = 10;
  const std::array works{fresh(), fresh()};
  const std::array streams{new_stream(), new_stream()};
  for (int call = 0; call < 2 * kTimes; ++call) works[call % 2].start(streams[call % 2]);
  for (const Repeated& work : works) expect_scanned(work, kTimes);
  for (Stream stream : streams) EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

TEST_P(StreamedScan, GraphIsReplayedBesideTheStreamThatCapturedIt) {
  constexpr int kTimes = 5;
  const std::array works{fresh(), fresh()};
  const std::array streams{new_stream(), new_stream()};
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal), cudaSuccess);
  works[1].start(streams[0]);
  EXPECT_TRUE(test::fails_with(ErrorKind::input, "cannot capture", [&] {
    scan_device_array(works[1].sums.span(), works[1].sums.span(), streams[0]);
  }));
  ASSERT_EQ(cudaStreamEndCapture(streams[0], &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
  for (int time = 0; time < kTimes; ++time) {
    works[0].start(streams[0]);
    ASSERT_EQ(cudaGraphLaunch(replay, streams[1]), cudaSuccess);
  }
  for (const Repeated& work : works) expect_scanned(work, kTimes);
  EXPECT_EQ(cudaGraphExecDestroy(replay), cudaSuccess);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  for (Stream stream : streams) EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

RUN_ON_DEVICES(StreamedScan, test::cuda_job_devices());

#endif

RUN_ON_DEVICES(CustomScan, test::cuda_job_devices());

}  // namespace
}  // namespace surewarp::scan
