#include <algorithm>
#include <array>
#include <future>

#include "core/errors.hpp"
#include "core/file.hpp"
#include "core/memory.hpp"
#include "io/npy.hpp"
#include "scan/scanner.hpp"

namespace surewarp::scan {
namespace {

constexpr u64 kPieceBytes = 16 * kMiB;

/// The elements of a .npy file, in the host's byte order.
class ArrayReader {
 public:
  explicit ArrayReader(const std::filesystem::path& path)
      : input_(io::Input::open(path)), header_(io::read_npy_header(input_)) {
    const auto dimensions = std::ranges::count_if(header_.shape, [](u64 size) { return size > 1; });
    if (header_.fortran_order && dimensions > 1 && header_.count > 0) {
      throw input_error("{} is stored in Fortran order; save numpy.ascontiguousarray of it",
                        name());
    }
  }

  [[nodiscard]] const std::string& name() const { return input_.name(); }
  [[nodiscard]] const io::NpyHeader& header() const { return header_; }

  template <class T>
  void read(std::span<T> elements) {
    const std::span<char> bytes = writable_bytes_of(elements);
    const u64 size = input_.read(bytes);
    elements_read_ += size / sizeof(T);
    if (size < bytes.size()) {
      throw input_error("{} is cut short: it holds {} of its {} elements", name(), elements_read_,
                        header_.count);
    }
    if (!header_.big_endian) return;
    for (u64 i = 0; i < size; i += sizeof(T)) std::ranges::reverse(bytes.subspan(i, sizeof(T)));
  }

  /// Reads on to the end, where a compressed stream has its checksum.
  void finish(const Job& job) {
    std::string rest(64 * kKiB, '\0');
    u64 excess = 0;
    while (const u64 size = input_.read(rest))
      job.progress("reading past the array", excess += size, 0);
    if (excess > 0)
      job.notice(fmt::format("{}: {} bytes after the array were ignored", name(), excess));
  }

 private:
  io::Input input_;
  io::NpyHeader header_;
  u64 elements_read_ = 0;
};

template <class In, class Out>
Result stream(ArrayReader& reader, const std::filesystem::path& path, const Options& options) {
  const Job job(options.run);
  const u64 count = reader.header().count;
  const auto scanner = Scanner<In, Out>::create(job, options, count, kPieceBytes);
  const std::string header = io::format_npy_header(reader.header().kind, sizeof(Out), count);
  OutputFile file(path);
  file.require_space(header.size() + count * sizeof(Out));

  const auto input = host_array<In>(scanner->next_size());
  const std::array outputs{host_array<Out>(input.size()), host_array<Out>(input.size())};
  file.write(header);
  std::future<void> writing;  // of one piece, while the next is read and scanned
  for (u64 turn = 0; scanner->next_size() > 0; turn ^= 1) {
    const u64 size = scanner->next_size();
    const std::span<Out> output = outputs[turn].span().first(size);
    reader.read(input.span().first(size));
    scanner->scan_next(input.data(), output.data());
    if (writing.valid()) writing.get();
    writing = std::async([&file, output] { file.write(bytes_of(output)); });
  }
  if (writing.valid()) writing.get();
  reader.finish(job);
  Result result = scanner->result();
  file.commit();
  return result;
}

}  // namespace

Result scan_file(const std::filesystem::path& input, const std::filesystem::path& output,
                 const Options& options) {
  ArrayReader reader(input);
  const std::string type = fmt::format("{}{}", reader.header().kind, reader.header().element_bytes);
  const bool widen = options.op == Operator::sum && !options.keep_type;
  if (type == "i4" && widen) return stream<i32, i64>(reader, output, options);
  if (type == "i4") return stream<i32, i32>(reader, output, options);
  if (type == "i8") return stream<i64, i64>(reader, output, options);
  if (type == "f4") return stream<float, float>(reader, output, options);
  if (type == "f8") return stream<double, double>(reader, output, options);
  throw input_error(
      "{} holds elements of type {}; convert them to int32, int64, float32 or float64",
      reader.name(), type);
}

}  // namespace surewarp::scan
