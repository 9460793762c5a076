// What `samtools faidx` and `samtools dict` write.
//
//   .fai   for each record: name, length, offset, letters and bytes in a line, FASTQ's second
//   offset .gzi   for bgzip: count | where each block but the first starts, packed and unpacked
//   .dict  a SAM header: each record's name, length, MD5 in capitals, and file

#include "index/formats/samtools.hpp"

#include <fmt/format.h>

#include <string>
#include <unordered_set>

#include "core/errors.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "index/fasta/source.hpp"
#include "index/formats/format.hpp"
#include "io/gzip/decoders.hpp"
#include "io/output.hpp"

namespace surewarp::index {
namespace {

namespace fs = std::filesystem;

/// samtools passes over a record without lines, and over a name that it has listed.
void write_fai(const Material& material, const ByteSink& sink) {
  const Reference& reference = material.reference;
  require_host_memory(kBytesToListAName * reference.records.size(), "listing the records");
  std::unordered_set<std::string_view> listed;
  Buffered out(sink);
  for (u64 i = 0; i < reference.records.size(); ++i) {
    const Record& record = reference.records[i];
    const RecordLines& lines = reference.lines[i];
    if (lines.bytes == 0 || !listed.insert(record.name()).second) continue;
    out.print("{}\t{}\t{}\t{}\t{}", record.name(), record.length, lines.offset, lines.letters,
              lines.bytes);
    if (lines.qualities_offset > 0) out.print("\t{}", lines.qualities_offset);
    out.add("\n");
  }
  out.flush();
}

/// What its header says (SAM specification, 4.1); 0 if no block starts there.
u64 bgzip_block_bytes(const InputFile& file, u64 offset) {
  std::string header(io::gzip::kBgzipHeaderBytes, '\0');
  header.resize(file.read_at(offset, header));
  if (!io::gzip::starts_bgzip_member(header)) return 0;
  return 1 + static_cast<u8>(header[16]) + u64{256} * static_cast<u8>(header[17]);
}

void write_gzi(const Material& material, const ByteSink& sink) {
  const InputFile file(material.reference.paths[0]);
  std::vector<u64> starts;
  u64 unpacked = 0;
  for (u64 packed = 0; packed < file.size();) {
    material.job.poll();
    const u64 end = packed + bgzip_block_bytes(file, packed);
    if (end == packed) {
      throw input_error(
          "{} is not bgzip's from byte {} on, so samtools cannot seek in it; unpack "
          "it, and compress it again with bgzip",
          file.name(), packed);
    }
    std::array<u32, 1> size{};  // unpacked
    file.read_at(end - sizeof size, writable_bytes_of(size));
    if (size[0] > 0 && unpacked > 0) starts.insert(starts.end(), {packed, unpacked});
    unpacked += size[0];
    packed = end;
  }
  sink(bytes_of(std::array<u64, 1>{starts.size() / 2}));
  sink(bytes_of(starts));
}

std::string md5_of(const Material& material, const Record& record) {
  Md5 hash;
  std::string letters;
  for (u64 done = 0; done < record.length; done += letters.size()) {
    material.job.poll();
    letters.resize(std::min(record.length - done, 256 * kKiB));
    spell_letters(material.reference, record.offset + done, letters);
    hash.add(letters);
  }
  return hash.finish();
}

void write_dict(const Material& material, const ByteSink& sink) {
  constexpr u64 kRecordsAtOnce = 64 * kKiB;
  const Reference& reference = material.reference;
  std::vector<std::string> places(reference.paths.size());
  for (u64 i = 0; i < places.size(); ++i) {
    std::error_code no_file;
    const std::string path = fs::canonical(reference.paths[i], no_file).generic_string();
    // A control character would end the field or the line.
    if (!no_file && !names_a_stream(reference.paths[i])) {
      places[i] =
          (path.starts_with('/') ? "\tUR:file://" : "\tUR:file:///") + escape_controls(path, "");
    }
  }
  Buffered out(sink);
  out.add("@HD\tVN:1.0\tSO:unsorted\n");
  std::vector<std::string> hashes;
  for (std::span rest(reference.records); !rest.empty(); rest = rest.subspan(hashes.size())) {
    hashes.resize(std::min<u64>(rest.size(), kRecordsAtOnce));
    parallel_tasks(material.job.threads(), hashes.size(),
                   [&](u64 i) { hashes[i] = md5_of(material, rest[i]); });
    for (u64 i = 0; i < hashes.size(); ++i) {
      out.print("@SQ\tSN:{}\tLN:{}\tM5:{}{}\n", rest[i].name(), rest[i].length, hashes[i],
                places[rest[i].file]);
    }
  }
  out.flush();
}

IndexFormat fai_with(std::string_view extension, void (*write)(const Material&, const ByteSink&)) {
  return {.id = Format::fai,
          .name = "fai",
          .files = {FileSpec{.extension = extension, .write = write, .stem = Stem::fasta}},
          .told_by = extension,
          .amend_rules = [](ReadingRules& rules) { rules.keeps_lines = true; }};
}

}  // namespace

IndexFormat fai_format() { return fai_with(".fai", write_fai); }
IndexFormat fai_blocks() { return fai_with(".gzi", write_gzi); }

IndexFormat dict_format() {
  return {.id = Format::dict,
          .name = "dict",
          .files = {FileSpec{
              .extension = ".dict", .write = write_dict, .stem = Stem::fasta_without_extension}},
          .amend_rules = [](ReadingRules& /*rules*/) {}};
}

bool is_bgzip(const fs::path& path) { return bgzip_block_bytes(InputFile(path), 0) > 0; }

fs::path without_fasta_extension(fs::path path) {
  if (io::named_as_compressed(path)) path.replace_extension();
  const auto extensions = split(".fa .fasta .fna .fas .ffn .frn .faa .mfa .txt .fq .fastq");
  if (std::ranges::count(extensions, io::extension_of(path)) > 0) path.replace_extension();
  return path;
}

}  // namespace surewarp::index
