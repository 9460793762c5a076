#pragma once

#include <cstdint>

#include "surewarp/scan.hpp"

#pragma GCC visibility push(default)

// What the templates of scan.cuh need from the compiled library.
namespace surewarp::scan::detail {

/// An array, as far as the checks of arguments care.
struct Extent {
  const void* data;
  std::uint64_t count;
  std::uint64_t element_bytes;
  const char* name;
};

void require_on_device(const Extent& array);
void require_apart(const Extent& array, const Extent& output);
void require_same_or_apart(const Extent& input, const Extent& output);
void require_whole_rows(std::uint64_t count, std::uint64_t row_length);

/// The state through which the blocks of a scan talk, lent for the launches of one call on the
/// current card. It is either cleared or as a finished scan left it.
class Workspace {
 public:
  /// A stream's state is cleared after this many calls, long before its tags could repeat.
  static constexpr std::uint32_t kCallsBetweenClears = 1 << 16;

  Workspace(Stream stream, std::uint64_t bytes);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  [[nodiscard]] void* state() const { return state_; }

 private:
  struct Kept;
  static Kept* borrow(Stream stream);
  void release() noexcept;

  Stream stream_;
  Kept* kept_;  // null if the state is this call's own
  void* state_ = nullptr;
};

}  // namespace surewarp::scan::detail

#pragma GCC visibility pop
