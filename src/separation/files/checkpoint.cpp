#include "separation/files/checkpoint.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/errors.hpp"
#include "core/hash.hpp"
#include "core/os/file.hpp"
#include "core/text.hpp"

namespace surewarp::separation {
namespace {

constexpr int kFormatVersion = 1;

CheckpointFile::Rows rows_of(std::string_view text) {
  const std::vector<std::string_view> lines = split(text, "\n");
  CheckpointFile::Rows rows;
  for (u64 i = 1; i + 1 < lines.size(); ++i) {
    std::vector<double>& row = rows.emplace_back();
    for (const auto word : split(lines[i])) row.push_back(parse_number<double>(word).value_or(0));
  }
  return rows;
}

}  // namespace

InputsDigest::InputsDigest(const WorkUnit& unit, std::span<const Star> stars,
                           const Options& options)
    : stripe_(fmt::format("{} {} {} {} {} {:08x}\n{}", static_cast<int>(unit.version),
                          options.modified_fit, options.broken_power_law, options.full_sum,
                          stars.size(), crc32(bytes_of(stars)), format_work_unit(unit))) {}

std::string InputsDigest::with(std::string_view more) const {
  return sha256(stripe_ + std::string(more));
}

CheckpointFile::CheckpointFile(const Job& job, Checkpoint options, std::string_view work,
                               const std::string& digest, std::function<Rows()> snapshot)
    : job_(&job),
      options_(std::move(options)),
      title_(fmt::format("surewarp separation {} {} {}\n", work, kFormatVersion, digest)),
      snapshot_(std::move(snapshot)) {}

CheckpointFile::Rows CheckpointFile::load() {
  std::error_code absent;
  if (!options_.resume || !std::filesystem::exists(options_.path, absent)) return {};
  const std::string text = read_file(options_.path, kGiB);
  Rows rows = rows_of(text);
  file_is_ours_ = text == format(rows);
  if (file_is_ours_) return rows;
  const std::string fault =
      fmt::format("{} is damaged, or the checkpoint of other inputs", options_.path.string());
  if (options_.lasting) throw input_error("{}; remove it to start anew", fault);
  job_->notice(fault + ", so the work starts anew");
  return {};
}

void CheckpointFile::guard(const std::function<void()>& work) {
  if (options_.lasting) save();  // a place that cannot be written fails before the work
  try {
    work();
  } catch (const Error&) {
    save();
    throw;
  }
  if (options_.lasting) {
    save();
  } else if (std::error_code ignored; file_is_ours_ || !options_.resume) {
    std::filesystem::remove(options_.path, ignored);
  }
}

void CheckpointFile::save_if_due() {
  if (since_saved_.seconds() >= options_.period_seconds) save();
}

void CheckpointFile::save() {
  if (options_.path.empty()) return;
  const Rows rows = snapshot_();
  if (rows.empty() && !options_.lasting) return;
  try {
    write_file(options_.path, format(rows));
  } catch (const Error& error) {
    if (options_.lasting) throw;
    job_->warn(fmt::format("going on without checkpoints: {}", error.what()));
    options_.path.clear();
    return;
  }
  file_is_ours_ = true;
  since_saved_ = {};
  if (options_.on_saved) options_.on_saved();
}

std::string CheckpointFile::format(const Rows& rows) const {
  std::string text = title_;
  for (const std::vector<double>& row : rows) text += fmt::format("{}\n", fmt::join(row, " "));
  return text + fmt::format("crc32 {:08x}\n", crc32(text));
}

}  // namespace surewarp::separation
