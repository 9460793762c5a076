#include <gmock/gmock.h>
#include <isa-l/igzip_lib.h>

#include <cstdlib>

#include "core/errors.hpp"
#include "core/os/memory.hpp"
#include "io/text_chunks.hpp"
#include "random_gzip.hpp"
#include "support/support.hpp"
#include "unpacking.hpp"

namespace surewarp::io::gzip {
namespace {

/// One long member, some short ones, or many of one block.
RandomGzip random_file(u64 seed, bool careless = false) {
  RandomGzip file(seed, careless);
  const u64 most_blocks = std::array{120, 20, 1}[seed % 3];
  while (file.packed.size() < 15000) file.add_member(1 + file.below(most_blocks));
  return file;
}

/// Returns the error, if any. The chunks are small, so that small files take the parallel way.
std::string expect_as_serial(std::string_view packed, u64 seed, u64* guessed_bytes = nullptr) {
  const u64 step = 1 + scramble(seed) % (seed % 2 == 0 ? 3000 : 100'000);
  // With more than four threads, the sizes of the chunks depend on timing, and so would the count.
  const auto threads = static_cast<unsigned>(guessed_bytes != nullptr ? 4 : 4 + seed % 4);
  const Plan plan{threads, 500 + scramble(~seed) % 4000, guessed_bytes};
  const Unpacked serial = unpack(packed, {}, step);
  EXPECT_EQ(difference(serial, unpack(packed, plan, step), step), "") << "seed " << seed;
  return serial.error;
}

TEST(ParallelGzip, GivesTheTextOfRandomFiles) {
  u64 guessed = 0;
  u64 all = 0;
  for (u64 seed = 0; seed < 60; ++seed) {
    const RandomGzip file = random_file(seed);
    ASSERT_TRUE(unpack(file.packed, {}, 5000).text == file.text) << "seed " << seed;
    EXPECT_EQ(expect_as_serial(file.packed, seed, &guessed), "");
    all += file.text.size();
  }
  EXPECT_GT(guessed, all / 4);
}

TEST(ParallelGzip, FailsAsTheSerialDecoderDoes) {
  std::map<std::string, u64> errors;
  for (u64 seed = 0; seed < 20; ++seed) {
    RandomGzip file = random_file(seed, seed % 10 >= 8);
    for (u64 trial = 0; trial < 24; ++trial) {
      std::string bad = file.packed;
      const u64 at = trial % 5 == 0 ? bad.size() - 1 - file.below(24) : file.below(bad.size());
      if (trial % 4 == 0) bad.resize(at);
      if (trial % 4 == 1) bad.replace(at, file.below(3), file.text.substr(0, file.below(30)));
      if (trial % 4 >= 2) bad[at] = static_cast<char>(bad[at] ^ 1 << file.below(8));
      ++errors[expect_as_serial(bad, seed * 100 + trial)];
    }
  }
  for (const char* kind : {"is damaged", "CRC does not match", "again", "damaged or cut short"}) {
    EXPECT_THAT(errors, testing::Contains(testing::Pair(testing::EndsWith(kind), testing::Gt(9))));
  }
}

/// Bases, with a run of N that fills several buffers.
std::string genome(u64 bases) {
  std::string text;
  for (u64 i = 0; i < bases; ++i) {
    text += i % 61 == 60 ? '\n' : "ACGT"[scramble(i) % 4];
    if (i == bases / 3) text.append(bases, 'N');
  }
  return text;
}

std::string packed_by_gzip(std::string_view text, int level) {
  const test::TemporaryFolder folder;
  folder.write("text", text);
  test::shell(folder, fmt::format("gzip -{} text", level));
  return test::contents(folder / "text.gz");
}

/// As igzip does; or with a flush after each part, which leaves an empty stored block, as pigz
/// does.
std::string packed_by_isal(std::string text, u32 level, u64 part_bytes) {
  std::string packed(text.size() + kKiB, '\0');
  std::vector<u8> scratch(ISAL_DEF_LVL1_SMALL);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->flush = SYNC_FLUSH;
  stream->level = level;
  stream->level_buf = scratch.data();
  stream->level_buf_size = scratch.size();
  stream->next_out = reinterpret_cast<u8*>(packed.data());
  stream->avail_out = packed.size();
  for (u64 at = 0; at < text.size(); at += part_bytes) {
    stream->next_in = reinterpret_cast<u8*>(&text[at]);
    stream->avail_in = std::min<u64>(part_bytes, text.size() - at);
    stream->end_of_stream = at + part_bytes >= text.size() ? 1 : 0;
    EXPECT_EQ(isal_deflate(stream.get()), COMP_OK);
  }
  return packed.substr(0, stream->total_out);
}

TEST(ParallelGzip, GuessesMostOfWhatPackersWrite) {
  const std::string text = genome(3'000'000);
  const auto share_guessed = [&](const std::string& packed) {
    u64 guessed = 0;
    const Unpacked result = unpack(packed, {4, 200 * kKiB, &guessed}, 70001);
    EXPECT_EQ(result.error, "");
    EXPECT_TRUE(result.text == text);
    return static_cast<double>(guessed) / static_cast<double>(text.size());
  };
  for (const std::string& packed :
       {packed_by_gzip(text, 1), packed_by_gzip(text, 4), packed_by_isal(text, 1, text.size()),
        packed_by_isal(text, 1, 50'000)}) {
    EXPECT_GT(share_guessed(packed), 0.5);  // half is the run of N
  }
  EXPECT_LT(share_guessed(packed_by_isal(text, 0, text.size())), 0.5);  // it is one block
}

TEST(ParallelGzip, TakesTurnsWithBgzip) {
  const std::string bgzip = test::contents(test::data_file("index/cases/bgzip.fa.gz"));
  const std::string unended = bgzip.substr(0, bgzip.size() - 28);
  const std::string plain = random_file(1).packed;
  EXPECT_EQ(expect_as_serial(unended + plain + bgzip + plain, 1), "");
  EXPECT_THAT(expect_as_serial(plain + unended, 2), testing::HasSubstr("lacks the empty block"));
  for (u64 at = 0; at < bgzip.size(); ++at) {
    std::string bad = bgzip + bgzip;
    bad[at] = static_cast<char>(bad[at] ^ 1 << at % 8);
    expect_as_serial(bad, at);
  }
}

TEST(ParallelGzip, LendsWholeLinesToAJob) {
  const std::string text = genome(8'000'000) + '\n';
  const test::TemporaryFolder folder;
  Input input = Input::open(folder.write("in.gz", packed_by_gzip(text, 1)), std::nullopt, 4);
  std::string joined(100'000, '\0');
  input.read(joined);
  joined += input.borrow(1000).value().bytes;
  parse_chunks(
      Job({.threads = 4}), input, {}, [](std::string_view chunk) { return std::string(chunk); },
      [&](const std::string& chunk) { joined += chunk; });
  EXPECT_TRUE(joined == text);
  EXPECT_EQ(input.position(), text.size());
}

TEST(ParallelGzip, TakesFewerThreadsUnderAMemoryCap) {
  const auto threads_under = [](u64 bytes) {
    const MemoryCap cap(bytes);
    return make_plan(16).threads;
  };
  EXPECT_EQ(threads_under(64 * kMiB), 1);
  EXPECT_THAT(threads_under(1200 * kMiB), testing::AllOf(testing::Gt(1), testing::Lt(16)));
}

}  // namespace
}  // namespace surewarp::io::gzip
