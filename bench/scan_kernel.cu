// Times scans of arrays on the card, beside CUB's and a copy, and prints a table's rows.

#include <cstdio>
#include <cub/device/device_scan.cuh>

#include "bench/event_timer.cuh"
#include "device/cuda/executor.cuh"
#include "scan/gpu/scan.hpp"
#include "surewarp/scan/workspace.hpp"

namespace surewarp::bench {

using scan::Segments;

constexpr int kRuns = 15;
constexpr u64 kMeanSegment = 1000;

template <class T>
struct Arrays {
  T* input;
  T* output;
  i32* keys;
  u8* flags;  ///< null without segments
  u64 count;
};

/// Small whole numbers, which every order of addition sums exactly in double precision.
template <class T>
void fill(const cuda::CudaExecutor& executor, Arrays<T> arrays) {
  executor.for_each("fill", arrays.count, [=] HOST_DEVICE(u64 i) {
    arrays.input[i] = static_cast<T>(static_cast<int>(scramble(i) % 255) - 127);
    if (arrays.flags == nullptr) return;
    const u64 stretch = i / kMeanSegment;  // which has one head, anywhere in it
    const u64 head = stretch * kMeanSegment + scramble(stretch) % kMeanSegment;
    arrays.flags[i] = i == head;
    arrays.keys[i] = static_cast<i32>(stretch + (i >= head ? 1 : 0));
  });
}

template <class T>
u64 count_wrong_steps(const cuda::CudaExecutor& executor, Arrays<T> arrays) {
  const auto is_wrong = [=] HOST_DEVICE(u64 i) -> u32 {
    const bool head = i == 0 || (arrays.flags != nullptr && arrays.flags[i] != 0);
    return arrays.output[i] != (head ? 0 : arrays.output[i - 1]) + arrays.input[i];
  };
  return executor.collect("check", arrays.count, 0, is_wrong, [] HOST_DEVICE(u64, u64) {});
}

/// Makes CUB's scan by keys restart at flags.
struct NoFlag {
  HOST_DEVICE bool operator()(u8 /*before*/, u8 flag) const { return flag == 0; }
};

struct Case {
  const char* label;
  u64 count;
  u64 offset = 0;
  Segments::Kind kind = Segments::Kind::none;
};

template <class T>
double time_cub(cuda::Gpu& gpu, const Arrays<T>& arrays, Segments::Kind kind) {
  std::size_t bytes = 0;
  const auto run = [&](void* scratch) {
    using Cub = cub::DeviceScan;
    const auto [input, output, keys, flags, count] = arrays;
    const auto short_count = static_cast<u32>(count);
    if (kind == Segments::Kind::none)
      return Cub::InclusiveSum(scratch, bytes, input, output, count);
    if (kind == Segments::Kind::keys) {
      return Cub::InclusiveSumByKey(scratch, bytes, keys, input, output, short_count);
    }
    return Cub::InclusiveSumByKey(scratch, bytes, flags, input, output, short_count, NoFlag{});
  };
  cuda::runtime::check(run(nullptr), "run CUB");
  void* scratch = gpu.scratch(bytes);
  return median_milliseconds(kRuns, [&] { cuda::runtime::check(run(scratch), "run CUB"); });
}

template <class T>
void measure(cuda::Gpu& gpu, u8* memory, const char* type, const Case& test) {
  const cuda::CudaExecutor executor(gpu);
  const u64 count = test.count;
  const u64 stride = round_up(count + test.offset, kKiB);
  T* first = reinterpret_cast<T*>(memory);
  auto* keys = reinterpret_cast<i32*>(first + 2 * stride);
  u8* flags = test.kind == Segments::Kind::none ? nullptr : reinterpret_cast<u8*>(keys + stride);
  const Arrays<T> arrays{first + test.offset, first + stride + test.offset, keys, flags, count};
  fill(executor, arrays);
  const double copy = median_milliseconds(kRuns, [&] {
    cuda::runtime::check(
        cudaMemcpyAsync(first + stride, first, count * sizeof(T), cudaMemcpyDeviceToDevice),
        "copy");
  });
  const double peer = time_cub(gpu, arrays, test.kind);

  const auto checked_time = [&](auto work) {
    gpu.zero(arrays.output, count * sizeof(T));
    const double time = median_milliseconds(kRuns, work);
    if (count_wrong_steps(executor, arrays) > 0) throw std::runtime_error("wrong sums");
    return time;
  };
  Segments segments;
  if (test.kind == Segments::Kind::flags) segments = Segments::by_flags({flags, count});
  if (test.kind == Segments::Kind::keys) segments = Segments::by_keys({keys, count});
  const scan::View input(arrays.input, count);
  const scan::MutableView output(arrays.output, count);
  const scan::Options wrap{.wrap = true};
  const double call =
      checked_time([&] { scan::start_device_scan(input, output, nullptr, wrap, segments); });
  const scan::Plan plan = scan::make_plan(scan::type_of<T>(), scan::type_of<T>(), {});
  const scan::detail::Workspace workspace(nullptr, scan::state_bytes(plan, count));
  const scan::Piece piece{arrays.input, arrays.output, count, segments};
  const double kernel =
      checked_time([&] { scan::start_piece(plan, piece, nullptr, workspace.state(), nullptr); });
  std::printf("%s\t%s\t%.4f\t%.4f\t%.4f\t%.4f\t%.2f\t%.2f\n", test.label, type, call, kernel, peer,
              copy, copy / kernel, copy / peer);
}

}  // namespace surewarp::bench

int main() {
  using namespace surewarp;
  using Kind = scan::Segments::Kind;
  constexpr u64 kLarge = u64{1} << 30;
  surewarp::cuda::Gpu gpu(0, 0);
  // Once for all: the driver wipes freed memory in the background, which slows what runs next.
  const auto memory = gpu.allocate<u8>(33 * kGiB);
  for (const bench::Case& test : {bench::Case{"1,000,000", 1'000'000},
                                  {"35,000,000", 35'000'000},
                                  {"2^30", kLarge},
                                  {"2^30, unaligned", kLarge, 1},
                                  {"2^30, by flags", kLarge, 0, Kind::flags},
                                  {"2^30, by keys", kLarge, 0, Kind::keys}}) {
    bench::measure<i32>(gpu, memory.data(), "i32", test);
    bench::measure<i64>(gpu, memory.data(), "i64", test);
    bench::measure<float>(gpu, memory.data(), "f32", test);
    bench::measure<double>(gpu, memory.data(), "f64", test);
  }
  bench::measure<i32>(gpu, memory.data(), "i32", {"2^32 + 1", 4 * kLarge + 1});
}
