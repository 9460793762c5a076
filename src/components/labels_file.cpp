#include "components/labels_file.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "io/npy.hpp"

namespace surewarp::components {
namespace {

constexpr u64 kPieceVertices = 2 * kMiB;
constexpr u64 kShareVertices = 64 * kKiB;

std::string format_lines(std::span<const u32> labels, u64 id) {
  constexpr u64 kDigits = 10;
  std::string text(labels.size() * 2 * (kDigits + 1), '\0');
  char* end = text.data();
  for (const u32 label : labels) {
    end = std::to_chars(end, end + kDigits, id++).ptr;
    *end++ = '\t';
    end = std::to_chars(end, end + kDigits, label).ptr;
    *end++ = '\n';
  }
  text.resize(end - text.data());
  return text;
}

}  // namespace

LabelsFile::LabelsFile(const std::filesystem::path& path, u64 vertices)
    : file_(path), is_array_(to_lower(path.extension().string()) == ".npy") {
  file_.require_space(vertices * sizeof(u32));  // no line of text is shorter either
}

void LabelsFile::write(const Job& job, const Result& result, u64 first_id) {
  if (is_array_) {
    const char kind = result.components <= u64{1} << 31 ? 'i' : 'u';  // SciPy's int32, if they fit
    file_.write(io::format_npy_header(kind, sizeof(u32), result.vertices));
  }
  for (u64 done = 0; done < result.vertices; done += kPieceVertices) {
    job.progress("writing labels", done, result.vertices);
    const std::span piece(result.labels.get() + done,
                          std::min(kPieceVertices, result.vertices - done));
    if (is_array_) {
      file_.write(bytes_of(piece));
      continue;
    }
    std::vector<std::string> texts(divide_up(piece.size(), kShareVertices));
    parallel_ranges(job.threads(), piece.size(), kShareVertices, [&](u64 begin, u64 end) {
      texts[begin / kShareVertices] =
          format_lines(piece.subspan(begin, end - begin), first_id + done + begin);
    });
    for (const std::string& text : texts) file_.write(text);
  }
  file_.commit();
}

}  // namespace surewarp::components
