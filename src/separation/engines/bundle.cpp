#include "separation/engines/bundle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "separation/files/checkpoint.hpp"
#include "separation/model/parameters.hpp"

namespace surewarp::separation {
namespace {

constexpr u64 kStepsInSet = 1000;

// A checkpoint has a row for each finished set, then two for each pass over the grid of the next.
// Each begins with its kind. A pass without a row of corrections has none.
constexpr double kSetRow = 0;
constexpr double kPassRow = 1;
constexpr double kCorrectionsRow = 2;
constexpr u64 kSetHead = 4;
constexpr u64 kPassHead = 3;

std::vector<double> row_of(const Result& result) {
  std::vector<double> row{kSetRow, result.search_likelihood, result.background_integral,
                          result.background_likelihood};
  for (const auto* values :
       {&result.stream_integral, &result.stream_only_likelihood, &result.gradient}) {
    row.insert(row.end(), values->begin(), values->end());
  }
  return row;
}

std::vector<double> row_of(const GridPass& pass, double kind) {
  std::vector<double> row{kind, static_cast<double>(pass.shape),
                          static_cast<double>(pass.blocks_done)};
  for (const auto& total : pass.totals) {
    for (const auto& [sum, correction] : total) row.push_back(kind == kPassRow ? sum : correction);
  }
  return row;
}

Result result_from(std::span<const double> row, const Evaluator& evaluator) {
  const u64 streams = evaluator.unit().streams.size();
  const auto values = [&](u64 first, u64 count) {
    const auto part = row.subspan(kSetHead + first, count);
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

void read_pass(std::span<const double> row, std::vector<GridPass>& passes) {
  if (row[0] == kPassRow) passes.push_back({static_cast<u32>(row[1]), static_cast<u64>(row[2])});
  if (passes.empty()) return;
  auto& totals = passes.back().totals;
  totals.resize((row.size() - kPassHead) / kSlots);
  for (u64 i = 0; i < totals.size() * kSlots; ++i) {
    CompensatedSum& total = totals[i / kSlots][i % kSlots];
    (row[0] == kPassRow ? total.sum : total.correction) = row[kPassHead + i];
  }
}

std::string why_no_likelihood(const WorkUnit& unit, const Result& result) {
  std::vector<Component> components = components_of(unit, {});
  for (u64 k = 0; k < components.size(); ++k) {
    components[k].integral = k == 0 ? result.background_integral : result.stream_integral[k - 1];
  }
  const std::string fault = fault_of(components);
  return fault.empty() ? "the probability of some star is not a positive number" : fault;
}

}  // namespace

std::vector<Result> evaluate_bundle(Evaluator& evaluator, std::span<const double> parameters,
                                    const Checkpoint& checkpoint, const std::string& digest) {
  const Job& job = evaluator.job();
  const u64 size = set_size(evaluator.unit());
  const u64 count = parameters.size() / size;
  std::vector<Result> results;
  IntegrationState state;
  CheckpointFile file(job, checkpoint, "evaluation", digest, [&] {
    CheckpointFile::Rows rows;
    for (const Result& result : results) rows.push_back(row_of(result));
    for (const GridPass& pass : state.passes) {
      rows.insert(rows.end(), {row_of(pass, kPassRow), row_of(pass, kCorrectionsRow)});
    }
    return rows;
  });
  const CheckpointFile::Rows saved = file.load();
  for (const std::vector<double>& row : saved) {
    if (row.size() == kSetHead + 2 * evaluator.unit().streams.size() + size && row[0] == kSetRow) {
      results.push_back(result_from(row, evaluator));
    } else if (row.size() > kPassHead && row[0] != kSetRow) {
      read_pass(row, state.passes);
    }
  }
  if (!saved.empty())
    job.notice(fmt::format("resuming in set {} of {}", results.size() + 1, count));

  u64 steps = 0;  // a refinement does not take progress back
  state.on_advance = [&](u64 done, u64 total) {
    file.save_if_due();
    steps = std::max(steps, results.size() * kStepsInSet + done * kStepsInSet / total);
    job.progress("evaluating", steps, count * kStepsInSet);
  };
  file.guard([&] {
    while (results.size() < count) {
      state.on_advance(0, 1);
      // A batch is soon over, so its passes are not saved.
      const u64 sets =
          state.passes.empty() ? std::min(evaluator.batch_size(), count - results.size()) : 1;
      IntegrationState unsaved{{}, state.on_advance};
      std::ranges::move(evaluator.evaluate(parameters.subspan(results.size() * size, sets * size),
                                           sets == 1 ? state : unsaved),
                        std::back_inserter(results));
      state.passes.clear();
    }
  });
  for (u64 i = 0; i < count; ++i) {
    if (results[i].search_likelihood != kNoLikelihood) continue;
    const WorkUnit unit = with_parameters(evaluator.unit(), parameters.subspan(i * size, size));
    results[i].fault = why_no_likelihood(unit, results[i]);
  }
  return results;
}

}  // namespace surewarp::separation
