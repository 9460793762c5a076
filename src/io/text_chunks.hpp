#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/job.hpp"
#include "core/os/file.hpp"
#include "io/input.hpp"

namespace surewarp::io {

/// Bytes past the end of a chunk that may be read, so that parsers can load whole words.
inline constexpr u64 kChunkPadding = 32;

struct ChunkSizes {
  u64 chunk_bytes = preferred_read_bytes();  ///< a longer line makes a longer chunk
  u64 max_line_bytes = 64 * kMiB;
};

using MergeStep = std::function<void()>;

/// The untyped form of `parse_chunks`: parsing a chunk returns the step that merges it.
void process_chunks(const Job& job, Input& input, const ChunkSizes& sizes,
                    const std::function<MergeStep(std::string_view)>& parse);

/// Cuts the rest of `input` into chunks of whole lines, each ending in LF. `parse(chunk)` runs on
/// all threads at once; `merge(its result)` runs for one chunk at a time, in file order. Faults
/// thrown by `merge` are thus the file's earliest, the same on every run.
template <class Parse, class Merge>
void parse_chunks(const Job& job, Input& input, const ChunkSizes& sizes, Parse parse, Merge merge) {
  process_chunks(job, input, sizes, [&](std::string_view chunk) -> MergeStep {
    auto parsed = std::make_shared<decltype(parse(chunk))>(parse(chunk));
    return [&merge, parsed] { merge(std::move(*parsed)); };
  });
}

/// The same with a third step, for work that needs what `merge` found out, but no order. `merge`
/// may change the parsed chunk; `use` then gets it, on all threads at once.
template <class Parse, class Merge, class Use>
void parse_chunks(const Job& job, Input& input, const ChunkSizes& sizes, Parse parse, Merge merge,
                  Use use) {
  using Parsed = decltype(parse(std::string_view()));
  std::mutex mutex;
  std::vector<Parsed> merged;
  const auto use_merged = [&] {
    for (std::unique_lock lock(mutex); !merged.empty(); lock.lock()) {
      const Parsed parsed = std::move(merged.back());
      merged.pop_back();
      lock.unlock();
      use(parsed);
    }
  };
  parse_chunks(
      job, input, sizes,
      [&](std::string_view chunk) {
        use_merged();
        return parse(chunk);
      },
      [&](Parsed parsed) {
        merge(parsed);
        const std::scoped_lock lock(mutex);
        merged.push_back(std::move(parsed));
      });
  use_merged();
}

}  // namespace surewarp::io
