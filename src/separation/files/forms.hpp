#pragma once

// The two forms of a parameter file.

#include <optional>
#include <string>
#include <string_view>

#include "core/job.hpp"
#include "surewarp/separation.hpp"

namespace surewarp::separation {

struct ParameterFile {
  std::string name;
  std::string text;  ///< with LF line ends
};

/// The version that a file means, given whether it has the form used before 1.46.
[[nodiscard]] Version version_of(const Job& job, const ParameterFile& file, bool old_form,
                                 std::optional<Version> asked);

[[nodiscard]] bool is_legacy_form(const ParameterFile& file);
[[nodiscard]] WorkUnit read_legacy_form(const Job& job, const ParameterFile& file,
                                        const ReadOptions& options);
[[nodiscard]] WorkUnit read_lua_form(const Job& job, const ParameterFile& file,
                                     const ReadOptions& options);

/// `value`, if it is a whole number that fits.
[[nodiscard]] std::optional<u32> as_count(double value);

}  // namespace surewarp::separation
