#include "index/formats/writer.hpp"

#include <algorithm>
#include <array>
#include <future>
#include <mutex>
#include <numeric>
#include <utility>

#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "index/sort/order.hpp"

namespace surewarp::index {
namespace {

/// For the files that are being written at one time.
constexpr u64 kBufferBytes = 6 * kMiB;

using RowFiles = std::vector<std::unique_ptr<RowFile>>;

/// Passes slices to the files, with a thread for each file, so that the sort need not wait.
class SlicePipeline {
 public:
  static constexpr u64 kMaxSlices = 3;

  explicit SlicePipeline(const RowFiles& files) : files_(files), threads_(files.size()) {}

  /// A `SliceSink`.
  void add(Slice& slice) {
    for (SideThread& thread : threads_) thread.finish(kMaxSlices - 1);
    Slice& oldest = slices_[added_++ % kMaxSlices];
    std::swap(oldest, slice);
    for (u64 i = 0; i < files_.size(); ++i) {
      threads_[i].enqueue([&file = *files_[i], &oldest] { file.add(oldest); });
    }
  }

  void drain() {
    for (SideThread& thread : threads_) thread.finish();
  }

 private:
  const RowFiles& files_;
  std::array<Slice, kMaxSlices> slices_;
  u64 added_ = 0;
  std::vector<SideThread> threads_;  // last, so that they end before their slices
};

void add_to_crc(const u64* words, u64 first, u64 count, u32& crc) {
  write_codes(words, first, count, [&](std::string_view codes) { crc = crc32(codes, crc); });
}

/// The CRC-32 of the BWT, one code a byte.
class BwtCrc final : public RowFile {
 public:
  explicit BwtCrc(std::vector<u32>& crcs) : crcs_(crcs) {}

  void add(const Slice& slice) override {
    const u64 early = slice.primary ? *slice.primary - slice.first_row : slice.rows;
    add_to_crc(slice.symbols.data(), 0, early, crc_);
    if (slice.primary) add_to_crc(slice.symbols.data(), early + 1, slice.rows - early - 1, crc_);
  }

  void finish(const Summary& /*summary*/) override { crcs_.push_back(crc_); }

 private:
  std::vector<u32>& crcs_;
  u32 crc_ = 0;
};

u32 least_interval(const std::vector<FileSpec>& files) {
  return std::ranges::min(files, {}, &FileSpec::sample_interval).sample_interval;
}

Counts count_text(const Job& job, const Text& text) {
  std::mutex mutex;
  Counts totals{};
  parallel_ranges(job.threads(), text.length, 64 * kMiB, [&](u64 begin, u64 end) {
    Counts counts{};
    count_bases({text.words + begin / kWordBases, divide_up(end - begin, kWordBases)}, end - begin,
                counts);
    const std::scoped_lock lock(mutex);
    std::ranges::transform(totals, counts, totals.begin(), std::plus());
  });
  return totals;
}

/// `crcs` is null unless that of the BWT is wanted.
void write_rows(const Material& material, const std::vector<FileSpec>& specs, Sorters& sorters,
                IndexFiles& files, std::vector<u32>* crcs) {
  const Text& text = material.text;
  const u32 interval = least_interval(specs);
  const bool from_last_row = std::ranges::any_of(specs, &FileSpec::counts_from_last_row);
  const std::shared_future counts = start_thread([&] { return count_text(material.job, text); });
  RowFiles row_files;
  for (const FileSpec& spec : specs) {
    if (spec.open)
      row_files.push_back(spec.open({material, files.at(spec.extension), interval, counts}));
  }
  if (crcs != nullptr) row_files.push_back(std::make_unique<BwtCrc>(*crcs));

  Summary summary;
  SlicePipeline pipeline(row_files);
  const auto phase = static_cast<u32>(from_last_row ? text.length % interval : 0);
  sorters.sort(text, {interval, phase}, [&](Slice& slice) {
    summary.primary = slice.primary.value_or(summary.primary);
    summary.last_base =
        slice.primary == text.length ? 3 : base_at(slice.symbols.data(), slice.rows - 1);
    pipeline.add(slice);
  });
  std::partial_sum(counts.get().begin(), counts.get().end(), summary.at_most.begin());
  pipeline.drain();
  for (const auto& file : row_files) file->finish(summary);
}

/// Writes those of the files that need no sort, beside the caller.
std::future<void> start_writing(const Material& material, const std::vector<FileSpec>& specs,
                                IndexFiles& files) {
  return start_thread([material, &specs, &files] {
    for (const FileSpec& spec : specs) {
      if (!spec.write) continue;
      spec.write(material, [&](std::string_view bytes) {
        material.job.poll();
        files.at(spec.extension).write(bytes);
      });
    }
  });
}

/// What the writers hold while they get slices of so many rows.
u64 writers_bytes(const Job& job, const Formats& formats, const std::vector<FileSpec>& files,
                  u64 rows) {
  const FileSpec& table = *std::ranges::max_element(files, {}, &FileSpec::table_bytes);
  // A format holds up to a byte a row, and bwa-mem2 two. Only these three can share a text.
  const u64 sharing = includes(formats, Format::bwa) + includes(formats, Format::minibwa) +
                      2 * includes(formats, Format::bwa_mem2);
  return kBufferBytes + SlicePipeline::kMaxSlices * slice_bytes(rows, least_interval(files)) +
         std::max<u64>(sharing, 1) * rows +
         (table.host_bytes != nullptr ? table.host_bytes(table.table_bytes, job.threads()) : 0);
}

}  // namespace

u64 plan_writing(const Job& job, const Formats& formats, const Texts& texts, Sorters& sorters) {
  const std::vector<FileSpec> files = files_of(formats);
  const u32 interval = least_interval(files);
  // Two of Bowtie 2's files list the fragments at once, and .fai keeps a set of the names.
  const Reference& reference = texts.reference();
  const u64 list_bytes =
      (includes(formats, Format::bowtie2) ? 3 * sizeof(Fragment) : 0) *
          (reference.records.size() + reference.holes.size()) +
      (includes(formats, Format::fai) ? kBytesToListAName : 0) * reference.records.size();
  const auto own_bytes = [&](u64 rows) {
    return texts.further_bytes(false) + list_bytes + writers_bytes(job, formats, files, rows);
  };
  sorters.plan(texts.longest(), interval, own_bytes);
  return std::max(sorters.host_bytes(interval) + own_bytes(sorters.largest_batch()),
                  texts.further_bytes(true));
}

u64 least_host_bytes(const Job& job, const Formats& formats, u64 bases, bool on_gpu,
                     bool verifies) {
  constexpr u64 kProgramBytes = 16 * kMiB;
  const std::vector<FileSpec> files = files_of(formats);
  u64 length = 1;
  bool keeps_pieces = includes(formats, Format::dict);
  for (const FileSpec& file : files) {
    if (!file.text) continue;
    length = std::max(length, file.text->copies() * bases);
    keeps_pieces |= !file.text->reversed && file.text != files[0].text;
  }
  length = std::min(length, kMaxTextLength);
  const Plan plan = smallest_plan(length, Processor::cpu);
  const u64 sorting = (on_gpu ? 0 : planned_bytes(plan, length, Processor::cpu)) +
                      slice_bytes(plan.batch_size, least_interval(files)) +
                      writers_bytes(job, formats, files, plan.batch_size);
  u64 most = length / 4 + (keeps_pieces ? bases / 4 + sorting : std::max(bases / 4, sorting));
  for (const IndexFormat& format : formats) {
    const auto proof = static_cast<u64>(on_gpu ? 0 : format.check_bytes_per_base * bases);
    if (verifies) most = std::max(most, proof + format.table_check_bytes);
  }
  return (most + kProgramBytes) / 7 * 8;  // a cap keeps up to an eighth for what no plan counts
}

std::vector<u32> write_index(const Job& job, Texts& texts, Sorters* sorters, IndexFiles& files,
                             bool with_crcs) {
  const Reference& reference = texts.reference();
  const std::vector<FileSpec> specs = files_of(files.formats());
  const auto those = [&](auto is_wanted) {
    std::vector<FileSpec> some;
    std::ranges::copy_if(specs, std::back_inserter(some), is_wanted);
    return some;
  };
  double disk_bytes = 0;
  for (const FileSpec& spec : specs) {
    const bool lacks_holes = spec.text && spec.text->fill == nullptr;
    disk_bytes +=
        spec.bytes_per_base * (reference.bases - (lacks_holes ? reference.ambiguous_bases : 0)) +
        spec.table_bytes;
  }
  files.at(specs.front().extension).require_space(static_cast<u64>(disk_bytes));

  const auto textless = those([](const FileSpec& spec) { return !spec.text; });
  auto writing_textless = start_writing({job, reference, {}}, textless, files);
  std::vector<u32> crcs;
  for (u64 turn = 1; texts.has_text(); texts.next(job), ++turn) {
    const Material material{job, reference, texts.text()};
    const auto own =
        those([&](const FileSpec& spec) { return spec.text && texts.is_from(*spec.text); });
    auto writing_unsorted = start_writing(material, own, files);
    const bool has_crc = with_crcs && std::ranges::any_of(own, [](const FileSpec& spec) {
                           return spec.extension == ".rbwt" || spec.extension == ".bwt";
                         });
    if (has_crc && crcs.empty()) {
      add_to_crc(material.text.words, 0, reference.bases, crcs.emplace_back());
    }
    if (std::ranges::any_of(own, [](const FileSpec& spec) { return spec.open != nullptr; })) {
      if (texts.count() > 1) {
        job.notice(fmt::format("text {} of {}, for {}", turn, texts.count(), own.back().extension));
      }
      write_rows(material, own, *sorters, files, has_crc ? &crcs : nullptr);
    }
    writing_unsorted.get();
  }
  writing_textless.get();
  return crcs;
}

}  // namespace surewarp::index
