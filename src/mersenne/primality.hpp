#pragma once

#include "mersenne/checked_run.hpp"
#include "mersenne/save_folder.hpp"
#include "surewarp/mersenne.hpp"

namespace surewarp::mersenne {

/// `test` on any arithmetic, which is how the tests inject faults. `folder` may be null.
[[nodiscard]] Result run_test(const Job& job, u64 exponent, const Options& options,
                              const SaveFolder* folder, const ArithmeticFactory& factory);

}  // namespace surewarp::mersenne
