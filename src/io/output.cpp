#include "io/output.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/errors.hpp"
#include "core/os/memory.hpp"
#include "core/os/paths.hpp"
#include "core/parallel.hpp"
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

void write_lines(const Job& job, OutputFile& file, std::string_view stage, u64 count,
                 const std::function<void(u64, u64, std::string&)>& format) {
  constexpr u64 kMaxShareLines = 16 * kKiB;
  constexpr u64 kMaxShares = 32;
  std::vector<std::string> texts(std::min(kMaxShares, 2 * u64{job.threads()}));
  // A string that grows takes up to three times its size. The first shares tell a line's length.
  const u64 share_bytes = available_host_memory() / 4 / texts.size();
  u64 share_lines = 64;
  const KeptThreads kept;
  for (u64 done = 0; done < count;) {
    if (!stage.empty()) job.progress(stage, done, count);
    const u64 lines = std::min<u64>(texts.size() * share_lines, count - done);
    parallel_ranges(job.threads(), lines, share_lines, [&](u64 begin, u64 end) {
      // Filled apart, since neighbours in `texts` share a cache line.
      std::string text = std::move(texts[begin / share_lines]);
      format(done + begin, done + end, text);
      texts[begin / share_lines] = std::move(text);
    });
    u64 bytes = 0;
    for (std::string& text : texts) {
      file.write(text);
      bytes += text.size();
      text.clear();
    }
    done += lines;
    share_lines = std::clamp<u64>(share_bytes / (1 + bytes / lines), 64, kMaxShareLines);
  }
}

}  // namespace surewarp::io
