#include "surewarp/index.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>
#include <utility>

#include "core/hash.hpp"
#include "support/support.hpp"

namespace surewarp::index {
namespace {

using test::contents;
using test::fails_with;

std::vector<Format> both_formats() { return {Format::bwa, Format::bwa_mem2}; }

std::string random_genome(u64 bases, u64 seed) {
  std::mt19937_64 random(seed);
  std::string fasta = ">one\nNNNN";
  for (u64 i = 5; i < bases; ++i) fasta += "ACGT"[random() % 4];
  return fasta + "\n>two\nR\n";
}

std::map<std::string, std::string> snapshot(const test::TemporaryFolder& folder) {
  std::map<std::string, std::string> hashes;
  for (const std::string& name : folder.names()) hashes[name] = sha256(contents(folder / name));
  return hashes;
}

std::string with_flipped_bit(std::string bytes, u64 byte) {
  bytes[byte] = static_cast<char>(bytes[byte] ^ (1 << (byte * 5 % 8)));
  return bytes;
}

class Build : public test::OnDevice {
 protected:
  [[nodiscard]] Options options() const {
    return {.prefix = folder / "ref", .formats = both_formats(), .run = run_options()};
  }

  test::TemporaryFolder folder;
};

TEST_P(Build, WritesWhatTheAlignersWrite) {
  const auto table = test::read_table(test::data_file("index/expected.tsv"));
  const auto files_compared = [&](const std::vector<Format>& formats) {
    int compared = 0;
    std::string input;
    Result result;
    for (const auto& row : table) {
      if (std::exchange(input, row[0]) != row[0]) {
        result = build(test::data_file("index/cases/" + input),
                       {folder / "ref", formats, true, run_options()});
      }
      const auto file = folder / ("ref." + row[2]);
      if (row[1] == "nvbwt" || std::ranges::count(result.files, file) == 0) continue;
      EXPECT_EQ(sha256(contents(file)), row[4]) << input << " " << row[2];
      ++compared;
    }
    return compared;
  };
  EXPECT_EQ(files_compared({Format::bwa}), 39 * 5);
  EXPECT_EQ(files_compared({Format::bwa_mem2}), 39 * 5);
  EXPECT_EQ(files_compared(both_formats()), 39 * 7);
}

TEST_P(Build, WritesWhatNvbwtWrites) {
  int compared = 0;
  for (const bool word_packing : {false, true}) {
    std::string input;
    Result result;
    for (const auto& row : test::read_table(test::data_file("index/expected.tsv"))) {
      if (row[1] != "nvbwt") continue;
      if (std::exchange(input, row[0]) != row[0]) {
        result = build(
            test::data_file("index/cases/" + input),
            {folder / "ref", {Format::nvbwt}, true, run_options(), {.word_packing = word_packing}});
        EXPECT_EQ(folder.names().size(), 8) << "the other packing must go";
      }
      const auto file = folder / ("ref." + row[2]);
      if (std::ranges::count(result.files, file) == 0) continue;
      EXPECT_EQ(sha256(contents(file)), row[4]) << input << " " << row[2];
      ++compared;
    }
  }
  EXPECT_EQ(compared, 2 * 8 * 8);
}

TEST_P(Build, WritesWhatBowtie2AndMinibwaWrite) {
  const auto files_compared = [&](const std::string& table, std::string_view kind, Options wanted) {
    wanted.prefix = folder / "ref";
    wanted.run = run_options();
    int compared = 0;
    std::string input;
    for (const auto& row : test::read_table(test::data_file("index/" + table))) {
      const auto path = test::data_file("index/cases") / row[0];
      if (row[1] != kind || !std::filesystem::exists(path)) continue;
      if (std::exchange(input, row[0]) != row[0]) build(path, wanted);
      EXPECT_EQ(sha256(contents(folder / ("ref." + row[2]))), row[4]) << input << " " << row[2];
      ++compared;
    }
    return compared;
  };
  EXPECT_EQ(
      files_compared("minibwa.tsv", "minibwa",
                     {.formats = {Format::minibwa}, .verify = true, .minibwa = {.meth = true}}),
      39 * 3);
  // Each of these has two tables of a million entries, which are the same work on any device.
  if (route().api != Api::cpu && !on_real_gpu()) return;
  EXPECT_EQ(files_compared("bowtie2.tsv", "bowtie2", {.formats = {Format::bowtie2}}), 37 * 6);
  EXPECT_EQ(files_compared("bowtie2.tsv", "bowtie2-large",
                           {.formats = {Format::bowtie2}, .bowtie2 = {.large_index = true}}),
            37 * 6);
}

TEST_P(Build, WritesBowtie2AndMinibwaAlikeFromManyBatches) {
  if (route().api == Api::cpu) GTEST_SKIP() << "the cap is for GPUs";
  for (const unsigned bits : {0, 4, 9}) {
    const auto input = folder.write("in.fa", random_genome(4'001 + 7 * bits, 7));
    Options wanted{.prefix = folder / "ref",
                   .formats = {Format::bowtie2, Format::minibwa},
                   .verify = true,
                   .run = {.device = "cpu"},
                   .bowtie2 = {.large_index = bits == 4, .offrate = bits, .ftabchars = 3},
                   .minibwa = {.meth = bits == 4, .sample_bits = bits}};
    build(input, wanted);
    const auto expected = snapshot(folder);
    wanted.run = run_options();
    wanted.run.device_memory = kMiB + 72 * kKiB;
    build(input, wanted);
    EXPECT_EQ(snapshot(folder), expected) << bits;
  }
}

TEST_P(Build, SortsATextOnceForAllTheFormatsThatHaveIt) {
  const auto sorts = [&](std::string_view fasta) {
    int count = 0;
    std::string stage;
    Options wanted = options();
    wanted.formats.insert(wanted.formats.end(), {Format::minibwa, Format::dict});
    wanted.run.on_progress = [&](const Progress& progress) {
      // A report may be repeated, but each sort starts with another stage.
      if (std::exchange(stage, progress.stage) != "sorting" && stage == "sorting") ++count;
      return true;
    };
    build_from_text(fasta, wanted);
    return count;
  };
  EXPECT_EQ(sorts(">a\nGATTACA\n"), 1);
  EXPECT_EQ(sorts(">a\nGATNACA\n"), 2);
}

TEST_P(Build, WritesNvbwtsFilesAlikeFromManyBatches) {
  if (route().api == Api::cpu) GTEST_SKIP() << "the cap is for GPUs";
  const auto input = folder.write("in.fa", random_genome(10'001, 6));
  Options nvbwt{folder / "ref",
                {Format::nvbwt},
                true,
                {.device = "cpu"},
                {.word_packing = true, .crc = true}};
  const Result whole = build(input, nvbwt);
  const auto expected = snapshot(folder);
  nvbwt.run = run_options();
  nvbwt.run.device_memory = kMiB + 96 * kKiB;
  EXPECT_EQ(build(input, nvbwt).crcs, whole.crcs);
  EXPECT_EQ(snapshot(folder), expected);
}

TEST_P(Build, SpreadsOverSeveralWorkersAndStopsThemAll) {
  if (route().api == Api::cpu) GTEST_SKIP() << "lists are of GPUs";
  const auto input = folder.write("in.fa", random_genome(10'001, 4));
  Options several = options();
  several.run.device = "cpu";
  build(input, several);
  const auto expected = snapshot(folder);
  for (const char* list : {"all", "0,0"}) {
    several.run.device = list;
    several.run.device_memory = (kMiB + 96 * kKiB) * (several.run.device == "all" ? 1 : 2);
    const std::string devices = build(input, several).device;
    EXPECT_EQ(snapshot(folder), expected) << list;
    if (!on_real_gpu()) {
      EXPECT_THAT(devices, testing::EndsWith(several.run.device == "all"
                                                 ? "(cuda:0), emulator_reversed (cuda:1)"
                                                 : "(cuda:0), emulator (cuda:0)"));
    }
  }
  several.run.on_progress = [](const Progress& progress) { return progress.stage != "sorting"; };
  EXPECT_TRUE(fails_with(ErrorKind::cancelled, "interrupted", [&] { build(input, several); }));

  std::string notices;
  several.run.on_notice = [&](std::string_view notice) { notices += fmt::format("{}\n", notice); };
  several.run.on_progress = nullptr;
  several.run.device_memory /= 2;
  build(input, several);
  EXPECT_THAT(notices, testing::ContainsRegex("skipping .*cuda:0.: the job needs at least"));
  EXPECT_EQ(snapshot(folder), expected);
}

TEST_P(Build, LeavesTheEarlierIndexWhenCancelledAtAnyStage) {
  const auto input = folder.write("new.fa", ">a\n" + std::string(3000, 'C') + "\n");
  build(folder.write("old.fa", random_genome(100, 1)), options());
  const auto before = snapshot(folder);
  for (const std::string_view stage : {"reading", "sorting cover samples", "ranking cover samples",
                                       "sorting", "verifying", "writing"}) {
    Options cancelling = options();
    cancelling.verify = true;
    cancelling.run.on_progress = [&](const Progress& progress) { return progress.stage != stage; };
    EXPECT_TRUE(fails_with(ErrorKind::cancelled, "interrupted", [&] { build(input, cancelling); }))
        << stage;
    EXPECT_EQ(snapshot(folder), before) << stage;
  }
}

TEST_P(Build, RefusesAnInputThatShrinksWhileItIsRead) {
  const auto input = folder.write("in.fa", ">a\n" + std::string(kMiB, 'C') + "\n");
  Options shrinking = options();
  shrinking.run.threads = 1;
  shrinking.run.on_progress = [&](const Progress& /*progress*/) {
    std::filesystem::resize_file(input, 0);
    return true;
  };
  EXPECT_TRUE(fails_with(ErrorKind::input, "changed while", [&] { build(input, shrinking); }));
  EXPECT_EQ(folder.names().size(), 1);
}

TEST_P(Build, GivesTheSameBytesUnderAMemoryCap) {
  if (route().api == Api::cpu) GTEST_SKIP() << "the cap is for GPUs";
  const auto input = folder.write("in.fa", random_genome(30'001, 2));
  build(input, options());
  const auto roomy = snapshot(folder);
  Options capped = options();
  capped.run.device_memory = kMiB + 256 * kKiB;
  build(input, capped);
  EXPECT_EQ(snapshot(folder), roomy);

  capped.run.device_memory = 64 * kKiB;
  EXPECT_TRUE(
      fails_with(ErrorKind::resource, "raise --device-memory", [&] { build(input, capped); }));
  EXPECT_EQ(snapshot(folder), roomy);
}

RUN_ON_DEVICES(Build, test::cuda_job_devices());

class Verify : public test::OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped() || HasFailure()) return;
    build(folder.write("ref", random_genome(150, 3)),
          {.formats = both_formats(), .run = {.device = "cpu"}});
    check();
  }

  void check() const {
    RunOptions run = run_options();
    run.threads = 1;
    const Result result =
        against_input ? verify_against(folder / "ref", {.run = run}) : verify(folder / "ref", run);
    EXPECT_EQ(result.device == "cpu", route().api == Api::cpu);
  }

  [[nodiscard]] testing::AssertionResult rejects(const std::string& name,
                                                 std::string_view damaged) const {
    // Overwriting a file would make ext4 wait for the disk.
    std::filesystem::rename(folder / name, folder / "sound");
    folder.write(name, damaged);
    const auto result = fails_with(ErrorKind::check, "the index is wrong", [&] { check(); });
    std::filesystem::remove(folder / name);
    std::filesystem::rename(folder / "sound", folder / name);
    return result;
  }

  test::TemporaryFolder folder;
  bool against_input = false;
};

TEST_P(Verify, RejectsAFlippedBitInAnyByte) {
  for (const char* name : {"ref.bwt", "ref.sa", "ref.pac", "ref.0123", "ref.bwt.2bit.64"}) {
    const std::string sound = contents(folder / name);
    for (u64 byte = 0; byte < sound.size(); ++byte) {
      EXPECT_TRUE(rejects(name, with_flipped_bit(sound, byte))) << name << " " << byte;
    }
    EXPECT_TRUE(rejects(name, sound.substr(0, sound.size() - 1))) << name;
  }
}

TEST_P(Verify, RejectsAFlippedBitInNvbwtsFiles) {
  const auto input = folder.write("ref", random_genome(144, 5));  // no spare bits
  for (const bool word_packing : {false, true}) {
    const Result result =
        build(input, {.formats = {Format::nvbwt}, .nvbwt = {.word_packing = word_packing}});
    check();
    for (const auto& file : result.files) {
      const std::string name = file.filename().string();
      if (name == "ref.ann" || name == "ref.amb" || (word_packing && !name.ends_with("pac")))
        continue;
      const std::string sound = contents(file);
      for (u64 byte = 0; byte < sound.size(); ++byte) {
        if (name.ends_with("sa") && byte >= 4 && byte < 20) continue;  // readers skip these
        EXPECT_TRUE(rejects(name, with_flipped_bit(sound, byte))) << name << " " << byte;
      }
    }
  }
}

TEST_P(Verify, RejectsAFlippedBitInBowtie2sFiles) {
  std::filesystem::remove(folder / "ref.bwt");
  std::filesystem::remove(folder / "ref.bwt.2bit.64");
  const auto input = folder.write("ref", random_genome(215, 8) + ">three x\nGTNCC\n");
  for (const bool large : {false, true}) {
    const Result result = build(
        input, {.formats = {Format::bowtie2}, .bowtie2 = {.large_index = large, .ftabchars = 2}});
    check();
    for (const auto& file : result.files) {
      const std::string name = file.filename().string();
      const std::string sound = contents(file);
      for (u64 byte = 0; byte < sound.size(); ++byte) {
        EXPECT_TRUE(rejects(name, with_flipped_bit(sound, byte))) << name << " " << byte;
      }
      EXPECT_TRUE(rejects(name, sound.substr(0, sound.size() - 1))) << name;
      EXPECT_TRUE(rejects(name, sound + '\0')) << name;
    }
  }
}

TEST_P(Verify, RejectsAFlippedBitInMinibwasFiles) {
  std::filesystem::remove(folder / "ref.bwt");
  std::filesystem::remove(folder / "ref.bwt.2bit.64");
  const auto input = folder.write("ref", random_genome(70, 9) + ">three x\nGtaNCC\n");
  const Result result = build(input, {.formats = {Format::minibwa}, .minibwa = {.meth = true}});
  check();
  // Only the input can tell the right names, and the right place of a hole or mask.
  const auto is_of_input = [](u64 byte) { return (byte >= 88 && byte < 136) || byte >= 160; };
  for (const auto& file : result.files) {
    const std::string name = file.filename().string();
    const std::string sound = contents(file);
    for (u64 byte = 0; byte < sound.size(); ++byte) {
      against_input = name == "ref.l2b" && is_of_input(byte);
      EXPECT_TRUE(rejects(name, with_flipped_bit(sound, byte))) << name << " " << byte;
    }
    against_input = false;
    EXPECT_TRUE(rejects(name, sound.substr(0, sound.size() - 1))) << name;
    EXPECT_TRUE(rejects(name, sound + '\0')) << name;
  }
  std::string l2b = contents(folder / "ref.l2b");
  l2b[96] = 75;  // the first hole now ends in another record
  EXPECT_TRUE(rejects("ref.l2b", l2b));
}

TEST_P(Verify, RejectsSwapsThatKeepTheCounts) {
  const std::string bwt = contents(folder / "ref.bwt");
  for (u64 byte = 72; byte < 103; ++byte) {
    std::string damaged = bwt;
    std::swap(damaged[byte], damaged[byte + 1]);
    EXPECT_TRUE(damaged == bwt || rejects("ref.bwt", damaged)) << byte;
  }
  std::string sa = contents(folder / "ref.sa");
  std::swap_ranges(&sa[56], &sa[64], &sa[64]);
  EXPECT_TRUE(rejects("ref.sa", sa));
}

TEST_P(Verify, RejectsTablesThatDoNotFit) {
  EXPECT_TRUE(rejects("ref.ann", "150 2 11\n0 one (null)\n0 149 1\n"));
  EXPECT_TRUE(rejects("ref.ann", "150 2 11\n0 one (null)\n0 148 1\n0 two (null)\n149 1 1\n"));
  EXPECT_TRUE(rejects("ref.amb", "150 2 2\n0 4 N\n148 1 R\n"));
  EXPECT_TRUE(rejects("ref.amb", ""));
}

RUN_ON_DEVICES(Verify, test::cuda_job_devices());

}  // namespace
}  // namespace surewarp::index
