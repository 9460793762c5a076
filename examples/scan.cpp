// Turns 35 million record lengths into the offsets at which the records start.

#include <cstdint>
#include <iostream>
#include <surewarp/scan.hpp>
#include <vector>

int main() try {
  const std::vector<std::int32_t> lengths(35'000'000, 100);
  std::vector<std::int64_t> offsets(lengths.size());
  const auto result = surewarp::scan::scan_array(lengths, offsets, {.exclusive = true});

  const auto total = std::get<std::int64_t>(result.total.value());
  std::cout << total << " bytes in all, found on " << result.device << '\n';
  return total == 3'500'000'000 && offsets.back() == total - 100 ? 0 : 1;
} catch (const surewarp::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
