#include "mersenne/proof/proof.hpp"

#include <gmock/gmock.h>

#include "core/hash.hpp"
#include "core/os/file.hpp"
#include "mersenne/saves/savefile.hpp"
#include "support/support.hpp"

namespace surewarp::mersenne {
namespace {

namespace fs = std::filesystem;
using ::surewarp::test::contents;
using ::surewarp::test::data_file;
using ::surewarp::test::fails_with;
using ::surewarp::test::TemporaryFolder;

class Proofs : public ::surewarp::test::OnDevice {};
RUN_ON_DEVICES(Proofs, ::surewarp::test::portable_job_devices());

TEST_P(Proofs, AreTheKnownBytesAndVerify) {
  const TemporaryFolder folder;
  const Result result =
      test(4423, {.run = run_options(), .folder = folder.path(), .proof_power = 3});
  const std::string known = contents(data_file("mersenne/4423-3.proof"));
  EXPECT_TRUE(contents(folder / "proof/4423-3.proof") == known);
  EXPECT_EQ(result.proof.value().md5, md5(known));
  const ProvenResult proven =
      verify_proof(data_file("mersenne/10007-5.proof"), {.run = run_options()});
  EXPECT_EQ(proven.result.prime, false);
  EXPECT_EQ(proven.result.res64, test(10007).res64);
}

TEST(ProofFiles, NameTheirFactors) {
  const TemporaryFolder folder;
  const Result result =
      test(10007, {.folder = folder.path(), .known_factors = {"240169"}, .proof_power = 2});
  EXPECT_THAT(contents(result.proof.value().path), testing::HasSubstr("\nNUMBER=M10007/240169\n"));
  EXPECT_THAT(verify_proof(result.proof->path).known_factors, testing::ElementsAre("240169"));
}

TEST(ProofFiles, ThatAreFalseOrMalformedAreRefused) {
  const TemporaryFolder folder;
  const std::string known = contents(data_file("mersenne/4423-3.proof"));
  const auto refused = [&](const std::string& bytes, ErrorKind kind, std::string_view words) {
    return fails_with(kind, words, [&] { std::ignore = verify_proof(folder.write("p", bytes)); });
  };
  const u64 header = known.size() - 4 * 553;
  for (u64 at = header + 7; at < known.size(); at += 553) {
    EXPECT_TRUE(refused(std::string(known).replace(at, 2, "no"), ErrorKind::check, "not a valid"));
  }
  EXPECT_TRUE(refused(known.substr(0, header) + std::string(4 * 553, '\0'), ErrorKind::check,
                      "not a valid"));
  EXPECT_TRUE(refused(known.substr(0, known.size() - 1), ErrorKind::input, "cut short"));
  EXPECT_TRUE(refused(known + 'x', ErrorKind::input, "longer"));
  EXPECT_TRUE(
      refused(std::string(known).replace(known.find("=3"), 2, "=13"), ErrorKind::input, "p:4:"));
}

/// A test of M10007 with a proof of power 5, stopped near its end.
class StoredResidues : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_FALSE(test(10007, options).finished);
    options.iterations.reset();
  }

  [[nodiscard]] fs::path residue(u64 iteration) const {
    return folder / ("10007/proof/" + std::to_string(iteration));
  }

  /// Finishes the test, and gives the power of its proof.
  unsigned finish() {
    const Result result = test(10007, options);
    EXPECT_EQ(result.res64, 0x81fda3e5f3d030ef);
    if (!result.proof) return 0;
    EXPECT_EQ(verify_proof(result.proof->path).result.res64, result.res64);
    return result.proof->power;
  }

  TemporaryFolder folder;
  Options options{.folder = folder.path(), .iterations = 10000, .proof_power = 5};
  std::vector<u64> points = proof_points(10007, 5);
};

TEST_F(StoredResidues, AFewDamagedOnesAreRecomputed) {
  fs::remove(residue(points[0]));
  fs::resize_file(residue(points[15]), 100);
  write_file(residue(points[16]), contents(residue(points[16])).replace(50, 2, "no"));
  EXPECT_EQ(finish(), 5);
  EXPECT_TRUE(contents(folder / "proof/10007-5.proof") ==
              contents(data_file("mersenne/10007-5.proof")));
}

TEST_F(StoredResidues, ManyDamagedOnesLowerThePower) {
  for (std::size_t i = 0; i < points.size(); i += 2) fs::resize_file(residue(points[i]), 0);
  EXPECT_EQ(finish(), 4);
}

TEST_F(StoredResidues, AWrongOneWithAGoodCrcLowersThePower) {
  write_file(residue(points[0]), encode_with_crc(5, 10007));
  EXPECT_EQ(finish(), 4);
}

TEST_F(StoredResidues, WithNoneThereIsStillAResult) {
  fs::remove_all(folder / "10007/proof");
  EXPECT_EQ(finish(), 0);
}

}  // namespace
}  // namespace surewarp::mersenne
