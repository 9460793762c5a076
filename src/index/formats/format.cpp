#include "index/formats/format.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/words.hpp"

namespace surewarp::index {

Format parse_format(std::string_view name) {
  std::vector<std::string_view> names;
  std::vector<Format> ids;
  for (const IndexFormat* format : kAllFormats) {
    if (std::ranges::count(ids, format->id) > 0) continue;  // a variant
    names.push_back(format->name);
    ids.push_back(format->id);
  }
  return ids[find_choice(name, names)];
}

bool clashes(const IndexFormat& format, const Formats& others) {
  return std::ranges::any_of(others, [&](const IndexFormat* other) {
    if (other->rules == format.rules) return other->id == format.id && other != &format;
    return std::ranges::find_first_of(format.files, other->files, {}, &FileSpec::extension,
                                      &FileSpec::extension) != format.files.end();
  });
}

Formats formats_to_write(const Options& options) {
  const auto wanted = [&](Format id) { return std::ranges::count(options.formats, id) > 0; };
  const NvbwtOptions& nvbwt = options.nvbwt;
  if (!wanted(Format::nvbwt) && (nvbwt.max_length || nvbwt.word_packing || nvbwt.crc)) {
    throw input_error("--max-length, --word-packing and --crc need --format nvbwt");
  }
  const IndexFormat* other_packing = nvbwt.word_packing ? &nvbwt_format : &nvbwt_format_in_words;
  Formats formats;
  for (const IndexFormat* format : kAllFormats) {
    if (!wanted(format->id) || format == other_packing) continue;
    if (!formats.empty() && format->rules != formats[0]->rules) {
      throw input_error(
          "the format {} cannot share a run with {}; write it alone, under its own prefix",
          format->name, formats[0]->name);
    }
    formats.push_back(format);
  }
  if (formats.empty()) throw input_error("no format was asked for; pass --format bwa or another");
  return formats;
}

std::vector<FileSpec> files_of(const Formats& formats) {
  std::vector<FileSpec> files;
  for (const IndexFormat* format : formats) {
    for (const FileSpec& file : format->files) {
      if (std::ranges::count(files, file.extension, &FileSpec::extension) == 0)
        files.push_back(file);
    }
  }
  return files;
}

}  // namespace surewarp::index
