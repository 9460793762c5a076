#pragma once

#include <cmath>

namespace surewarp::separation {

/// Kahan-Babuska-Neumaier summation: the error does not grow with the number of terms.
struct CompensatedSum {
  double sum = 0;
  double correction = 0;  ///< what rounding has dropped from `sum`

  void add(double term) {
    const double next = sum + term;
    correction += std::abs(sum) >= std::abs(term) ? (sum - next) + term : (term - next) + sum;
    sum = next;
  }

  [[nodiscard]] double value() const { return std::isfinite(sum) ? sum + correction : sum; }
};

}  // namespace surewarp::separation
