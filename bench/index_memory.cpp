// Times the BWT of a text in host memory on a GPU, and prints the median seconds. The text is both
// strands of the bwa index under the given prefix, whose .bwt must equal the result.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "core/os/file.hpp"
#include "core/os/memory.hpp"
#include "core/os/system.hpp"
#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "surewarp/index.hpp"

namespace surewarp::bench {
namespace {

Array<char> both_strands(const std::string& pac) {
  const u64 bases = 4 * (pac.size() - 2) + static_cast<u8>(pac.back());
  auto text = host_array<char>(2 * bases);
  parallel_ranges(usable_cores(), bases, kMiB, [&](u64 begin, u64 end) {
    for (u64 i = begin; i < end; ++i) {
      const int code = (static_cast<u8>(pac[i / 4]) >> (6 - 2 * (i % 4))) & 3;
      text[i] = "ACGT"[code];
      text[2 * bases - 1 - i] = "TGCA"[code];
    }
  });
  return text;
}

void compare(const Array<char>& bwt, u64 primary, const std::string& file) {
  if (!file.starts_with(bytes_of(std::array{primary}))) throw check_error("wrong primary row");
  parallel_ranges(usable_cores(), bwt.size(), kMiB, [&](u64 begin, u64 end) {
    for (u64 i = begin; i < end; ++i) {
      const auto byte = static_cast<u8>(file[72 + i / 128 * 64 + ((i % 128 / 4) ^ 3)]);
      if (bwt[i] != "ACGT"[(byte >> (6 - 2 * (i % 4))) & 3]) throw check_error("wrong at {}", i);
    }
  });
}

void measure(const std::string& prefix) {
  const Array<char> text = both_strands(read_file(prefix + ".pac", 64 * kGiB));
  const auto bwt = host_array<char>(text.size());
  const index::TransformOptions options{0, {.device = "gpu", .device_memory = 16'000'000'000}};
  u64 primary = 0;
  std::array<double, 6> seconds{};  // the first also starts the card, and is left out
  for (double& each : seconds) {
    const Stopwatch clock;
    primary = index::burrows_wheeler(bytes_of(text), bwt.span(), options).primary;
    each = clock.seconds();
  }
  compare(bwt, primary, read_file(prefix + ".bwt", 64 * kGiB));
  std::sort(seconds.begin() + 1, seconds.end());
  fmt::print("{}\n", seconds[3]);
}

}  // namespace
}  // namespace surewarp::bench

int main(int argc, char** argv) {
  if (argc != 2) {
    fmt::print(stderr, "usage: bench_index_memory PREFIX\n");
    return 2;
  }
  surewarp::bench::measure(argv[1]);
}
