#include <rapidcheck.h>

#include <numeric>
#include <random>

#include "io/npy.hpp"
#include "scan/files/fortran.hpp"
#include "support/support.hpp"
#include "surewarp/scan.hpp"

namespace surewarp::scan {
namespace {

/// A few bytes are replaced, dropped or repeated, most often with the syntax's own.
std::string mutated(std::string bytes, std::string_view alphabet, std::mt19937& random) {
  for (u32 edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const u64 at = random() % std::min<u64>(bytes.size(), 90);
    const char byte =
        random() % 4 == 0 ? static_cast<char>(random()) : alphabet[random() % alphabet.size()];
    switch (random() % 8) {
      case 0:
        bytes.erase(at, 1 + random() % 4);
        break;
      case 1:
        bytes.insert(at, 1 + random() % 24, byte);
        break;
      case 2:
        bytes.resize(at);
        break;
      default:
        bytes[at] = byte;
    }
  }
  return bytes;
}

/// Each damaged file is either scanned, with every output checked, or refused as bad input.
void fuzz(const std::string& seed, std::string_view alphabet, const FileOptions& files) {
  const test::TemporaryFolder folder;
  std::mt19937 random(1);
  constexpr int kFiles = 1000;
  int refused = 0;
  for (int i = 0; i < kFiles; ++i) {
    const std::string bytes = mutated(seed, alphabet, random);
    std::filesystem::remove(folder / "in");  // replacing a file would wait for the disk
    try {
      scan_file(folder.write("in", bytes), test::null_device(),
                {.op = Operator::max, .verify = true}, files);
    } catch (const Error& error) {
      ASSERT_EQ(error.kind(), ErrorKind::input) << error.what() << testing::PrintToString(bytes);
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kFiles);
}

TEST(ScanFuzz, NpyHeaders) {
  std::string file = io::format_npy_header('i', 2, std::vector<u64>{2, 3, 4}) + std::string(999, 1);
  constexpr std::string_view kAlphabet = "{}()[]'\":, 0123456789L<>|=biufcO";
  fuzz(file, kAlphabet, {});
  fuzz(file.replace(file.find("False"), 5, "True "), kAlphabet, {.rows = true});
}

TEST(ScanFuzz, Tables) {
  constexpr std::string_view kAlphabet = "\"\n\r\t ,;|#.-e019a";
  fuzz("Title\n\nkey,\"the value\"\n\"a,\"\"b\",1.5\n# note\nc,-2\nc,3e2\n", kAlphabet,
       {.column = "the value", .key_column = "1"});
  fuzz("# note\nTitle\n\nvalue\n1,5\n2\n", kAlphabet, {.decimal_comma = true});
}

TEST(ScanFortranOrder, AnySlabGivesCOrder) {
  const test::TemporaryFolder folder;
  const Job job({});
  EXPECT_TRUE(rc::check([&] {
    const auto pick = [](u64 from, u64 to) {
      return *rc::gen::resize(100, rc::gen::inRange(from, to));
    };
    // A long first axis makes gaps too long to read across.
    std::vector<u64> shape{pick(0, 4) == 0 ? pick(1024, 1100) : pick(2, 9)};
    for (u64 axes = pick(1, 4); axes > 0; --axes) shape.push_back(pick(1, 5));
    std::vector<u32> stored(std::accumulate(shape.begin(), shape.end(), u64{1}, std::multiplies()));
    for (u64 place = 0; place < stored.size(); ++place) {
      for (u64 rest = place; const u64 size : shape) {
        stored[place] = stored[place] * size + rest % size;
        rest /= size;
      }
    }
    const InputFile file(folder.write("in", "abc" + std::string(bytes_of(stored))));
    FortranReader reader(job, file, 3, shape, 4, 4 * pick(1, 300));
    std::vector<u32> read(stored.size());
    const u64 cut = pick(0, read.size());
    reader.read(writable_bytes_of(std::span(read).first(cut)));
    reader.read(writable_bytes_of(std::span(read).subspan(cut)));
    std::iota(stored.begin(), stored.end(), 0);
    RC_ASSERT(read == stored);
  }));
}

}  // namespace
}  // namespace surewarp::scan
