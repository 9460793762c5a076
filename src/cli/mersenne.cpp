#include "surewarp/mersenne.hpp"

#include <deque>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/gimps/results.hpp"
#include "cli/gimps/settings.hpp"
#include "cli/gimps/worker.hpp"
#include "core/os/file.hpp"
#include "core/parallel.hpp"

namespace surewarp::cli {
namespace {

void verify(Command& command, const gimps::Settings& settings) {
  const auto [exponent, known_factors, result] =
      mersenne::verify_proof(settings.proof_to_verify, settings.options);
  const gimps::Task task{.exponent = exponent, .known_factors = known_factors};
  command.report(result.device, gimps::result_object(settings, task, result),
                 fmt::format("The proof is valid: {}\n", gimps::result_sentence(task, result)));
}

void require_work(const gimps::Settings& settings) {
  const auto path =
      settings.options.folder / (settings.prpll_layout ? "worktodo-0.txt" : "worktodo.txt");
  if (settings.pool.empty() && settings.workers == 1 && !std::filesystem::exists(path)) {
    throw input_error("there is no {}; add work to it, or name a test with -prp P or -ll P",
                      path.string());
  }
}

}  // namespace

void run_mersenne(Command& command) {
  gimps::Settings settings;
  gimps::read_settings(command, settings);
  if (command.started_as("gpuowl") || command.started_as("prpll")) command.log_to_stdout();
  if (!settings.proof_to_verify.empty()) {
    verify(command, settings);
    return;
  }
  if (!settings.named_task) require_work(settings);
  make_folder(settings.options.folder);
  const unsigned count = settings.named_task ? 1 : settings.workers;
  std::deque<gimps::Worker> workers;
  for (unsigned number = 0; number < count; ++number)
    workers.emplace_back(command, settings, number);
  parallel_tasks(count, count, [&](u64 number) { workers[number].work(); });
}

}  // namespace surewarp::cli
