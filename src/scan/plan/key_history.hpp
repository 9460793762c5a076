#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/os/memory.hpp"
#include "surewarp/scan.hpp"

namespace surewarp::scan {

/// Finds the first key that starts a second segment, which a reader used to group-by does not
/// expect. It remembers 63-bit hashes of the first `capacity` keys, in 16 bytes each.
class KeyHistory {
 public:
  explicit KeyHistory(u64 capacity = kMiB) : room_(capacity) {}

  /// Takes the key of each segment in turn. It is true at most once.
  [[nodiscard]] bool comes_back(std::string_view key) {
    return comes_back(std::hash<std::string_view>()(key));
  }

  /// Takes the next piece of numeric keys, the first of which has the index `start` in its array.
  /// After the first piece, the key before that one goes in front. Returns a warning, at most once.
  [[nodiscard]] std::optional<std::string> add(const View& keys, u64 start);

  /// What to tell the user about that key.
  [[nodiscard]] static std::string warning(std::string_view key);

 private:
  bool comes_back(u64 key);

  u64 room_;
  u64 highest_ = 0;
  bool found_ = false;
  Array<u64> slots_;
};

}  // namespace surewarp::scan
