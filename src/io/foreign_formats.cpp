#include "io/foreign_formats.hpp"

#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "io/decoders.hpp"
#include "io/npy.hpp"

namespace surewarp::io {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  std::string_view later;  // must follow in the first few KiB, where the start alone proves little
  ForeignFormat format;
};

constexpr std::string_view kAsCsv = "save the columns that you need as CSV";
constexpr std::string_view kAsFasta = "convert it to FASTA, as with seqret";
constexpr std::string_view kFromSam = "convert it to FASTA with samtools fasta";
constexpr std::string_view kUnpack = "unpack it first";
constexpr std::string_view kNul = "\0"sv;

constexpr ForeignFormat kArrow{"an Arrow or Feather file", kAsCsv};
constexpr ForeignFormat kEmbl{"an EMBL file", kAsFasta};
constexpr ForeignFormat kGenBank{"a GenBank file", kAsFasta};
constexpr ForeignFormat kExcel{"an Excel workbook", "save the sheet as CSV"};
constexpr ForeignFormat kRData{"an R data file", kAsCsv};
constexpr ForeignFormat kTwoBit{"a UCSC 2bit file", "convert it to FASTA with twoBitToFa"};
constexpr ForeignFormat kWebPage{"a web page (HTML)",
                                 "the download probably failed: fetch it again"};

constexpr auto kSignatures = std::to_array<Signature>({
    {"PAR1\x15", "", {"a Parquet file", kAsCsv}},
    {"ARROW1\0\0"sv, "", kArrow},
    {"FEA1\0"sv, "", kArrow},
    {"\xff\xff\xff\xff", "\x10\0\0\0\0\0"sv, {"an Arrow stream", kAsCsv}},
    {"ORC", kNul, {"an ORC file", kAsCsv}},
    {"Obj\x01", "", {"an Avro file", kAsCsv}},
    {"SIMPLE  =", "BITPIX  =", {"a FITS file", kAsCsv}},
    {"\x89HDF\r\n\x1a\n", "", {"an HDF5 file", kAsCsv}},
    {"CDF", kNul, {"a netCDF file", kAsCsv}},
    {"MATLAB ", "MAT-file", {"a MATLAB file", kAsCsv}},
    {"SQLite format 3\0"sv, "", {"an SQLite database", kAsCsv}},
    {"X\n\0\0\0"sv, "", kRData},
    {"RDX", "\nX\n\0"sv, kRData},
    {"\x80\x04\x95", "", {"a Python pickle", kAsCsv}},
    {"\x80\x05\x95", "", {"a Python pickle", kAsCsv}},
    {kNpyMagic, "", {"a NumPy .npy file", "write it as text, as with numpy.savetxt"}},
    {"\xd0\xcf\x11\xe0", "", kExcel},
    {kZipMagic, "xl/workbook", kExcel},
    {kZipMagic, "xl/worksheets/", kExcel},
    {kZipMagic, "xl/theme/", kExcel},
    {kZipMagic, "xl/_rels/", kExcel},
    {kZipMagic, "opendocument.spreadsheet", {"an OpenDocument spreadsheet", kExcel.remedy}},
    {"%PDF-", "%", {"a PDF document", "find the data as plain text"}},
    {"\x43\x27\x41\x1a", "", kTwoBit},
    {"\x1a\x41\x27\x43", "", kTwoBit},
    {"BAM\x01", "", {"a BAM file", kFromSam}},
    {"CRAM", kNul, {"a CRAM file", kFromSam}},
    {"@HD\tVN:", "", {"a SAM file", kFromSam}},
    {"@SQ\tSN:", "", {"a SAM file", kFromSam}},
    {"BCF\x02", "", {"a BCF file", "write what you need as text with bcftools"}},
    {"LOCUS       ", " bp    ", kGenBank},
    {"LOCUS       ", "\nDEFINITION  ", kGenBank},
    {"LOCUS       ", "\nORIGIN", kGenBank},
    {"ID   ", "; SV ", kEmbl},
    {"ID   ", " BP.\nXX", kEmbl},
    {"ID   ", "\nSQ   Sequence", kEmbl},
    {"version https://git-lfs", "", {"a Git LFS pointer", "fetch the file with git lfs pull"}},
    {"\x04\x22\x4d\x18", "", {"compressed with LZ4", kUnpack}},
    {"\x1f\x9d", "", {"compressed with compress (.Z)", kUnpack}},
    {"\xff\x06\0\0sNaPpY"sv, "", {"compressed with Snappy", kUnpack}},
    {"7z\xbc\xaf\x27\x1c", "", {"a 7z archive", kUnpack}},
    {"Rar!\x1a\x07", "", {"a RAR archive", kUnpack}},
});

/// These are matched in lower case, after any blanks.
constexpr auto kMarkup = std::to_array<Signature>({
    {"<?xml", "<votable", {"a VOTable", kAsCsv}},
    {"<votable", "", {"a VOTable", kAsCsv}},
    {"<!doctype html", "", kWebPage},
    {"<html", "</", kWebPage},
    {"<html", "<head", kWebPage},
    {"<head", "</title>", kWebPage},
    {"<!--", "<html", kWebPage},
    {"<?xml", "<html", kWebPage},
    {"<?xml", "", {"an XML document", "save the data in it as plain text"}},
});

std::optional<ForeignFormat> match(std::span<const Signature> signatures, std::string_view head) {
  const auto found = std::ranges::find_if(signatures, [&](const Signature& signature) {
    return head.starts_with(signature.start) &&
           head.find(signature.later, signature.start.size()) != std::string_view::npos;
  });
  return found != signatures.end() ? std::optional(found->format) : std::nullopt;
}

}  // namespace

std::optional<ForeignFormat> foreign_format(Input& input) {
  std::string_view head = input.peek(8 * kKiB);
  if (is_gzip(head) || is_otherwise_compressed(head)) {
    return ForeignFormat{"compressed twice", "unpack it once"};
  }
  if (head.starts_with("\xef\xbb\xbf")) head.remove_prefix(3);
  if (const auto format = match(kSignatures, head)) return format;
  return match(kMarkup, to_lower(trim(head)));
}

void refuse_foreign_format(Input& input, std::string_view wanted) {
  if (const auto format = foreign_format(input)) {
    throw input_error("{} is {}, not {}; {}", input.name(), format->name, wanted, format->remedy);
  }
}

}  // namespace surewarp::io
