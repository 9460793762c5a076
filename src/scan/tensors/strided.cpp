#include "scan/tensors/strided.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/errors.hpp"
#include "scan/plan/arguments.hpp"

namespace surewarp::scan {
namespace {

/// Calls `visit(place, done, count)` for each stretch of the last dimension.
template <class Visit>
void for_each_stretch(const Strided& array, u64 first, u64 count, Visit visit) {
  const auto& dimensions = array.dimensions;
  const auto [length, step] = dimensions.back();
  const Strided::Dimension rows =
      dimensions.size() > 1 ? dimensions[dimensions.size() - 2] : Strided::Dimension{1, 0};
  for (u64 done = 0; done < count;) {
    u64 column = (first + done) % length;
    char* row = array.place_of(first + done - column);
    const u64 rows_left = rows.size - (first + done) / length % rows.size;
    for (u64 i = 0; i < rows_left && done < count; ++i, column = 0) {
      const u64 size = std::min(length - column, count - done);
      visit(row + static_cast<i64>(i) * rows.step + static_cast<i64>(column) * step, done, size);
      done += size;
    }
  }
}

}  // namespace

void copy_elements(const char* from, i64 from_step, char* to, i64 to_step, u64 count, u32 bytes) {
  if (from_step == bytes && to_step == bytes) {
    std::memcpy(to, from, count * bytes);
    return;
  }
  with_bytes(bytes, [=](auto word) {
#pragma GCC unroll 4
    for (i64 i = 0; i < static_cast<i64>(count); ++i) {
      std::memcpy(to + i * to_step, from + i * from_step, sizeof word);
    }
  });
}

Strided Strided::of(const Tensor& tensor, const char* name) {
  const u64 rank = tensor.shape.size();
  if (!tensor.strides.empty() && tensor.strides.size() != rank) {
    throw input_error("the {} has {} dimensions, but {} strides", name, rank,
                      tensor.strides.size());
  }
  const i64 bytes = traits_of(tensor.type).bytes;
  Strided array{static_cast<char*>(const_cast<void*>(tensor.data)), tensor.type,
                std::vector<Dimension>(rank)};
  double elements = 1;  // which cannot wrap around
  double reach = 0;
  for (u64 axis = rank, dense = 1; axis-- > 0; dense *= tensor.shape[axis]) {
    const u64 size = tensor.shape[axis];
    const i64 stride = tensor.strides.empty() ? static_cast<i64>(dense) : tensor.strides[axis];
    elements *= static_cast<double>(std::max<u64>(size, 1));
    if (size > 1) reach += static_cast<double>(size - 1) * std::abs(static_cast<double>(stride));
    if (std::max(elements, reach) > 0x1p58) {
      throw input_error("no memory holds the {}, by its shape and strides", name);
    }
    array.dimensions[axis] = {size, size > 1 ? stride * bytes : bytes};
  }
  cuda::require_aligned({tensor.data, array.count(), part_size_of(tensor.type), name});
  return array;
}

u64 Strided::count() const {
  u64 count = 1;
  for (const Dimension& dimension : dimensions) count *= dimension.size;
  return count;
}

bool Strided::is_contiguous() const {
  u64 dense = size_of(type);
  for (u64 axis = dimensions.size(); axis-- > 0; dense *= dimensions[axis].size) {
    const auto [size, step] = dimensions[axis];
    if (size > 1 && step != static_cast<i64>(dense)) return count() == 0;
  }
  return true;
}

detail::Extent Strided::extent(const char* name) const {
  if (count() == 0) return {data, 0, size_of(type), name};
  i64 below = 0;
  i64 above = 0;
  for (const auto [size, step] : dimensions) {
    (step < 0 ? below : above) += static_cast<i64>(size - 1) * step;
  }
  return {data + below, static_cast<u64>(above - below) / size_of(type) + 1, size_of(type), name};
}

bool Strided::may_overlap_itself() const {
  if (is_contiguous()) return false;
  auto sorted = dimensions;
  std::ranges::sort(sorted, {}, [](Dimension dimension) { return std::abs(dimension.step); });
  i64 spanned = size_of(type);
  for (const auto [size, step] : sorted) {
    if (size > 1 && std::abs(step) < spanned) return true;
    spanned += static_cast<i64>(size - 1) * std::abs(step);
  }
  return false;
}

Strided Strided::merged() const {
  Strided fewer{data, type, {{1, size_of(type)}}};
  for (const auto [size, step] : dimensions) {
    if (size == 1) continue;
    Dimension& outer = fewer.dimensions.back();
    if (outer.size == 1 || outer.step == step * static_cast<i64>(size)) {
      outer = {outer.size * size, step};
    } else {
      fewer.dimensions.push_back({size, step});
    }
  }
  return fewer;
}

char* Strided::place_of(u64 index) const {
  i64 offset = 0;
  for (u64 axis = dimensions.size(); index > 0 && axis-- > 0; index /= dimensions[axis].size) {
    offset += static_cast<i64>(index % dimensions[axis].size) * dimensions[axis].step;
  }
  return data + offset;
}

void Strided::gather(u64 first, u64 count, char* buffer) const {
  const u32 bytes = size_of(type);
  for_each_stretch(*this, first, count, [&](const char* place, u64 done, u64 size) {
    copy_elements(place, dimensions.back().step, buffer + done * bytes, bytes, size, bytes);
  });
}

void Strided::scatter(u64 first, u64 count, const char* buffer) const {
  const u32 bytes = size_of(type);
  for_each_stretch(*this, first, count, [&](char* place, u64 done, u64 size) {
    copy_elements(buffer + done * bytes, bytes, place, dimensions.back().step, size, bytes);
  });
}

void Strided::fill(Scalar value) const {
  for_each_stretch(*this, 0, count(), [&](char* place, u64 /*done*/, u64 size) {
    copy_elements(reinterpret_cast<const char*>(&value), 0, place, dimensions.back().step, size,
                  size_of(type));
  });
}

}  // namespace surewarp::scan
