#include "io/output.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/errors.hpp"
#include "core/os/paths.hpp"
#include "core/text.hpp"

namespace surewarp::io {
namespace {

bool has_extension(const std::filesystem::path& path, std::string_view list) {
  return std::ranges::count(split(list, " ,"), extension_of(path)) > 0;
}

}  // namespace

std::string extension_of(const std::filesystem::path& path) {
  return to_lower(path.extension().string());
}

bool named_as_compressed(const std::filesystem::path& path) {
  return has_extension(path, ".gz .bz2 .xz .zst .zip .npz .bgz .tgz .lz4 .7z");
}

void check_output_name(const std::filesystem::path& path, std::string_view offered) {
  if (has_extension(path, offered)) return;
  constexpr std::string_view kFormats =
      ".npy .npz .mtx .gr .graph .metis .tar .json .graphml .gml .parquet .feather .arrow .orc "
      ".avro .xlsx .xls .ods .fits .vot .h5 .hdf5 .mat .pkl .pt .rds";
  if (has_extension(path, kFormats)) {
    throw input_error("{} can be written as {}, but not as {}", path.string(), offered,
                      extension_of(path));
  }
  if (named_as_compressed(path)) {
    throw input_error("{} would not be compressed; write to - and pipe that through a compressor",
                      path.string());
  }
}

void check_outputs(const std::vector<std::filesystem::path>& inputs,
                   const std::vector<std::filesystem::path>& outputs) {
  const auto name_of = [](const std::filesystem::path& path, const char* stream) {
    return path == "-" ? stream : path.string();
  };
  std::vector<std::pair<FileIdentity, std::string>> taken;
  for (const auto& input : inputs) {
    const auto file = input.empty() ? std::nullopt : identity_of(input, Direction::input);
    // A missing input is for its reader to report.
    if (!file || file->two_way || !file->future_name.empty()) continue;
    taken.emplace_back(*file, fmt::format("is the input ({}), which is not overwritten",
                                          name_of(input, "standard input")));
  }
  for (const auto& output : outputs) {
    const auto file = output.empty() ? std::nullopt : identity_of(output, Direction::output);
    if (!file) continue;
    const std::string name = name_of(output, "standard output");
    for (const auto& [other, reason] : taken) {
      if (other == *file) throw input_error("{} {}; name another file", name, reason);
    }
    if (!descriptor_named_by(output, Direction::output) && is_write_protected(output)) {
      throw input_error("{} is write-protected; name another file, or remove it first", name);
    }
    taken.emplace_back(*file, fmt::format("is another output too ({}), and two outputs cannot "
                                          "both go to one file",
                                          name));
  }
}

bool replaces(const std::filesystem::path& output, const std::filesystem::path& input) {
  std::error_code absent;
  return !descriptor_named_by(output, Direction::output) && is_regular_file(output, absent) &&
         identity_of(output, Direction::output) == identity_of(input, Direction::input);
}

}  // namespace surewarp::io
