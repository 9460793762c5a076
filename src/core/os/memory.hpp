#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "core/integers.hpp"

namespace surewarp {

/// Bytes that this process can still fill: the least of free memory, its cgroup and its ulimit.
[[nodiscard]] u64 available_host_memory();

/// Refuses, with both amounts, a `purpose` ("indexing ref.fa") that needs more than there is.
void require_host_memory(u64 bytes, std::string_view purpose);

using Allocation = std::unique_ptr<void, std::function<void(void*)>>;

/// Zeroed host memory, in huge pages if it is large. Pages are claimed only when first written.
[[nodiscard]] Allocation allocate_host(u64 bytes);

/// An owned array of plain values, in host or device memory.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;
  Array(Allocation memory, u64 size) : memory_(std::move(memory)), size_(size) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] u64 size() const { return size_; }
  [[nodiscard]] std::span<T> span() const { return {data(), size_}; }
  T& operator[](u64 index) const { return data()[index]; }

 private:
  Allocation memory_;
  u64 size_ = 0;
};

template <class T>
[[nodiscard]] Array<T> host_array(u64 size) {
  return {allocate_host(size * sizeof(T)), size};
}

}  // namespace surewarp
