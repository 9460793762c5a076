#include "scan/plan/key_history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "scan/plan/heads.hpp"

namespace surewarp::scan {

bool KeyHistory::comes_back(u64 key) {
  const bool is_new = key > highest_;  // which spares sorted keys the search of a full table
  highest_ = std::max(highest_, key);
  if (found_ || (is_new && room_ == 0)) return false;
  if (slots_.size() == 0) {
    const u64 size = std::bit_ceil(2 * room_);
    require_host_memory(2 * size * sizeof(u64), "remembering the keys");  // the scan needs some too
    slots_ = host_array<u64>(size);
  }
  const u64 hash = scramble(key) | 1;  // 0 is an empty slot
  const u64 mask = slots_.size() - 1;
  u64 slot = hash >> 1 & mask;
  while (slots_[slot] != 0 && slots_[slot] != hash) slot = (slot + 1) & mask;
  found_ = slots_[slot] == hash;
  if (room_ > 0) {
    slots_[slot] = hash;
    --room_;
  }
  return found_;
}

std::optional<std::string> KeyHistory::add(const View& keys, u64 start) {
  const u64 first = start > 0 ? 1 : 0;
  if (found_) return std::nullopt;
  const u64 index = with_marks(Segments::by_keys(keys), [&](auto by) {
    for (u64 i = first; i < keys.count; ++i) {
      if (i > 0 && by.marks[i] == by.marks[i - 1]) continue;
      const auto key = by.marks[i] + 0;  // -0.0 becomes 0.0
      if (!std::isnan(key) && comes_back(reinterpret_bytes<u64>(key))) return i;
    }
    return keys.count;
  });
  if (index == keys.count) return std::nullopt;
  return warning(
      fmt::format("{} at index {}", to_text(number_at(keys, index)), start + index - first));
}

std::string KeyHistory::warning(std::string_view key) {
  return fmt::format(
      "the key {} comes back after other keys, and the scan starts afresh there; for one running "
      "total for each key, sort the rows by key first",
      key);
}

}  // namespace surewarp::scan
