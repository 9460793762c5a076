#pragma once

#include <filesystem>
#include <string>

#include "cli/gimps/settings.hpp"
#include "core/job.hpp"

namespace surewarp::cli::gimps {

/// A finished task as GIMPS's results files have it. A P-1 task must have its bounds.
[[nodiscard]] Json result_object(const Settings& settings, const Task& task,
                                 const mersenne::Result& result);

/// The same in a line for people.
[[nodiscard]] std::string result_sentence(const Task& task, const mersenne::Result& result);

/// Appends the object, unless the file has this result already: a run that was killed between
/// filing a result and striking its work line comes to it again.
void file_result(const Job& job, const std::filesystem::path& path, const Json& object);

}  // namespace surewarp::cli::gimps
