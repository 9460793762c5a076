// libFuzzer's entry to the graph readers. run.sh builds and runs it.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "../reading.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const int file = memfd_create("graph", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  const auto flags = size > 0 ? static_cast<surewarp::u8>(size * 37 + data[size - 1]) : 0;
  surewarp::components::read_in_two_ways("/proc/self/fd/" + std::to_string(file), flags);
  return 0;
}
