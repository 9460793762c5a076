#include "index/formats/writer.hpp"

#include <algorithm>
#include <numeric>
#include <system_error>
#include <utility>

#include "core/errors.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"

namespace surewarp::index {
namespace {

namespace fs = std::filesystem;

constexpr u64 kMaxDeliveries = 3;
constexpr std::string_view kBwt = ".bwt";
constexpr std::string_view kMem2Bwt = ".bwt.2bit.64";
constexpr std::string_view kReversedBwt = ".rbwt";

bool same_content(const fs::path& first, const fs::path& second) {
  std::array files{InputFile(first), InputFile(second)};
  std::array parts{std::string(kMiB, '\0'), std::string(kMiB, '\0')};
  while (!parts[0].empty() && parts[0] == parts[1]) {
    for (const u64 i : {0, 1}) parts[i].resize(files[i].read(parts[i]));
  }
  return parts[0] == parts[1];
}

}  // namespace

IndexWriter::IndexWriter(const Job& job, fs::path prefix, const Options& options)
    : job_(job),
      prefix_(std::move(prefix)),
      bwa_(std::ranges::count(options.formats, Format::bwa) > 0),
      mem2_(std::ranges::count(options.formats, Format::bwa_mem2) > 0),
      nvbwt_(std::ranges::count(options.formats, Format::nvbwt) > 0),
      nvbwt_options_(options.nvbwt),
      extensions_{nvbwt_options_.word_packing ? ".wpac" : ".pac", ".ann", ".amb"} {
  if (options.formats.empty())
    throw input_error("no format was asked for; name bwa, bwa-mem2 or nvbwt");
  if (nvbwt_ && (bwa_ || mem2_)) {
    throw input_error(
        "nvBWT's format gives other content to the same file names; write it alone, under its own "
        "prefix");
  }
  if (!nvbwt_ && (nvbwt_options_.max_length || nvbwt_options_.word_packing || nvbwt_options_.crc)) {
    throw input_error("--max-length, --word-packing and --crc need --format nvbwt");
  }
  if (nvbwt_) {
    extensions_.insert(extensions_.end(), {nvbwt_options_.word_packing ? ".rwpac" : ".rpac", ".sa",
                                           ".rsa", kReversedBwt, kBwt});
  }
  if (bwa_) extensions_.insert(extensions_.end(), {".sa", kBwt});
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
  if (nvbwt_) return kNvbwtSampleInterval;
  return mem2_ ? kMem2SampleInterval : kBwaSampleInterval;
}

u64 IndexWriter::buffer_bytes(u64 rows) const {
  return kMaxDeliveries * slice_bytes(rows, sample_interval()) + (bwa_ && mem2_ ? 2 * rows : rows);
}

ByteSink IndexWriter::sink_of(std::string_view extension) {
  return [&file = files_.at(extension)](std::string_view bytes) { file.write(bytes); };
}

std::map<std::string_view, fs::path> IndexWriter::write(const Reference& reference,
                                                        Sorters& sorters) {
  const u64 bytes_per_four_bases = 1 + (bwa_ ? 6 : 0) + (mem2_ ? 21 : 0) + (nvbwt_ ? 5 : 0);
  files_.at(extensions_.back()).require_space(reference.bases / 4 * bytes_per_four_bases);
  auto reference_written = start_thread([&] { write_reference(reference); });
  if (nvbwt_) {
    write_for_nvbwt(reference, sorters);
  } else {
    if (bwa_) {
      row_files_.push_back(bwa_bwt(files_.at(kBwt), job_.threads()));
      row_files_.push_back(bwa_sa(files_.at(".sa"), sample_interval()));
    }
    if (mem2_)
      row_files_.push_back(mem2_bwt(files_.at(kMem2Bwt), reference.text().length, job_.threads()));
    write_rows(reference.text(), sorters);
  }
  reference_written.get();
  std::map<std::string_view, fs::path> paths;
  for (auto& [extension, file] : files_) {
    file.finish();
    paths[extension] = file.temporary_path();
  }
  return paths;
}

void IndexWriter::write_reference(const Reference& reference) {
  const Text forward{reference.words.data(), reference.bases};
  if (files_.contains(".pac")) write_pac(forward, sink_of(".pac"));
  if (files_.contains(".wpac")) write_wpac(forward, 0, sink_of(".wpac"));
  if (files_.contains(".rpac")) write_pac(reference.reversed(), sink_of(".rpac"));
  write_ann(reference, sink_of(".ann"));
  write_amb(reference, sink_of(".amb"));
  if (mem2_) write_codes(forward.words, 0, reference.text().length, sink_of(".0123"));
}

void IndexWriter::write_for_nvbwt(const Reference& reference, Sorters& sorters) {
  const auto write_pair = [&](const Text& text, std::string_view bwt, std::string_view sa) {
    if (nvbwt_options_.crc) crcs_.push_back(0);
    row_files_.push_back(nvbwt_bwt(files_.at(bwt), job_.threads()));
    row_files_.push_back(nvbwt_sa(files_.at(sa)));
    return write_rows(text, sorters);
  };
  if (nvbwt_options_.crc) {
    crcs_.push_back(0);
    add_to_crc(reference.words.data(), 0, reference.bases);
  }
  const Summary forward = write_pair(reference.text(), kBwt, ".sa");
  // nvBWT reverses the bases into the memory that held the forward BWT.
  if (files_.contains(".rwpac"))
    write_wpac(reference.reversed(), forward.last_base, sink_of(".rwpac"));
  write_pair(reference.reversed(), kReversedBwt, ".rsa");
}

void IndexWriter::add_to_crc(const u64* words, u64 first, u64 count) {
  write_codes(words, first, count,
              [&](std::string_view codes) { crcs_.back() = crc32(codes, crcs_.back()); });
}

Summary IndexWriter::write_rows(const Text& text, Sorters& sorters) {
  auto counting = start_thread([text] {
    Counts counts{};
    count_bases({text.words, padded_words(text.length)}, text.length, counts);
    return counts;
  });
  Summary summary;
  sorters.sort(text, sample_interval(), [&](Slice& slice) {
    summary.primary = slice.primary.value_or(summary.primary);
    summary.last_base =
        slice.primary == text.length ? 3 : base_at(slice.symbols.data(), slice.rows - 1);
    if (nvbwt_options_.crc) {
      const u64 early = slice.primary ? summary.primary - slice.first_row : slice.rows;
      add_to_crc(slice.symbols.data(), 0, early);
      if (slice.primary) add_to_crc(slice.symbols.data(), early + 1, slice.rows - early - 1);
    }
    add(slice);
  });
  const Counts counts = counting.get();
  std::partial_sum(counts.begin(), counts.end(), summary.at_most.begin());
  for (const auto& written : deliveries_.back().writes) written.get();
  deliveries_.clear();
  for (const auto& file : row_files_) file->finish(summary);
  row_files_.clear();
  return summary;
}

void IndexWriter::add(Slice& slice) {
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

bool IndexWriter::keeps_pac() const {
  std::error_code unreadable;
  return files_.contains(".pac") && fs::is_regular_file(path_of(".pac"), unreadable) &&
         same_content(path_of(".pac"), files_.at(".pac").temporary_path());
}

void IndexWriter::remove_stale(std::string_view extension) {
  std::error_code fault;
  const fs::path path = path_of(extension);
  if (files_.contains(extension) || !fs::exists(path, fault)) return;
  // bwa and bwa-mem2 share .pac, so the format not written stays if the bases are the same.
  if ((extension == kBwt || extension == kMem2Bwt) && !nvbwt_ && keeps_pac() &&
      !fs::exists(path_of(kReversedBwt), fault))
    return;
  fs::remove(path, fault);
  if (fault) throw resource_error("cannot remove {}: {}", path.string(), fault.message());
  job_.notice(
      fmt::format("removed {}, which belonged to the index that is replaced", path.string()));
}

std::vector<fs::path> IndexWriter::install() {
  for (const std::string_view extension : {kBwt, kMem2Bwt, kReversedBwt}) {
    if (files_.contains(extension)) files_.at(extension).remove_predecessor();
    remove_stale(extension);
  }
  // nvBowtie reads whichever packing it finds.
  if (nvbwt_) {
    for (const char* extension : {".pac", ".rpac", ".wpac", ".rwpac"}) remove_stale(extension);
  }
  std::vector<fs::path> paths;
  for (const std::string_view extension : extensions_) {
    files_.at(extension).commit();
    paths.push_back(path_of(extension));
  }
  return paths;
}

}  // namespace surewarp::index
