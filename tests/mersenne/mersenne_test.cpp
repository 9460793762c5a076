#include "surewarp/mersenne.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <thread>

#include "core/hash.hpp"
#include "core/os/file.hpp"
#include "core/os/lock_file.hpp"
#include "core/os/system.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "device/select.hpp"
#include "mersenne/arithmetic/to_mpz.hpp"
#include "mersenne/fft/shape_choice.hpp"
#include "mersenne/fft/transform.hpp"
#include "mersenne/methods/stage_two.hpp"
#include "mersenne/saves/savefile.hpp"
#include "support/support.hpp"

namespace surewarp::mersenne {
namespace {

using ::surewarp::test::contents;
using ::surewarp::test::data_file;
using ::surewarp::test::fails_with;
using ::surewarp::test::read_table;
using ::surewarp::test::TemporaryFolder;
using testing::Contains;
using testing::HasSubstr;

std::string hex(u64 res64) { return fmt::format("{:016x}", res64); }

/// 3^(2^iterations), by GMP's own modular power.
u64 expected_res64(u64 exponent, u64 iterations) {
  mpz_class power;
  mpz_powm(power.get_mpz_t(), mpz_class(3).get_mpz_t(),
           mpz_class(mpz_class(1) << iterations).get_mpz_t(),
           mersenne_number(exponent).get_mpz_t());
  return low_64_bits(power);
}

class Mersenne : public ::surewarp::test::OnDevice {};
RUN_ON_DEVICES(Mersenne, ::surewarp::test::portable_job_devices());

TEST_P(Mersenne, FinishedTestsMatchKnownResidues) {
  for (const auto& row : read_table(data_file("mersenne/full.tsv"))) {
    const u64 exponent = std::stoull(row[0]);
    // Each exponent costs a compilation, so OpenCL takes a sample.
    const bool sampled = exponent == 11 || exponent == 1279 || (on_real_gpu() && exponent > 80000);
    if (GetParam() == "cpu" ? exponent > 25000 : GetParam() != "cuda" && !sampled) continue;
    SCOPED_TRACE(exponent);
    const Result prp = test(exponent, {.run = run_options()});
    EXPECT_EQ(prp.prime, row[1] == "P");
    EXPECT_EQ(hex(prp.res64), row[2]);
    EXPECT_EQ(prp.res2048, row[4]);
    const Result ll = test(exponent, {.run = run_options(), .method = Method::lucas_lehmer});
    EXPECT_EQ(ll.prime, row[1] == "P");
    EXPECT_EQ(hex(ll.res64), row[3]);
    EXPECT_EQ(prp.errors + ll.errors, 0);
    EXPECT_EQ(prp.transform_words > 0, GetParam() != "cpu");
  }
}

TEST_P(Mersenne, InterimResiduesMatch) {
  const u64 max_exponent = on_real_gpu() ? kMaxExponent : 1257787;
  const u64 max_iteration = GetParam() == "cuda" ? 100000 : on_real_gpu() ? 2000 : 100;
  std::map<std::pair<u64, Method>, std::map<u64, std::string>> expected;
  for (const auto& row : read_table(data_file("mersenne/interim.tsv"))) {
    const std::pair key{std::stoull(row[1]), row[0] == "LL" ? Method::lucas_lehmer : Method::prp};
    const u64 iteration = std::stoull(row[2]);
    if (key.first <= max_exponent && iteration <= max_iteration) expected[key][iteration] = row[3];
  }
  ASSERT_GE(expected.size(), 2);
  const u64 kinds = on_real_gpu() ? 2 : 1;
  parallel_tasks(usable_cores(), kinds * expected.size(), [&](u64 task) {
    const auto& [key, residues] = *std::next(expected.rbegin(), static_cast<i64>(task / kinds));
    const auto kind = task % kinds == 0 ? ArithmeticKind::fp64 : ArithmeticKind::integer;
    const TemporaryFolder folder;
    for (u64 reached = 0; const auto& [iteration, res64] : residues) {
      // Each run resumes from the one before.
      const Result result = test(key.first, {.run = run_options(),
                                             .method = key.second,
                                             .folder = folder.path(),
                                             .iterations = iteration - reached,
                                             .arithmetic = kind});
      reached = result.iteration;
      EXPECT_EQ(hex(result.res64), res64) << key.first << " at " << iteration;
      EXPECT_EQ(result.errors, 0);
      EXPECT_FALSE(result.finished);
    }
  });
}

TEST_P(Mersenne, ResumesFromAnyStopAndAnyDevice) {
  const TemporaryFolder folder;
  for (u64 iteration = 0; const u64 more : {7, 43, 0, 131, 1, 18}) {
    const RunOptions run = more % 2 == 1 ? run_options() : RunOptions{.device = "cpu"};
    const Result result =
        test(1279, {.run = run, .folder = folder.path(), .iterations = more, .block = 50});
    iteration += more;
    EXPECT_EQ(result.iteration, iteration);
    EXPECT_EQ(result.res64, expected_res64(1279, iteration));
  }
  EXPECT_EQ(test(1279, {.run = run_options(), .folder = folder.path()}).prime, true);
}

TEST_P(Mersenne, PMinus1FindsWhatItsBoundsPromise) {
  for (const auto& row : read_table(data_file("mersenne/pminus1.tsv"))) {
    const u64 exponent = std::stoull(row[0]);
    if (GetParam() == "opencl_cpu" && exponent != 20021) continue;
    const Result result = test(exponent, {.run = run_options(),
                                          .method = Method::p_minus_1,
                                          .b1 = std::stoull(row[1]),
                                          .b2 = std::stoull(row[2])});
    EXPECT_EQ(result.factor, row[4] == "1" ? "" : row[4]) << exponent;
    EXPECT_EQ(result.ran_stage_2, row[3] == "1");
    EXPECT_EQ(result.errors, 0);
  }
}

TEST_P(Mersenne, StageTwoStaysWithinAMemoryCap) {
  if (GetParam() == "cpu") GTEST_SKIP() << "the cap is on GPU memory";
  const Job job(run_options());
  const auto limits = compute::open(job, select_device(job, KernelKind::portable, true))->limits();
  Options options{.run = run_options(), .method = Method::p_minus_1, .b1 = 1000, .b2 = 20000};
  options.run.device_memory = transform_bytes(
      choose_shape(ArithmeticKind::fp64, 20023, 0, limits).value(), kStageTwoMinRegisters);
  EXPECT_EQ(test(20023, options).factor, "1235434157297");
  --options.run.device_memory;
  EXPECT_TRUE(fails_with(ErrorKind::resource, "needs at least",
                         [&] { std::ignore = test(20023, options); }));
}

TEST_P(Mersenne, RefusesADeviceWithTooLittleMemory) {
  if (GetParam() == "cpu") GTEST_SKIP() << "the cap is on GPU memory";
  Options options{.run = run_options()};
  options.run.device_memory = 10 * kMiB;
  EXPECT_TRUE(fails_with(ErrorKind::resource, "10.0 MiB is available",
                         [&] { static_cast<void>(test(94741139, options)); }));
}

TEST(MersenneExponents, TwoAndThreeGivePrimes) {
  for (const Method method : {Method::prp, Method::lucas_lehmer}) {
    EXPECT_EQ(test(2, {.method = method}).prime, true);
    EXPECT_EQ(test(3, {.method = method}).prime, true);
  }
}

TEST(MersenneExponents, CompositeAndOutOfRangeAreRefused) {
  EXPECT_TRUE(
      fails_with(ErrorKind::input, "factor 1009", [] { static_cast<void>(test(1009 * 1009)); }));
  for (const u64 exponent : {u64{0}, u64{1}, kMaxExponent + 11}) {
    EXPECT_TRUE(
        fails_with(ErrorKind::input, "from 2 to", [&] { static_cast<void>(test(exponent)); }));
  }
}

TEST(Cofactors, MatchKnownVerdicts) {
  for (const auto& row : read_table(data_file("mersenne/cofactor.tsv"))) {
    const auto factors = split(row[1], ",");
    const Result result =
        test(std::stoull(row[0]), {.known_factors = {factors.begin(), factors.end()}});
    EXPECT_EQ(result.prime, row[2] == "P") << row[0];
    EXPECT_EQ(hex(result.res64), row[3]);
  }
}

TEST(Cofactors, NeedFactorsThatDivideAndLeaveSomething) {
  const auto refused = [](const std::vector<std::string>& factors, std::string_view words) {
    return fails_with(ErrorKind::input, words,
                      [&] { std::ignore = test(11, {.known_factors = factors}); });
  };
  EXPECT_TRUE(refused({"47"}, "does not divide"));
  EXPECT_TRUE(refused({"23", "23"}, "twice"));
  EXPECT_TRUE(refused({"23", "89"}, "all of M11"));
  EXPECT_TRUE(refused({"0"}, "not a factor"));
}

TEST(ResidueTypes, AreThePowersThatPrimeNetDefines) {
  for (const auto& [exponent, prime] :
       {std::pair{3, true}, {11, false}, {521, true}, {601, false}}) {
    const mpz_class n = mersenne_number(exponent);
    const std::array<mpz_class, 6> powers{n - 1, n - 1, (n - 1) / 2, n + 1, (n + 1) / 2, n - 1};
    for (unsigned type = 0; mpz_class power : powers) {
      mpz_powm(power.get_mpz_t(), mpz_class(3).get_mpz_t(), power.get_mpz_t(), n.get_mpz_t());
      const Result result = test(exponent, {.residue_type = type});
      EXPECT_EQ(mpz_class(result.res2048, 16), power) << exponent << " of type " << type;
      EXPECT_EQ(result.res64, low_64_bits(power));
      EXPECT_EQ(result.prime, prime);
      EXPECT_EQ(result.residue_type, type % 5 == 0 ? 1 : type);
      ++type;
    }
  }
  EXPECT_EQ(test(11, {.known_factors = {"23"}}).residue_type, 5);
  EXPECT_TRUE(
      fails_with(ErrorKind::input, "1 to 5", [] { std::ignore = test(11, {.residue_type = 6}); }));
  EXPECT_TRUE(fails_with(ErrorKind::input, "only residue type 5", [] {
    std::ignore = test(11, {.known_factors = {"23"}, .residue_type = 4});
  }));
}

TEST(ResidueTypes, ShareTheirSavefilesButNotTheProof) {
  const TemporaryFolder folder;
  Options options{.folder = folder.path(), .iterations = 5000, .proof_power = 3};
  EXPECT_FALSE(test(10009, options).finished);
  options.iterations = 5008;
  options.residue_type = 4;
  const Result result = test(10009, options);
  EXPECT_EQ(hex(result.res64), "e308be71fa97917d");
  EXPECT_TRUE(result.finished);
  EXPECT_FALSE(result.proof);
}

TEST(Certificates, SaveWhenCancelledAndResume) {
  const TemporaryFolder folder;
  mpz_class value = mersenne_number(4423) / 12345;
  folder.write("start", to_bytes(value, 4423));
  Options options{.folder = folder.path()};
  options.run.on_progress = [](const Progress& progress) { return progress.done < 3000; };
  const auto run = [&] { return certify(4423, folder / "start", 20011, options); };
  EXPECT_TRUE(fails_with(ErrorKind::cancelled, "after iteration", run));
  u64 least = ~u64{0};
  options.run.on_progress = [&](const Progress& progress) {
    if (progress.total > 0) least = std::min(least, progress.done);
    return true;
  };
  mpz_powm(value.get_mpz_t(), value.get_mpz_t(), mpz_class(mpz_class(1) << 20011).get_mpz_t(),
           mersenne_number(4423).get_mpz_t());
  const std::string hash = sha3_256(to_bytes(value, 4423));
  EXPECT_EQ(run().sha3, to_hex(std::string(hash.rbegin(), hash.rend())));
  EXPECT_GE(least, 3000);
  remove_certificate_savefiles(4423, options);
  EXPECT_THAT(folder.names(), testing::ElementsAre("start"));
}

TEST(Stopping, AwayFromACheckStoresTheSpanAndItsFaultsAreStillFound) {
  for (const bool damaged : {false, true}) {
    const TemporaryFolder folder;
    Options options{.folder = folder.path(), .iterations = 2000, .block = 1000};
    options.run.on_progress = [](const Progress& progress) { return progress.done < 100; };
    options.report_step = 1;
    // As if the device were too slow to reach the end of a block.
    options.on_report = [&](const Report& report) {
      if (report.iteration == 101 && !damaged)
        std::this_thread::sleep_for(std::chrono::milliseconds(3100));
    };
    const auto span = folder / "4423/unchecked.span";
    if (damaged) {
      make_folder(span.parent_path());
      write_file(span,
                 encode_unchecked(4423, "from=0 block=1000 res64=0000000000000003", {101, 5, 7}));
    } else {
      EXPECT_TRUE(fails_with(ErrorKind::cancelled, "after iteration 101",
                             [&] { std::ignore = test(4423, options); }));
    }
    std::vector<u64> reported;
    options.run.on_progress = nullptr;
    options.on_report = [&](const Report& report) { reported.push_back(report.iteration); };
    const Result result = test(4423, options);
    EXPECT_EQ(reported.at(0), 102);
    EXPECT_EQ(result.res64, expected_res64(4423, 2000));
    EXPECT_EQ(result.errors, damaged ? 1 : 0);
    EXPECT_FALSE(std::filesystem::exists(span));
  }
}

TEST(Stopping, LeavesALongCallOfGmpBehind) {
  std::promise<void> release;
  const auto result = start_detached([held = release.get_future()] { return held.wait(), 7; });
  EXPECT_TRUE(fails_with(ErrorKind::cancelled, "stop", [&] {
    std::ignore = await(result, [] { throw Error(ErrorKind::cancelled, "stop"); });
  }));
  release.set_value();
  EXPECT_EQ(await(result, [] {}), 7);
}

TEST(Savefiles, GpuowlsOlderFormsDecode) {
  const std::string v10 = contents(data_file("mersenne/800011.owl"));
  const std::string body = v10.substr(v10.find('\n') + 1);
  const Savefile saved = decode({Work::prp, 800011}, v10);
  EXPECT_EQ(std::tuple(saved.iteration, saved.block, saved.res64),
            std::tuple(20000, 400, 0xa70144265893274d));
  const auto v12 = [&](u32 crc) {
    return fmt::format("OWL PRP 12 800011 20000 400 a70144265893274d 3 {}\n{}", crc, body);
  };
  EXPECT_EQ(decode({Work::prp, 800011}, v12(crc32(body))).errors, 3);
  EXPECT_TRUE(fails_with(ErrorKind::input, "CRC",
                         [&] { std::ignore = decode({Work::prp, 800011}, v12(1)); }));
  EXPECT_TRUE(
      decode({Work::prp, 800011}, "OWL PRP 9 800011 20000 400 a70144265893274d\n" + body).body ==
      saved.body);
  const TestId ll{Work::lucas_lehmer, 800011};
  EXPECT_TRUE(decode(ll, fmt::format("OWL LL 1 E=800011 k=7 CRC={}\n{}", crc32(body), body)).body ==
              saved.body);

  std::string v6_ll = contents(data_file("mersenne/800011.ll.owl"));
  EXPECT_EQ(hex(low_64_bits(decode(ll, v6_ll).body)), "dfab0e796578595b");
  v6_ll[1000] ^= 1;
  EXPECT_TRUE(fails_with(ErrorKind::input, "hash", [&] { std::ignore = decode(ll, v6_ll); }));
}

TEST(Savefiles, AForeignLucasLehmerStateMustPassJacobi) {
  const TemporaryFolder folder;
  make_folder(folder / "ll-127");
  std::string notices;
  Options options{.method = Method::lucas_lehmer, .folder = folder.path()};
  options.run.on_notice = [&](std::string_view line) { notices += line; };
  const auto plant = [&](u64 value) {
    folder.write("ll-127/127-000000002.ll", encode({Work::lucas_lehmer, 127}, {2, to_mpz(value)}));
  };
  plant(198);  // 196 is a square
  EXPECT_TRUE(
      fails_with(ErrorKind::check, "every savefile", [&] { std::ignore = test(127, options); }));
  plant(194);
  EXPECT_EQ(test(127, options).prime, true);
  EXPECT_THAT(std::exchange(notices, ""), HasSubstr("otherwise unchecked"));
  EXPECT_EQ(test(127, options).prime, true);  // now from a savefile of ours, but with the same past
  EXPECT_THAT(notices, HasSubstr("otherwise unchecked"));
}

TEST(Savefiles, PrpllsOwnDecodeAndEncodeToTheSameBytes) {
  const std::string prp = contents(data_file("mersenne/800011-000020000.prp"));
  const Savefile saved = decode({Work::prp, 800011}, prp);
  EXPECT_EQ(hex(saved.res64), "a70144265893274d");
  EXPECT_TRUE(encode({Work::prp, 800011}, saved) == prp);
  const std::string ll = contents(data_file("mersenne/800011-000020000.ll"));
  const Savefile value = decode({Work::lucas_lehmer, 800011}, ll);
  EXPECT_EQ(hex(low_64_bits(value.body)), "dfab0e796578595b");
  EXPECT_TRUE(encode({Work::lucas_lehmer, 800011}, value) == ll);
}

/// A test of M4423 on the CPU, with savefiles at iterations 200 and 400.
class Resuming : public testing::TestWithParam<Method> {
 protected:
  void SetUp() override {
    options.run.on_notice = [this](std::string_view line) { notices.emplace_back(line); };
    for (int i = 0; i < 2; ++i) ASSERT_EQ(test(4423, options).errors, 0);
    options.iterations.reset();
  }

  [[nodiscard]] std::filesystem::path savefile(int iteration) const {
    return folder / (GetParam() == Method::prp ? fmt::format("4423/4423-{:09}.prp", iteration)
                                               : fmt::format("ll-4423/4423-{:09}.ll", iteration));
  }

  TemporaryFolder folder;
  std::vector<std::string> notices;
  Options options{
      .run = {.device = "cpu"}, .method = GetParam(), .folder = folder.path(), .iterations = 200};
};
INSTANTIATE_TEST_SUITE_P(Both, Resuming, testing::Values(Method::prp, Method::lucas_lehmer));

TEST_P(Resuming, NoFlippedBitOrCutFileChangesTheResult) {
  const std::string older = contents(savefile(200));
  const std::string whole = contents(savefile(400));
  options.iterations = 200;
  for (u64 at = 0; at < whole.size(); at += at < 90 ? 1 : 97) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    remove_savefiles(4423, options);
    make_folder(savefile(200).parent_path());
    write_file(savefile(200), older);
    write_file(savefile(400), at % 10 == 0 ? whole.substr(0, at) : flipped);
    const Result resumed = test(4423, options);
    EXPECT_EQ(resumed.res64,
              test(4423, {.method = GetParam(), .iterations = resumed.iteration}).res64)
        << at;
  }
  EXPECT_THAT(notices, Contains(HasSubstr("aside: its CRC does not match")));
  EXPECT_THAT(notices, Contains("resuming from " + savefile(200).make_preferred().string()));
}

TEST_P(Resuming, CancellingSavesTheWorkSoFar) {
  options.run.on_progress = [](const Progress& progress) { return progress.done < 900; };
  EXPECT_TRUE(fails_with(ErrorKind::cancelled, "interrupted after iteration",
                         [&] { static_cast<void>(test(4423, options)); }));
  options.run.on_progress = nullptr;
  options.iterations = 0;
  EXPECT_GE(test(4423, options).iteration, 900);
  options.iterations.reset();
  EXPECT_EQ(test(4423, options).prime, true);
}

TEST_P(Resuming, ASecondRunOfTheSameTestIsRefused) {
  const auto lock = LockFile::claim(savefile(200).parent_path());
  EXPECT_TRUE(fails_with(ErrorKind::input, "another process",
                         [&] { static_cast<void>(test(4423, options)); }));
}

TEST_P(Resuming, OnlyTheLatestSavefilesAreKept) {
  options.iterations = 200;
  write_file(savefile(200).replace_filename(".surewarp-0badf00d.tmp"), "left by a kill");
  for (int i = 0; i < 3; ++i) ASSERT_EQ(test(4423, options).errors, 0);
  EXPECT_FALSE(std::filesystem::exists(savefile(200)));
  EXPECT_TRUE(std::filesystem::exists(savefile(400)));
  remove_savefiles(4423, options);
  EXPECT_THAT(folder.names(), testing::IsEmpty());
}

}  // namespace
}  // namespace surewarp::mersenne
