// Runs the Lucas-Lehmer test on a few exponents.

#include <iostream>
#include <surewarp/mersenne.hpp>
#include <vector>

int main() {
  std::vector<std::uint64_t> found;
  for (const std::uint64_t exponent : {503, 509, 521, 523, 601, 607, 613, 691}) {
    const surewarp::mersenne::Result result =
        surewarp::mersenne::test(exponent, {.method = surewarp::mersenne::Method::lucas_lehmer});
    if (result.prime == true) {
      std::cout << "2^" << exponent << " - 1 is prime\n";
      found.push_back(exponent);
    }
  }
  return found == std::vector<std::uint64_t>{521, 607} ? 0 : 1;
}
