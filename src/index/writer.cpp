#include "index/writer.hpp"

#include <algorithm>
#include <numeric>
#include <system_error>
#include <utility>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "index/reference_files.hpp"

namespace surewarp::index {
namespace {

namespace fs = std::filesystem;

constexpr u64 kMaxDeliveries = 3;
constexpr std::string_view kBwaBwt = ".bwt";
constexpr std::string_view kMem2Bwt = ".bwt.2bit.64";

bool same_content(const fs::path& first, const fs::path& second) {
  std::array files{InputFile(first), InputFile(second)};
  std::array parts{std::string(kMiB, '\0'), std::string(kMiB, '\0')};
  while (!parts[0].empty() && parts[0] == parts[1]) {
    for (const u64 i : {0, 1}) parts[i].resize(files[i].read(parts[i]));
  }
  return parts[0] == parts[1];
}

}  // namespace

IndexWriter::IndexWriter(const Job& job, fs::path prefix, const std::vector<Format>& formats)
    : job_(job),
      prefix_(std::move(prefix)),
      bwa_(std::ranges::count(formats, Format::bwa) > 0),
      mem2_(std::ranges::count(formats, Format::bwa_mem2) > 0),
      extensions_{".pac", ".ann", ".amb"} {
  if (!bwa_ && !mem2_) throw input_error("no format was asked for; name bwa or bwa-mem2");
  if (bwa_) extensions_.insert(extensions_.end(), {".sa", kBwaBwt});
  if (mem2_) extensions_.insert(extensions_.end(), {".0123", kMem2Bwt});
  for (const std::string_view extension : extensions_)
    files_.try_emplace(extension, path_of(extension));
}

IndexWriter::~IndexWriter() {
  for (const Delivery& delivery : deliveries_) {
    for (const auto& write : delivery.writes) write.wait();
  }
}

fs::path IndexWriter::path_of(std::string_view extension) const {
  return fs::path(prefix_) += extension;
}

u32 IndexWriter::sample_interval() const {
  return mem2_ ? kMem2SampleInterval : kBwaSampleInterval;
}

u64 IndexWriter::buffer_bytes(u64 rows) const {
  const u64 slice = rows / 4 + rows / sample_interval() * sizeof(u64);
  return (kMaxDeliveries + 1) * slice + (bwa_ ? rows : 0) + (mem2_ ? rows : 0);
}

void IndexWriter::start(const Reference& reference) {
  const Text text = reference.both_strands();
  const u64 bytes_per_four_bases = 1 + (bwa_ ? 6 : 0) + (mem2_ ? 21 : 0);
  files_.at(extensions_.back()).require_space(reference.bases / 4 * bytes_per_four_bases);
  if (bwa_) {
    row_files_.push_back(bwa_bwt(files_.at(kBwaBwt), job_.threads()));
    row_files_.push_back(bwa_sa(files_.at(".sa"), sample_interval()));
  }
  if (mem2_) row_files_.push_back(mem2_bwt(files_.at(kMem2Bwt), text.length, job_.threads()));
  reference_written_ = start_thread([this, &reference, text] {
    write_pac(reference, files_.at(".pac"));
    write_ann(reference, files_.at(".ann"));
    write_amb(reference, files_.at(".amb"));
    if (mem2_) write_0123(reference, files_.at(".0123"));
    Counts counts{};
    count_bases(reference.words.span(), text.length, counts);
    return counts;
  });
}

void IndexWriter::add(Slice& slice) {
  summary_.primary = slice.primary.value_or(summary_.primary);
  auto earlier = deliveries_.empty() ? std::vector<std::shared_future<void>>(row_files_.size())
                                     : deliveries_.back().writes;
  Delivery& delivery = deliveries_.emplace_back();
  std::swap(delivery.slice, slice);
  for (u64 i = 0; i < row_files_.size(); ++i) {
    delivery.writes.emplace_back(
        start_thread([this, i, &delivery, before = std::move(earlier[i])]() mutable {
          if (before.valid()) std::exchange(before, {}).get();
          row_files_[i]->add(delivery.slice);
        }));
  }
  if (deliveries_.size() > kMaxDeliveries) {
    for (const auto& write : deliveries_.front().writes) write.get();
    slice = std::move(deliveries_.front().slice);
    deliveries_.pop_front();
  }
}

std::map<std::string_view, fs::path> IndexWriter::finish() {
  const Counts counts = reference_written_.get();
  std::partial_sum(counts.begin(), counts.end(), summary_.at_most.begin());
  for (const auto& write : deliveries_.back().writes) write.get();
  deliveries_.clear();
  for (const auto& file : row_files_) file->finish(summary_);
  row_files_.clear();
  std::map<std::string_view, fs::path> paths;
  for (auto& [extension, file] : files_) {
    file.finish();
    paths[extension] = file.temporary_path();
  }
  return paths;
}

/// The two formats share .pac, so the one not written stays only if the bases are the same.
void IndexWriter::remove_if_stale(std::string_view extension) {
  std::error_code fault;
  const fs::path path = path_of(extension);
  if (!fs::exists(path, fault) || !fs::is_regular_file(path_of(".pac"), fault) ||
      same_content(path_of(".pac"), files_.at(".pac").temporary_path())) {
    return;
  }
  fs::remove(path, fault);
  if (fault) throw resource_error("cannot remove {}: {}", path.string(), fault.message());
  job_.notice(fmt::format("removed {}, which indexed the genome that is replaced", path.string()));
}

std::vector<fs::path> IndexWriter::install() {
  for (const std::string_view extension : {kBwaBwt, kMem2Bwt}) {
    if (files_.contains(extension)) {
      files_.at(extension).remove_predecessor();
    } else {
      remove_if_stale(extension);
    }
  }
  std::vector<fs::path> paths;
  for (const std::string_view extension : extensions_) {
    files_.at(extension).commit();
    paths.push_back(path_of(extension));
  }
  return paths;
}

}  // namespace surewarp::index
