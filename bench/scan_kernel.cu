// Times whole calls that scan arrays on the card, beside CUB's and a copy. Prints CUB's version,
// then a table's rows.

#include <cstdio>
#include <cub/device/device_scan.cuh>
#include <cub/version.cuh>
#include <cuda/functional>

#include "bench/event_timer.cuh"
#include "device/cuda/executor.cuh"
#include "surewarp/scan.hpp"

namespace surewarp::bench {

using scan::Segments;

constexpr int kRuns = 15;
constexpr u64 kMeanSegment = 1000;

// CUB's own operators, since it has tunings for them.
using Sum = ::cuda::std::plus<>;
using Product = ::cuda::std::multiplies<>;
using Xor = ::cuda::std::bit_xor<>;
#if CUB_VERSION >= 200800
using Max = ::cuda::maximum<>;
#else
using Max = cub::Max;
#endif

template <class In, class T = In>
struct Arrays {
  In* input;
  T* output;
  i32* keys;
  u8* flags;  ///< null without segments
  u64 count;
};

/// Small whole numbers, whose sums and products are exact in any order.
template <class In, class T>
void fill(const cuda::CudaExecutor& executor, Arrays<In, T> arrays, bool signs_only) {
  executor.for_each("fill", arrays.count, [=] HOST_DEVICE(u64 i) {
    const int draw = static_cast<int>(scramble(i) % 255) - 127;
    arrays.input[i] = static_cast<In>(signs_only ? (draw < 0 ? -1 : 1) : draw);
    if (arrays.flags == nullptr) return;
    const u64 stretch = i / kMeanSegment;  // which has one head, anywhere in it
    const u64 head = stretch * kMeanSegment + scramble(stretch) % kMeanSegment;
    arrays.flags[i] = i == head;
    arrays.keys[i] = static_cast<i32>(stretch + (i >= head ? 1 : 0));
  });
}

template <class Op, class In, class T>
u64 count_wrong_steps(const cuda::CudaExecutor& executor, Arrays<In, T> arrays) {
  const auto is_wrong = [=] HOST_DEVICE(u64 i) -> u32 {
    const bool head = i == 0 || (arrays.flags != nullptr && arrays.flags[i] != 0);
    const T value = arrays.input[i];
    return arrays.output[i] != (head ? value : static_cast<T>(Op{}(arrays.output[i - 1], value)));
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

/// Its scratch memory is allocated beforehand.
template <class Op, class In, class T>
double time_cub(cuda::Gpu& gpu, const Arrays<In, T>& arrays, Segments::Kind kind) {
  std::size_t bytes = 0;
  const auto run = [&](void* scratch) {
    using Cub = cub::DeviceScan;
    const auto [input, output, keys, flags, count] = arrays;
    if constexpr (std::is_same_v<Op, Sum> && sizeof(In) >= 4 && std::is_same_v<In, T>) {
      const auto short_count = static_cast<u32>(count);
      if (kind == Segments::Kind::keys) {
        return Cub::InclusiveSumByKey(scratch, bytes, keys, input, output, short_count);
      }
      if (kind == Segments::Kind::flags) {
        return Cub::InclusiveSumByKey(scratch, bytes, flags, input, output, short_count, NoFlag{});
      }
    }
    if constexpr (std::is_same_v<In, T>) {
      return Cub::InclusiveScan(scratch, bytes, input, output, Op{}, count);
    } else {  // the initial value's type makes it add in that
      return Cub::InclusiveScanInit(scratch, bytes, input, output, Op{}, T{}, count);
    }
  };
  cuda::runtime::check(run(nullptr), "run CUB");
  void* scratch = gpu.scratch(bytes);
  return median_milliseconds(kRuns, [&] { cuda::runtime::check(run(scratch), "run CUB"); });
}

class Bench {
 public:
  template <class Op, class... Types>
  void measure(const char* operation, const Case& test) {
    (measure_type<Op, Types>(operation, test), ...);
  }

  template <class Op, class In, class T = In>
  void measure_type(const char* operation, const Case& test) {
    const cuda::CudaExecutor executor(gpu_);
    const u64 count = test.count;
    const u64 stride = round_up(count + test.offset, kKiB);
    T* first = reinterpret_cast<T*>(memory_.data());
    auto* keys = reinterpret_cast<i32*>(first + 2 * stride);
    u8* flags = test.kind == Segments::Kind::none ? nullptr : reinterpret_cast<u8*>(keys + stride);
    const Arrays<In, T> arrays{reinterpret_cast<In*>(first) + test.offset,
                               first + stride + test.offset, keys, flags, count};
    fill(executor, arrays, std::is_same_v<Op, Product>);
    const double copy = median_milliseconds(kRuns, [&] {
      cuda::runtime::check(
          cudaMemcpyAsync(first + stride, first, count * (sizeof(In) + sizeof(T)) / 2,
                          cudaMemcpyDeviceToDevice),
          "copy");
    });
    const double peer = time_cub<Op>(gpu_, arrays, test.kind);

    Segments segments;
    if (test.kind == Segments::Kind::flags) segments = Segments::by_flags({flags, count});
    if (test.kind == Segments::Kind::keys) segments = Segments::by_keys({keys, count});
    const scan::Options options{.op = scan::parse_operator(operation), .wrap = sizeof(T) < 4};
    const scan::View input(arrays.input, count);
    const scan::MutableView output(arrays.output, count);
    const scan::DeviceScalars scalars{.first_overflow = overflow_.data()};
    gpu_.zero(arrays.output, count * sizeof(T));
    const double ours = median_milliseconds(kRuns, [&] {
      scan::start_device_scan(input, output, nullptr, options, segments, scalars);
    });
    if (count_wrong_steps<Op>(executor, arrays) > 0) throw std::runtime_error("wrong scan");
    std::string types(scan::name_of(input.type));
    if (input.type != output.type) types.append(" to ").append(scan::name_of(output.type));
    std::printf("%s\t%s\t%s\t%.4g\t%.4g\t%.4g\n", test.label, operation, types.c_str(), copy, ours,
                peer);
  }

 private:
  cuda::Gpu gpu_{0, 0};
  // Once for all: the driver wipes freed memory in the background, which slows what runs next.
  Array<u8> memory_ = gpu_.allocate<u8>(33 * kGiB);
  Array<u64> overflow_ = gpu_.allocate<u64>(1);
};

void run() {
  constexpr u64 kLarge = u64{1} << 30;
  std::printf("CUB %d.%d\n", CUB_MAJOR_VERSION, CUB_MINOR_VERSION);
  Bench bench;
  for (const Case& test : {Case{"1,000,000", 1'000'000},
                           {"35,000,000", 35'000'000},
                           {"2^30", kLarge},
                           {"2^30, unaligned", kLarge, 1},
                           {"2^30, by flags", kLarge, 0, Segments::Kind::flags},
                           {"2^30, by keys", kLarge, 0, Segments::Kind::keys}}) {
    bench.measure<Sum, i32, i64, float, double>("sum", test);
  }
  bench.measure<Sum, i32>("sum", {"2^32 + 1", 4 * kLarge + 1});
  const Case test{"300,000,007", 300'000'007};
  bench.measure<Sum, u8, std::int16_t>("sum", test);
  bench.measure_type<Sum, u8, u64>("sum", test);
  bench.measure_type<Sum, i32, i64>("sum", test);
  // Our min shares its code with max, and "and" and "or" with xor.
  bench.measure<Max, u8, std::int16_t, i32, i64, float, double>("max", test);
  bench.measure<Product, u8, std::int16_t, i32, i64, float, double>("product", test);
  bench.measure<Xor, u8, u16, u32, u64>("xor", test);
}

}  // namespace surewarp::bench

int main() { surewarp::bench::run(); }
