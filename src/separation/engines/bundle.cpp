#include "separation/engines/bundle.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "separation/files/checkpoint.hpp"
#include "separation/model/parameters.hpp"

namespace surewarp::separation {
namespace {

constexpr u64 kStepsInSet = 1000;

// A checkpoint has a row for each finished set, then one for each pass over the grid of the next.
// Each begins with its kind.
constexpr double kSetRow = 0;
constexpr double kPassRow = 1;

std::vector<double> row_of(const Result& result) {
  std::vector<double> row{kSetRow, result.search_likelihood, result.background_integral,
                          result.background_likelihood};
  for (const auto* values :
       {&result.stream_integral, &result.stream_only_likelihood, &result.gradient}) {
    row.insert(row.end(), values->begin(), values->end());
  }
  return row;
}

std::vector<double> row_of(const Pass& pass) {
  std::vector<double> row{kPassRow, static_cast<double>(pass.shape),
                          static_cast<double>(pass.blocks_done)};
  for (const Sums& sums : pass.sums) {
    row.insert(row.end(), std::begin(sums.slot), std::end(sums.slot));
  }
  return row;
}

Result result_from(std::span<const double> row, const Evaluator& evaluator) {
  const u64 streams = evaluator.unit().streams.size();
  const auto values = [&](u64 first, u64 count) {
    const auto part = row.subspan(4 + first, count);
    return std::vector(part.begin(), part.end());
  };
  return {.background_integral = row[2],
          .stream_integral = values(0, streams),
          .background_likelihood = row[3],
          .stream_only_likelihood = values(streams, streams),
          .search_likelihood = row[1],
          .gradient = values(2 * streams, set_size(evaluator.unit())),
          .device = evaluator.device_name()};
}

Pass pass_from(std::span<const double> row) {
  Pass pass{static_cast<u32>(row[1]), static_cast<u64>(row[2])};
  for (u64 at = 3; at + kSlots <= row.size(); at += kSlots) {
    std::ranges::copy(row.subspan(at, kSlots), std::begin(pass.sums.emplace_back().slot));
  }
  return pass;
}

}  // namespace

std::vector<Result> evaluate_bundle(Evaluator& evaluator, std::span<const double> parameters,
                                    const Checkpoint& checkpoint, const std::string& digest) {
  const Job& job = evaluator.job();
  const u64 size = set_size(evaluator.unit());
  const u64 count = parameters.size() / size;
  std::vector<Result> results;
  Trail trail;
  CheckpointFile file(job, checkpoint, "evaluation", digest, [&] {
    CheckpointFile::Rows rows;
    for (const Result& result : results) rows.push_back(row_of(result));
    for (const Pass& pass : trail.passes) rows.push_back(row_of(pass));
    return rows;
  });
  const CheckpointFile::Rows saved = file.load();
  for (const std::vector<double>& row : saved) {
    if (row.size() == 4 + 2 * evaluator.unit().streams.size() + size && row[0] == kSetRow) {
      results.push_back(result_from(row, evaluator));
    } else if (row.size() > 3 && row[0] == kPassRow) {
      trail.passes.push_back(pass_from(row));
    }
  }
  if (!saved.empty())
    job.notice(fmt::format("resuming in set {} of {}", results.size() + 1, count));

  u64 steps = 0;  // a refinement does not take progress back
  trail.on_advance = [&](u64 done, u64 total) {
    file.save_if_due();
    steps = std::max(steps, results.size() * kStepsInSet + done * kStepsInSet / total);
    job.progress("evaluating", steps, count * kStepsInSet);
  };
  file.guard([&] {
    while (results.size() < count) {
      trail.on_advance(0, 1);
      results.push_back(evaluator.evaluate(parameters.subspan(results.size() * size, size), trail));
      trail.passes.clear();
    }
  });
  return results;
}

}  // namespace surewarp::separation
