// The executors' `collect`, `select_flagged`, `sort_pairs` and `sort_groups`. On a GPU the first
// and last are templates that only nvcc can instantiate, so the index's tests exercise them.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <random>
#include <tuple>

#include "core/os/file.hpp"
#include "device/cpu_executor.hpp"
#include "device/cuda/staging.hpp"
#include "support/support.hpp"

namespace surewarp {
namespace {

class Primitives : public test::OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (route().api == Api::cuda) gpu.emplace(route().device, 0);
  }

  template <class T>
  [[nodiscard]] Array<T> upload(const std::vector<T>& values) const {
    Array<T> array = gpu ? gpu->allocate<T>(values.size()) : host_array<T>(values.size());
    copy(array.data(), values.data(), values.size());
    return array;
  }

  template <class T>
  [[nodiscard]] std::vector<T> download(const T* from, u64 size) const {
    std::vector<T> values(size);
    copy(values.data(), from, size);
    return values;
  }

  template <class T>
  void copy(T* to, const T* from, u64 size) const {
    gpu ? gpu->copy(to, from, size * sizeof(T)) : cpu.download(to, from, size);
  }

  CpuExecutor cpu{3};
  std::optional<cuda::Gpu> gpu;
  std::mt19937_64 random{5};
};

TEST_P(Primitives, SelectFlaggedListsPositionsInOrder) {
  for (const auto& [count, one_in] :
       {std::pair{1U, 1U}, {1000, 100'000}, {600'001, 3}, {600'001, 200'000}}) {
    std::vector<u8> flags(count);
    std::vector<u32> expected;
    for (u32 i = 0; i < count; ++i) {
      if (random() % one_in != 0) continue;
      flags[i] = 1 + random() % 255;
      expected.push_back(i);
    }
    const auto input = upload(flags);
    const auto output = upload(std::vector<u32>(expected.size()));
    const u64 selected = gpu ? gpu->select_flagged(input.data(), count, output.data())
                             : cpu.select_flagged(input.data(), count, output.data());
    EXPECT_EQ(download(output.data(), selected), expected) << count;
  }
}

TEST_P(Primitives, SortPairsOrdersByTheNamedBitsAndKeepsTheOthers) {
  for (const u64 count : {1, 25, 3000, 70'001}) {
    for (const auto& [low, high] : {std::pair{0, 64}, {8, 64}, {0, 2}, {5, 38}}) {
      std::vector<u64> keys(count);
      for (u64& key : keys) key = random() >> (random() % 64);  // skewed, with many equal
      std::vector<u32> places(count);
      std::iota(places.begin(), places.end(), 0);
      const std::array key_arrays{upload(keys), upload(keys)};
      const std::array value_arrays{upload(places), upload(places)};
      SortBuffers pairs{key_arrays[0].data(), value_arrays[0].data(), key_arrays[1].data(),
                        value_arrays[1].data()};
      gpu ? gpu->sort_pairs(pairs, count, low, high) : cpu.sort_pairs(pairs, count, low, high);

      const std::vector<u64> sorted = download(pairs.keys, count);
      std::vector<u32> values = download(pairs.values, count);
      const u64 mask = (~u64{0} >> (64 - high)) & (~u64{0} << low);
      EXPECT_TRUE(std::ranges::is_sorted(sorted, {}, [&](u64 key) { return key & mask; }));
      EXPECT_TRUE(std::ranges::equal(sorted, values, {}, {}, [&](u32 i) { return keys.at(i); }));
      std::ranges::sort(values);
      EXPECT_EQ(values, places);
    }
  }
}

TEST_P(Primitives, UploadInPiecesPutsEachInItsPlace) {
  if (!gpu) GTEST_SKIP() << "the CPU uploads nothing";
  std::vector<u64> words(kMiB + kMiB / 2 + 77);
  std::ranges::generate(words, random);
  const auto on_card = gpu->allocate<u64>(words.size());
  cuda::upload_in_pieces(
      *gpu, 3, on_card.data(), words.size() * sizeof(u64),
      [&](u64 at, std::span<char> piece) { bytes_of(words).copy(piece.data(), piece.size(), at); });
  EXPECT_TRUE(download(on_card.data(), words.size()) == words);
}

RUN_ON_DEVICES(Primitives, test::cuda_job_devices());

TEST(CpuExecutor, CollectsEachMemberOnceAndNeverPassesTheCapacity) {
  constexpr u64 kWords = 50'000;
  const auto mask = [](u64 word) { return static_cast<u32>(scramble(word) & scramble(~word)); };
  std::vector<u64> expected;
  for (u64 i = 0; i < 32 * kWords; ++i) {
    if (((mask(i / 32) >> (i % 32)) & 1) != 0) expected.push_back(i);
  }
  for (const u64 capacity : {expected.size(), expected.size() - 1}) {
    std::vector<u64> members(capacity);
    const auto emit = [&](u64 slot, u64 member) { members.at(slot) = member; };
    EXPECT_EQ(CpuExecutor(3).collect("collect", kWords, capacity, mask, emit), expected.size());
    std::ranges::sort(members);
    EXPECT_EQ(members == expected, capacity == expected.size());
  }
}

TEST(CpuExecutor, SortsGroupsOfEverySize) {
  struct Item {
    u32 group;
    u64 key;

    auto operator<=>(const Item&) const = default;
  };
  std::mt19937_64 random(7);
  std::vector<Item> items;
  for (u32 group = 0; const u64 size : {1, 2, 4093, 1, 5000, 300'000, 3}) {
    for (u64 i = 0; i < size; ++i) items.push_back({group, random()});
    ++group;
  }
  std::vector<Item> expected = items;
  std::ranges::sort(expected);
  std::vector<Item> spare(items.size());
  CpuExecutor(3).sort_groups(items.data(), items.size(), std::less(), spare.data());
  EXPECT_TRUE(items == expected);
}

}  // namespace
}  // namespace surewarp
