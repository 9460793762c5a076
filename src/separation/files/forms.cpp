#include "separation/files/forms.hpp"

#include <limits>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "io/input.hpp"
#include "separation/model/parameters.hpp"

namespace surewarp::separation {
namespace {

ParameterFile load(const std::filesystem::path& path) {
  constexpr u64 kMaxBytes = 4 * kMiB;
  io::Input input = io::Input::open(path);
  input.skip_byte_order_mark();
  if (input.peek(kMaxBytes + 1).size() > kMaxBytes) {
    throw input_error("{} is over {}, too long for a parameter file", input.name(),
                      format_bytes(kMaxBytes));
  }
  ParameterFile file{input.name(), {}};
  while (const auto line = input.read_line()) file.text.append(*line).push_back('\n');
  if (trim(file.text).empty()) throw input_error("{} is empty", file.name);
  return file;
}

}  // namespace

std::optional<u32> as_count(double value) {
  if (value >= 0 && value <= std::numeric_limits<u32>::max() && value == std::floor(value)) {
    return static_cast<u32>(value);
  }
  return std::nullopt;
}

Version version_of(const Job& job, const ParameterFile& file, bool old_form,
                   std::optional<Version> asked) {
  if (!old_form) return asked.value_or(Version::v1_46);
  if (asked == Version::v1_46) {
    throw input_error("{} was written for a model before 1.46: it gives no weight for the disk",
                      file.name);
  }
  if (!asked) {
    job.warn(file.name +
             " has the form of the models before 1.46, whose results differ, and is taken as 1.36; "
             "say which is meant with --model 1.36, --model 1.30 or --model 2011");
  }
  return asked.value_or(Version::v1_36);
}

WorkUnit read_work_unit(const std::filesystem::path& path, const ReadOptions& options) {
  const Job job(options.run);
  const ParameterFile file = load(path);
  WorkUnit unit = is_legacy_form(file) ? read_legacy_form(job, file, options)
                                       : read_lua_form(job, file, options);
  check_layout(unit, file.name);
  if (unit.version == Version::v1_46 && unit.background.r0 != kFixedR0) {
    job.warn(fmt::format("{}: r0 = {} is ignored; model 1.46 always takes {}", file.name,
                         unit.background.r0, kFixedR0));
  }
  return unit;
}

}  // namespace surewarp::separation
