// scan.cuh as Thrust's users have it: C++17, with no library of ours and so no test framework.

#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cstdlib>
#include <iostream>
#include <numeric>
#include <surewarp/scan.cuh>
#include <vector>

namespace scan = surewarp::scan;

struct Hash {
  __host__ __device__ int operator()(int i) const { return i * 2654435761U >> 8; }
};

/// It does not commute.
struct LastOdd {
  __host__ __device__ int operator()(int earlier, int later) const {
    return later % 2 != 0 ? later : earlier;
  }
};

namespace {

int failures = 0;

void expect(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "failed: " << what << '\n';
  ++failures;
}

template <class T>
bool holds(const thrust::device_vector<T>& on_card, const std::vector<T>& expected) {
  std::vector<T> values(on_card.size());
  thrust::copy(on_card.begin(), on_card.end(), values.begin());
  return values == expected;
}

template <class Work>
bool fails_with(const char* words, Work work) {
  try {
    work();
  } catch (const surewarp::Error& error) {
    return std::string(error.what()).find(words) != std::string::npos;
  }
  return false;
}

void scan_vectors_and_iterators() {
  constexpr int kCount = 1'000'003;
  std::vector<int> values(kCount);
  for (int i = 0; i < kCount; ++i) values[i] = Hash()(i);
  const thrust::device_vector<int> input(values.begin(), values.end());
  thrust::device_vector<long long> sums(kCount);
  std::vector<long long> exact(kCount);

  scan::exclusive_scan(input, sums, 0);
  std::exclusive_scan(values.begin(), values.end(), exact.begin(), 0LL);
  expect(holds(sums, exact), "a plain 0 starts a sum of 64 bits");
  expect(scan::inclusive_scan(input.begin(), input.end(), sums.data()) == sums.data() + kCount,
         "the output's end is returned");
  std::inclusive_scan(values.begin(), values.end(), exact.begin(), std::plus<>(), 0LL);
  expect(holds(sums, exact), "iterators and a device_ptr");

  const auto hashes = thrust::make_transform_iterator(thrust::make_counting_iterator(0), Hash());
  thrust::device_vector<int> output(kCount);
  std::vector<int> expected(kCount);
  scan::inclusive_scan(hashes, hashes + kCount, output.rbegin(), LastOdd());
  std::partial_sum(values.begin(), values.end(), expected.rbegin(), LastOdd());
  expect(holds(output, expected), "fancy iterators and an operator");

  const thrust::device_vector<int> keys{7, 7, 2, 2};
  thrust::device_vector<int> few{1, 2, 4, 3};
  scan::start_custom_scan<int>(few.begin(), few.begin(), 4, LastOdd(), {},
                               scan::ByKeys{keys.begin()});
  expect(holds(few, {1, 1, 4, 3}), "segments by a vector of keys");

  expect(fails_with("does not fit", [&] { scan::inclusive_scan(input, output); }), "overflow");
  expect(fails_with("output has 4", [&] { scan::inclusive_scan(input, few); }), "sizes");
  expect(fails_with("not to device", [&] { scan::inclusive_scan(values, sums); }), "host memory");
  expect(fails_with("overlap in part",
                    [&] { scan::inclusive_scan(few.begin() + 1, few.end(), few.begin()); }),
         "overlap");
  scan::inclusive_scan(few, few);
  expect(holds(few, {1, 2, 6, 9}), "in place, after an overflow");
}

}  // namespace

int main() {
  if (int cards = 0; cudaGetDeviceCount(&cards) != cudaSuccess || cards == 0) {
    std::cerr << "no CUDA card\n";
    return std::getenv("SUREWARP_REQUIRE_GPU") != nullptr ? 1 : 77;
  }
  scan_vectors_and_iterators();
  return failures;
}
