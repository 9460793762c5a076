#include "index/sort/transform.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <random>
#include <utility>

#include "core/vectors.hpp"
#include "device/cpu_executor.hpp"
#include "device/cuda/gpu.hpp"
#include "index/sort/cover.hpp"
#include "index/sort/entry.hpp"
#include "index/sort/order.hpp"
#include "index/sort/prefixes.hpp"
#include "index/sort/word_sort.hpp"
#include "support/support.hpp"
#include "surewarp/index.hpp"

namespace surewarp::index {
namespace {

/// Shorter than any that a plan takes, so that small texts reach past it.
constexpr u32 kMinPeriod = 64;

/// The text, one code from '0' to '3' a byte.
using Codes = std::string;

struct Outcome {
  Codes symbols;
  u64 primary = 0;
  std::vector<u64> samples;

  bool operator==(const Outcome&) const = default;
};

Outcome by_plain_sort(std::string_view text, Sampling sampling) {
  std::vector<u64> suffixes(text.size() + 1);
  std::iota(suffixes.begin(), suffixes.end(), 0);
  std::ranges::sort(suffixes, {}, [&](u64 position) { return text.substr(position); });
  Outcome outcome;
  for (u64 row = 0; row < suffixes.size(); ++row) {
    if (suffixes[row] == 0) outcome.primary = row;
    outcome.symbols += suffixes[row] == 0 ? '0' : text[suffixes[row] - 1];
    if (row % sampling.interval == sampling.phase) outcome.samples.push_back(suffixes[row]);
  }
  return outcome;
}

Codes repeated(const Codes& unit, u64 length) {
  Codes text;
  while (text.size() < length) text += unit;
  return text.substr(0, length);
}

/// Random stretches, tandem arrays, and exact or nearly exact copies of what came before.
Codes repetitive_text(u64 length, u64 seed) {
  std::mt19937_64 random(seed);
  const u64 alphabet = 1 + random() % 4;
  Codes text;
  while (text.size() < length) {
    const u64 size = 1 + random() % (u64{2} << (random() % 11));
    Codes fresh(size, '0');
    for (char& code : fresh) code = static_cast<char>('0' + random() % alphabet);
    const u64 kind = text.empty() ? 0 : random() % 4;
    if (kind == 1) fresh = repeated(fresh.substr(0, 1 + random() % 7), size);
    if (kind >= 2) fresh = text.substr(random() % text.size(), size);
    if (kind == 3) fresh[random() % fresh.size()] = static_cast<char>('0' + random() % 4);
    text += fresh;
  }
  return text.substr(0, length);
}

class Sorting : public test::OnDevice {
 protected:
  /// On a GPU, within exactly the memory that the plan names.
  [[nodiscard]] Outcome sort(const Codes& text, Plan plan, Sampling sampling,
                             unsigned threads = 3) const {
    return sort_with_workers(text, {plan}, sampling, threads);
  }

  /// One worker for each plan.
  [[nodiscard]] Outcome sort_with_workers(const Codes& text, const std::vector<Plan>& plans,
                                          Sampling sampling, unsigned threads) const {
    std::vector<u64> words(padded_words(text.size()));
    for (u64 i = 0; i < text.size(); ++i) {
      words[i / 32] |= static_cast<u64>(text[i] - '0') << (62 - 2 * (i % 32));
    }
    Outcome outcome;
    const auto sink = [&](const Slice& slice) {
      EXPECT_EQ(slice.first_row, outcome.symbols.size());
      for (u64 row = 0; row < slice.rows; ++row) {
        outcome.symbols += static_cast<char>('0' + base_at(slice.symbols.data(), row));
      }
      outcome.primary += slice.primary.value_or(0);
      outcome.samples.insert(outcome.samples.end(), slice.samples.begin(), slice.samples.end());
    };
    std::deque<cuda::Gpu> gpus;
    std::vector<Worker> workers;
    for (const Plan& plan : plans) {
      const u64 bytes = planned_bytes(plan, text.size(), Processor::gpu);
      workers.push_back(
          {route().api == Api::cpu ? nullptr : &gpus.emplace_back(route().device, bytes), plan});
    }
    transform(Job({.threads = threads}), workers, {words.data(), text.size()}, sampling, sink);
    return outcome;
  }

  [[nodiscard]] static bool emulated() { return GetParam().starts_with("emulator"); }
};

TEST_P(Sorting, EqualsAPlainSortWhateverThePlan) {
  EXPECT_TRUE(rc::check([&] {
    const auto draw = [](u64 low, u64 end) {
      return *rc::gen::resize(100, rc::gen::inRange(low, end));
    };
    const Codes text = repetitive_text(draw(1, emulated() ? 2500 : 10000), draw(0, 1U << 30));
    const Plan plan{kMinPeriod << (2 * draw(0, 3)), kMinBatchSize + draw(0, u64{1} << draw(0, 13))};
    const u32 interval = 1U << draw(0, 6);
    const Sampling sampling(interval, draw(0, interval));
    RC_ASSERT(sort(text, plan, sampling) == by_plain_sort(text, sampling));
  }));
}

TEST_P(Sorting, CutsRepeatsThatAreLongerThanABatch) {
  Codes fibonacci = "01";
  for (Codes previous = "0"; fibonacci.size() < 2500;) {
    previous = std::exchange(fibonacci, fibonacci + previous);
  }
  for (const Codes& text : {repeated("0", 2500), repeated("3", 2500), repeated("01", 2501),
                            fibonacci, repeated("0", 1200) + repeated("3", 1200),
                            repeated(repetitive_text(700, 3), 2800) + repeated("0", 100)}) {
    EXPECT_TRUE(sort(text, {kMinPeriod, kMinBatchSize}, 1) == by_plain_sort(text, 1)) << text;
  }
}

TEST_P(Sorting, PutsASuffixBeforeItsExtensionsByA) {
  Codes unit(301, '0');
  unit[0] = '1';
  for (const u64 length : {1, 2, 27, 28, 29, 31, 32, 33, 63, 64, 65, 127, 128, 129, 200}) {
    for (const Codes& text : {repeated("0", length), repeated(unit, 302 + length)}) {
      EXPECT_TRUE(sort(text, {kMinPeriod, 1024}, 1) == by_plain_sort(text, 1)) << text;
    }
  }
}

TEST_P(Sorting, GivesOneResultForEveryPeriodAndThreadCount) {
  const u64 length = emulated() ? 40'000 : 200'000;
  const Codes unit = repetitive_text(length / 2 - 1000, 12);
  const Codes text = unit + repetitive_text(2000, 5) + unit;
  const Outcome expected = by_plain_sort(text, 32);
  for (u32 period = kMinPeriod, threads = 1; period <= kMaxPeriod; period *= 4, ++threads) {
    EXPECT_TRUE(sort(text, {period, length / threads}, 32, threads) == expected) << period;
  }
}

TEST_P(Sorting, RanksTheSamplesInThePlaceOfTheText) {
  const Codes text = repetitive_text(80'000, 4);
  const Plan plan{kMinPeriod, 6000};
  const u64 ranking = ranking_bytes(count_cover_samples(plan.period, text.size()));
  ASSERT_EQ(workspace_bytes(plan, text.size(), Processor::gpu), round_up(ranking, sizeof(u64)));
  EXPECT_TRUE(sort(text, plan, 4) == by_plain_sort(text, 4));
}

TEST_P(Sorting, OrdersManyCopiesThatDifferLateOrNever) {
  std::mt19937_64 random(9);
  Codes unit(1300, '0');
  for (char& code : unit) code = static_cast<char>('0' + random() % 4);
  Codes text;
  for (u64 copy = 0; copy < (emulated() ? 12U : 70U); ++copy) {
    text += unit.substr(random() % 50);
    if (copy % 3 == 0) text[text.size() - 1 - random() % 1200] = '2';
  }
  for (const u32 interval : {1, 32}) {
    const Sampling sampling(interval, interval / 3);
    const Outcome expected = by_plain_sort(text, sampling);
    for (const Plan& plan : {Plan{256, text.size()}, Plan{1024, text.size() / 20}})
      EXPECT_TRUE(sort(text, plan, sampling) == expected) << plan.period << " " << interval;
  }
}

TEST_P(Sorting, TakesCommonAndRareWordsByTurns) {
  Codes text;
  for (u64 seed = 0; seed < 4; ++seed)
    text += repeated(Codes("0312").substr(0, seed + 1), 3000) + repetitive_text(100 << seed, seed);
  EXPECT_TRUE(sort(text, {kMinPeriod, kMinBatchSize}, 8) == by_plain_sort(text, 8));
}

TEST_P(Sorting, SortsOneHugeGroup) {
  const u64 half = emulated() ? 20'000 : 400'000;
  // After the empty suffix come those that start with A, the longest first, then the shortest T.
  Outcome expected{
      repeated("3", 1) + repeated("0", half) + repeated("3", half - 1) + '0', 1, {2 * half}};
  for (u64 row = 32; row <= 2 * half; row += 32) {
    expected.samples.push_back(row <= half ? row - 1 : 3 * half - row);
  }
  EXPECT_TRUE(sort(repeated("0", half) + repeated("3", half), {256, half + half / 2}, 32) ==
              expected);
}

TEST_P(Sorting, GivesOneResultHoweverUnequalWorkersShareIt) {
  if (route().api == Api::cpu) GTEST_SKIP() << "the CPU works alone";
  const std::vector<Plan> plans{{kMinPeriod, kMinBatchSize}, {256, 1100}, {1024, 300}};
  for (const Codes& text :
       {repetitive_text(emulated() ? 6000 : 60'000, 7), repeated("01", 3001), Codes("2")}) {
    EXPECT_TRUE(sort_with_workers(text, plans, 4, 1) == by_plain_sort(text, 4)) << text.size();
  }
}

TEST_P(Sorting, GivesTheBwtOfLettersInMemory) {
  for (const u64 length : {1, 31, 32, 33, 5003}) {
    const Codes codes = repetitive_text(length, length + 1);
    Outcome expected = by_plain_sort(codes, 8);
    expected.symbols.erase(expected.primary, 1);
    for (char& symbol : expected.symbols) symbol = "ACGT"[symbol - '0'];
    std::string text;
    for (const char code : codes) text += (text.size() % 3 == 0 ? "acgt" : "ACGT")[code - '0'];

    std::string bwt(length, '?');
    EXPECT_TRUE(burrows_wheeler(text, bwt, {0, run_options()}).samples.empty());
    EXPECT_EQ(bwt, expected.symbols);
    const Transform in_place = burrows_wheeler(text, text, {8, run_options()});
    EXPECT_TRUE((Outcome{text, in_place.primary, in_place.samples}) == expected) << length;
  }
}

TEST(InMemory, CanBeStoppedBeforeTheFirstBatchIsSorted) {
  std::string text(10'000, 'A');
  int reports = 0;
  const auto stop_at_second = [&](const Progress& progress) {
    EXPECT_EQ(progress.done, 0);
    return ++reports < 2;
  };
  EXPECT_TRUE(test::fails_with(ErrorKind::cancelled, "interrupted", [&] {
    burrows_wheeler(text, text, {.run = {.device = "cpu", .on_progress = stop_at_second}});
  }));
}

TEST(SortingOnTheCpu, CanBeStoppedWithinOneHugeGroup) {
  std::vector<TiedSuffix> items(300'000, {.group = 1});
  std::vector<TiedSuffix> spare(items.size());
  u64 comparisons = 0;
  const auto less = [&](const TiedSuffix& a, const TiedSuffix& b) {
    ++comparisons;
    return a.key < b.key;
  };
  const CpuExecutor executor(1, [&] {
    if (comparisons > 0) throw Error(ErrorKind::cancelled, "interrupted");
  });
  EXPECT_THROW(executor.sort_groups(items.data(), items.size(), less, spare.data()), Error);
  EXPECT_LT(comparisons, items.size());
}

TEST(SortingOnTheCpu, SortsWordsWithAnySpareMemory) {
  std::mt19937_64 random(1);
  for (const u64 size : {0, 1, 2, 4, 5, 12, 13, 383, 384, 5000, 140'000}) {
    std::vector<u64> words(size);
    for (u64 i = 0; i < size; ++i) words[i] = (random() >> (i % 3 * 20) << 20) | i;
    std::vector<u64> expected = words;
    std::ranges::sort(expected);
    for (const u64 spare_size : {size, size / 3}) {
      std::vector<u64> spare(spare_size);
      std::vector<u64> sorted = words;
      sort_top_bits(sorted, spare);
      EXPECT_TRUE(
          std::ranges::is_sorted(sorted, {}, [](u64 word) { return word >> (64 - kRadixBits); }));
      sort_words(sorted);
      EXPECT_TRUE(sorted == expected) << size;
    }
  }
}

TEST(SortingOnTheCpu, FindsEachSuffixOfARangeOnceInVectorsOfAnyWidth) {
  std::mt19937_64 random(2);
  std::vector<u64> words(kBlockWords + 2);
  for (u64 round = 0; round < 400; ++round) {
    for (u64& word : words) word = random() % 8 == 0 ? 0 - random() % 2 : random();
    const u64 low_bits = ~u64{0} >> (2 * (1 + round % 8));
    const std::array ends{random(), random()};
    const u64 least = std::ranges::min(ends) & ~low_bits;
    const u64 most = std::ranges::max(ends) | low_bits;
    std::multimap<u64, u64> expected;
    for (u64 position = kWordBases; position < (kBlockWords + 1) * kWordBases; ++position) {
      const u64 bases = bases_at(words.data(), position);
      if (bases >= least && bases <= most)
        expected.emplace(position, first_bases(bases_at(words.data(), position - 1), kBasesGiven));
    }
    const auto find = [&] {
      std::multimap<u64, u64> found;
      for_prefixes_within(words.data(), 1, least, most, [&](u64 position, u64 bases) {
        found.emplace(position, first_bases(bases, kBasesGiven));
      });
      return found;
    };
    ASSERT_TRUE(find() == expected && in_widest_vectors(find) == expected) << round;
  }
}

TEST(SortingOnTheCpu, AnEntryHoldsTheLastPositionOfAnyText) {
  for (const u64 length : {u64{1}, u64{1} << 32, u64{6'274'322'528}, kMaxTextLength}) {
    const EntryFormat format(length);
    const u64 entry = format.entry(~u64{0}, length, 2);
    EXPECT_EQ(format.position(entry), length);
    EXPECT_EQ(entry % 4, 2);
    EXPECT_GE(format.key_bases, 12);
  }
}

TEST(InMemory, RefusesWhatItCannotSort) {
  const auto refuses = [](std::string_view text, u64 room, u32 interval, std::string_view words) {
    std::string bwt(room, '?');
    return test::fails_with(ErrorKind::input, words,
                            [&] { burrows_wheeler(text, bwt, {interval}); });
  };
  EXPECT_TRUE(refuses("ACNT", 4, 32, "'N' at position 2"));
  EXPECT_TRUE(refuses("ACGT", 3, 32, "room for 3"));
  EXPECT_TRUE(refuses("ACGT", 4, 24, "power of two"));
  EXPECT_TRUE(refuses("", 0, 32, "has 0 bases"));
}

RUN_ON_DEVICES(Sorting, test::cuda_job_devices());

TEST(Cover, BringsAnyTwoPositionsToSamples) {
  for (u32 period = kMinPeriod; period <= kMaxPeriod; period *= 4) {
    const std::vector<u32> tables = cover_tables(period);
    const Cover cover = make_cover(period, tables.data());
    const auto is_sample = [&](u64 position, u32 sample) {
      return cover.position_of(sample) == position && cover.samples_before(position) == sample &&
             ((cover.samples_in_word(position / 32) >> (position % 32)) & 1) != 0;
    };
    const u64 a = 6'000'000'123;
    for (u64 b = 0; b < period; ++b) {
      const auto [distance, sample_a, sample_b] = cover.meet(a, b);
      ASSERT_LT(distance, period);
      ASSERT_TRUE(is_sample(a + distance, sample_a) && is_sample(b + distance, sample_b)) << b;
    }
    EXPECT_EQ(count_cover_samples(period, a), cover.samples_before(a));
  }
}

std::optional<Plan> plan_within(u64 length, Processor processor, u64 budget) {
  return make_plan(length, processor, [&](const Plan& plan) {
    return planned_bytes(plan, length, processor) <= budget;
  });
}

TEST(Plan, FitsAHumanGenomeInFourGiB) {
  const u64 length = 2 * u64{3'137'161'264};
  const auto plan = plan_within(length, Processor::gpu, 4 * kGiB);
  ASSERT_TRUE(plan);
  EXPECT_LE(planned_bytes(*plan, length, Processor::gpu), 4 * kGiB);
  EXPECT_LT(length / plan->batch_size, 200);
  EXPECT_LE(plan->period, 4096);  // with the next, repeats take several times as long
}

TEST(Plan, ExistsExactlyFromTheAmountThatARefusalNames) {
  for (const Processor processor : {Processor::cpu, Processor::gpu}) {
    for (const u64 length :
         {u64{2}, u64{70'000}, u64{140'000'000}, u64{29'000'000'000}, kMaxTextLength}) {
      const u64 least = planned_bytes(smallest_plan(length, processor), length, processor);
      EXPECT_TRUE(plan_within(length, processor, least)) << length;
      EXPECT_FALSE(plan_within(length, processor, least - 1)) << length;
    }
  }
}

}  // namespace
}  // namespace surewarp::index
