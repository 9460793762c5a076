#pragma once

// The options of `separation`, most of which its `fit` and `simulate` share.

#include "cli/command.hpp"
#include "surewarp/separation.hpp"

namespace surewarp::cli {

/// What the original's --platform, --platform-vendor and --force-no-opencl say of the device.
struct DeviceHints {
  std::optional<u32> platform;
  std::string vendor;
  bool cpu = false;
};

struct SeparationArguments {
  std::string unit_path = "astronomy_parameters.txt";
  std::string stars_path = "stars.txt";
  separation::StarTable star_table;
  std::optional<separation::Version> version;
  std::string version_name;
  std::optional<u64> value_count;
  std::vector<std::string> values;
  DeviceHints hints;
  separation::Options options;
  bool cut = false;
  bool ignore_checkpoint = false;
  bool ignored = false;
};

struct SeparationProblem {
  separation::WorkUnit unit;
  std::vector<double> sets;
  u64 set_size = 0;
};

void declare_model_options(Command& command, SeparationArguments& arguments);
void declare_stars_option(Command& command, SeparationArguments& arguments);

/// The original's device and tuning options, which volunteers have in their configuration.
void declare_volunteer_options(Command& command, SeparationArguments& arguments);

/// Applies the hints, unless a BOINC client assigns the device.
void settle_device(const DeviceHints& hints, RunOptions& run);

/// The parameter file, and the sets of -p or else the file's own.
[[nodiscard]] SeparationProblem read_problem(const SeparationArguments& arguments);

struct KeptStars {
  std::vector<separation::Star> stars;
  u64 cut = 0;  ///< how many others --cut has left out
};

/// For a catalogue that only Python reads, it shows the lines that do before it throws.
[[nodiscard]] KeptStars read_stars(Command& command, const SeparationArguments& arguments,
                                   const separation::WorkUnit& unit);

}  // namespace surewarp::cli
