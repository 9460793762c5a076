#include "index/bwa_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>

namespace surewarp::index {
namespace {

constexpr u64 kMaxDeliveries = 3;
constexpr u64 kBwtHeaderBytes = 5 * sizeof(u64);
constexpr u64 kSaHeaderBytes = 7 * sizeof(u64);

void write_pac(const Reference& reference, OutputFile& file) {
  const u64 whole_bytes = reference.bases / 4;
  std::vector<u64> buffer(std::min(128 * kKiB, whole_bytes / sizeof(u64) + 1));
  for (u64 done = 0; done < whole_bytes;) {
    const u64 bytes = std::min(whole_bytes - done, buffer.size() * sizeof(u64));
    const auto words =
        reference.words.span().subspan(done / sizeof(u64), divide_up(bytes, sizeof(u64)));
    std::ranges::transform(words, buffer.begin(), [](u64 word) { return __builtin_bswap64(word); });
    file.write(bytes_of(buffer).substr(0, bytes));
    done += bytes;
  }
  const u64 rest = reference.bases % 4;
  const u64 last =
      rest > 0 ? first_bases(bases_at(reference.words.data(), 4 * whole_bytes), rest) : 0;
  file.write(bytes_of(std::array{static_cast<u8>(last >> 56), static_cast<u8>(rest)}));
}

/// Writes `text`, then what `format(output iterator, item)` adds for each item.
template <class Item, class Format>
void write_table(OutputFile& file, std::string text, const std::vector<Item>& items,
                 Format format) {
  for (const Item& item : items) {
    format(std::back_inserter(text), item);
    if (text.size() >= kMiB) file.write(std::exchange(text, {}));
  }
  file.write(text);
}

void write_ann(const Reference& reference, OutputFile& file) {
  write_table(file, fmt::format("{} {} 11\n", reference.bases, reference.records.size()),
              reference.records, [](auto out, const Record& record) {
                fmt::format_to(out, "0 {} {}\n{} {} {}\n", record.name,
                               record.comment.empty() ? "(null)" : record.comment, record.offset,
                               record.length, record.holes);
              });
}

void write_amb(const Reference& reference, OutputFile& file) {
  write_table(
      file,
      fmt::format("{} {} {}\n", reference.bases, reference.records.size(), reference.holes.size()),
      reference.holes, [](auto out, const Hole& hole) {
        fmt::format_to(out, "{} {} {}\n", hole.offset, hole.length, hole.letter);
      });
}

/// Runs `step` on a new thread once the `earlier` steps have succeeded.
template <class Step>
std::shared_future<void> run_after(std::vector<std::shared_future<void>> earlier, Step step) {
  return std::async(std::launch::async, [earlier = std::move(earlier), step]() mutable {
    for (const auto& future : std::exchange(earlier, {})) {
      if (future.valid()) future.get();
    }
    step();
  });
}

}  // namespace

BwaPaths bwa_paths(const std::filesystem::path& prefix) {
  BwaPaths paths;
  std::ranges::transform(kBwaExtensions, paths.begin(), [&](std::string_view extension) {
    return std::filesystem::path(prefix) += extension;
  });
  return paths;
}

BwaWriter::BwaWriter(const BwaPaths& paths, unsigned threads)
    : pac_(paths[0]),
      ann_(paths[1]),
      amb_(paths[2]),
      sa_(paths[3]),
      bwt_(paths[4]),
      blocks_(threads) {}

BwaWriter::~BwaWriter() {
  for (const Delivery& delivery : deliveries_) {
    for (const auto& step :
         {delivery.laid_out, delivery.blocks_written, delivery.samples_written}) {
      if (step.valid()) step.wait();
    }
  }
}

// A row takes a quarter of a byte as a symbol, a quarter in samples and half a byte in a block.
u64 BwaWriter::buffer_bytes(u64 rows) { return (kMaxDeliveries + 1) * rows; }

void BwaWriter::start(const Reference& reference) {
  bwt_.require_space(reference.bases + reference.bases / 2 + reference.bases / 4);
  bwt_.write(std::string(kBwtHeaderBytes, '\0'));
  sa_.write(std::string(kSaHeaderBytes, '\0'));
  reference_written_ = std::async(std::launch::async, [this, &reference] {
    write_pac(reference, pac_);
    write_ann(reference, ann_);
    write_amb(reference, amb_);
    for (OutputFile* file : {&pac_, &ann_, &amb_}) file->finish();
  });
}

void BwaWriter::add(Slice& slice) {
  if (slice.primary) primary_ = *slice.primary;
  const Delivery none;
  const Delivery& previous = deliveries_.empty() ? none : deliveries_.back();
  Delivery& delivery = deliveries_.emplace_back();
  std::swap(delivery.slice, slice);
  if (deliveries_.size() > kMaxDeliveries) {
    Delivery& oldest = deliveries_.front();
    oldest.blocks_written.get();
    oldest.samples_written.get();
    slice = std::move(oldest.slice);
    delivery.blocks = std::move(oldest.blocks);
    deliveries_.pop_front();
  }
  delivery.laid_out = run_after(
      {previous.laid_out}, [this, &delivery] { blocks_.add(delivery.slice, delivery.blocks); });
  delivery.blocks_written = run_after({previous.blocks_written, delivery.laid_out},
                                      [this, &delivery] { bwt_.write(bytes_of(delivery.blocks)); });
  delivery.samples_written = run_after({previous.samples_written}, [this, &delivery] {
    const u64 row_zero = delivery.slice.first_row == 0 ? 1 : 0;  // which the file leaves out
    sa_.write(bytes_of(std::span(delivery.slice.samples).subspan(row_zero)));
  });
}

BwaPaths BwaWriter::finish() {
  reference_written_.get();
  deliveries_.back().blocks_written.get();
  deliveries_.back().samples_written.get();
  deliveries_.clear();
  bwt_.write(blocks_.tail());

  std::array<u64, 7> header{primary_};
  const std::array<u64, 4> totals = blocks_.totals();
  std::partial_sum(totals.begin(), totals.end(), &header[1]);
  header[5] = kBwaSampleInterval;
  header[6] = header[4];
  bwt_.overwrite_start(bytes_of(header).substr(0, kBwtHeaderBytes));
  sa_.overwrite_start(bytes_of(header));
  bwt_.finish();
  sa_.finish();
  return {pac_.temporary_path(), ann_.temporary_path(), amb_.temporary_path(), sa_.temporary_path(),
          bwt_.temporary_path()};
}

void BwaWriter::install() {
  bwt_.remove_predecessor();
  for (OutputFile* file : {&pac_, &ann_, &amb_, &sa_, &bwt_}) file->commit();
}

}  // namespace surewarp::index
