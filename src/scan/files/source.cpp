#include "scan/files/source.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/os/memory.hpp"
#include "core/words.hpp"
#include "io/foreign_formats.hpp"
#include "io/npy.hpp"
#include "io/output.hpp"
#include "scan/files/fortran.hpp"

namespace surewarp::scan {
namespace {

Type type_in(const io::NpyHeader& header, const std::string& file) {
  for (const TypeTraits& row : kTypes) {
    if (row.kind == header.kind && row.bytes == header.element_bytes) return row.type;
  }
  throw input_error(
      "{} holds elements of type {}{}; convert them to integers, or to floats of at most 64 bits",
      file, header.kind, header.element_bytes);
}

void swap_bytes(void* elements, u64 count, u32 element_bytes) {
  with_word(element_bytes, [&](auto word) {
    auto* words = static_cast<decltype(word)*>(elements);
    for (u64 i = 0; i < count; ++i)
      words[i] = __builtin_bswap64(words[i]) >> (64 - 8 * sizeof word);
  });
}

class NpySource final : public Source {
 public:
  NpySource(const Job& job, io::Input input)
      : job_(job), input_(std::move(input)), header_(io::read_npy_header(input_)) {
    facts_ = {input_.name(), Format::npy, type_in(header_, input_.name()), header_.count,
              header_.shape};
    const InputFile* file = input_.plain_file();
    const u64 end = input_.position() + header_.count * size_of(facts_.type);
    if (file != nullptr) excess_ = std::max(*file->size(), end) - end;
    facts_.has_more = file == nullptr || excess_ > 0;
    const auto axes = std::ranges::count_if(header_.shape, [](u64 size) { return size > 1; });
    if (!header_.fortran_order || axes < 2 || header_.count == 0) return;
    if (file == nullptr) {
      throw input_error(
          "{} is stored in Fortran order, which cannot be read from a pipe or a compressed file; "
          "save it to a plain file first",
          input_.name());
    }
    fortran_.emplace(job, *file, input_.position(), header_.shape, size_of(facts_.type),
                     std::clamp(available_host_memory() / 8, kMiB, FortranReader::kSlabBytes));
  }

  u64 read(void* elements, u64 size) override {
    const u32 width = size_of(facts_.type);
    size = std::min(size, header_.count - done_);
    const std::span bytes(static_cast<char*>(elements), size * width);
    if (fortran_) {
      fortran_->read(bytes);
    } else if (const u64 got = input_.read(bytes); got < bytes.size()) {
      throw input_error("{} is cut short: it holds {} of its {} elements", input_.name(),
                        done_ + got / width, header_.count);
    }
    if (header_.big_endian)
      swap_bytes(elements, size * width / part_size_of(facts_.type), part_size_of(facts_.type));
    done_ += size;
    if (done_ == header_.count && !std::exchange(finished_, true)) finish();
    return size;
  }

 private:
  /// Reads on to the end, where a compressed stream has its checksum.
  void finish() {
    std::string rest(64 * kKiB, '\0');
    while (const u64 size = input_.plain_file() == nullptr ? input_.read(rest) : 0) {
      job_.progress("reading past the array", excess_ += size, 0);
    }
    if (excess_ > 0) {
      job_.warn(
          fmt::format("{}: ignoring {} after the array; of several arrays in one file, only the "
                      "first is scanned",
                      input_.name(), counted(excess_, "byte")));
    }
  }

  const Job& job_;
  io::Input input_;
  io::NpyHeader header_;
  std::optional<FortranReader> fortran_;
  u64 done_ = 0;
  u64 excess_ = 0;  // bytes after the array
  bool finished_ = false;
};

/// Any bytes are valid elements, so it never guesses at compression.
class RawSource final : public Source {
 public:
  RawSource(const std::filesystem::path& path, Type type) : file_(path) {
    facts_ = {.name = file_.name(), .format = Format::raw, .type = type};
    if (file_.size()) facts_.count = whole_elements(*file_.size());
  }

  u64 read(void* elements, u64 size) override {
    const u32 width = size_of(facts_.type);
    const std::span bytes(static_cast<char*>(elements), size * width);
    const u64 got = file_.read(bytes);
    if (bytes_read_ == 0 && std::string_view(bytes.data(), got).starts_with(io::kNpyMagic)) {
      throw input_error("{} is a .npy file; leave out --raw", file_.name());
    }
    whole_elements(bytes_read_ += got);
    return got / width;
  }

 private:
  u64 whole_elements(u64 bytes) const {  // NOLINT(modernize-use-nodiscard)
    if (bytes % size_of(facts_.type) != 0) {
      throw input_error("{} holds {} bytes, which are not whole elements of {}", file_.name(),
                        bytes, name_of(facts_.type));
    }
    return bytes / size_of(facts_.type);
  }

  InputFile file_;
  u64 bytes_read_ = 0;
};

void refuse_text_options(const FileOptions& options, const std::string& file) {
  if (!options.column.empty() || !options.key_column.empty() || options.decimal_comma ||
      options.header || options.separator || options.comments) {
    throw input_error(
        "{} is not text, so it has no columns, header, comments, separator or decimal comma", file);
  }
}

bool is_npy(const std::filesystem::path& path, io::Input& input) {
  if (input.peek(io::kNpyMagic.size()) == io::kNpyMagic) return true;
  io::refuse_foreign_format(input, "a .npy file or text");
  return io::extension_of(path) == ".npy";
}

}  // namespace

std::unique_ptr<Source> Source::open_marks(const Job& job, const std::filesystem::path& path,
                                           Segments::Kind kind) {
  io::Input input = io::Input::open(path, std::nullopt, job.threads());
  if (is_npy(path, input)) return std::make_unique<NpySource>(job, std::move(input));
  return open_text(job, std::move(input), {.key_column = kind == Segments::Kind::keys ? "1" : ""});
}

std::unique_ptr<Source> Source::open(const Job& job, const std::filesystem::path& path,
                                     const FileOptions& options) {
  if (options.raw) {
    if (!options.input_type) throw input_error("--raw needs --input-type, such as int32");
    refuse_text_options(options, path.string());
    return std::make_unique<RawSource>(path, *options.input_type);
  }
  io::Input input = io::Input::open(path, std::nullopt, job.threads());
  if (!is_npy(path, input)) return open_text(job, std::move(input), options);
  refuse_text_options(options, input.name());
  auto source = std::make_unique<NpySource>(job, std::move(input));
  if (const Facts& facts = source->facts(); options.input_type.value_or(facts.type) != facts.type) {
    throw input_error("{} holds {}, not {}; to compute in another type, pass --type", facts.name,
                      name_of(facts.type), name_of(*options.input_type));
  }
  return source;
}

}  // namespace surewarp::scan
