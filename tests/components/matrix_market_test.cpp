#include "components/matrix_market.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <mutex>
#include <set>

#include "components/fields.hpp"
#include "core/errors.hpp"
#include "support/support.hpp"

namespace surewarp::components {
namespace {

using EdgeSet = std::multiset<std::pair<u32, u32>>;

const std::string pattern_banner = "%%MatrixMarket matrix coordinate pattern general\n";
const std::string real_banner = "%%MatrixMarket matrix coordinate real general\n";

EdgeSet read(const std::string& text, const Options& options = {}, u64 chunk_bytes = 8) {
  const test::TemporaryFolder folder;
  io::Input input = open_matrix(folder.write("a.mtx", text));
  const Matrix matrix = read_matrix_header(input, options);
  EdgeSet edges;
  std::mutex mutex;
  const auto keep = [&](const Edges& batch) {
    const std::scoped_lock lock(mutex);
    for (u64 i = 0; i < batch.count; ++i) edges.emplace(batch.sources[i], batch.targets[i]);
  };
  read_entries(Job({.threads = 3}), input, matrix, keep, {.chunk_bytes = chunk_bytes});
  return edges;
}

testing::AssertionResult refuses(const std::string& text, std::string_view words,
                                 u64 chunk_bytes = 8) {
  return test::fails_with(ErrorKind::input, words, [&] { read(text, {}, chunk_bytes); });
}

RC_GTEST_PROP(MatrixMarket, ReadsIndicesOfEveryLength, (u32 number, u8 shift, u8 zeros)) {
  number >>= shift % 32;
  const std::string text = std::string(zeros % 12, '0') + std::to_string(number) + "\n12345678";
  const char* cursor = text.data();
  RC_ASSERT(read_index(cursor, std::max(number, 1U) - 1) == 0U);
  RC_ASSERT(read_index(cursor, kMaxVertices) == number);
}

TEST(MatrixMarket, TellsZerosFromOtherValuesAndFromWords) {
  const auto file = [](const char* value) { return real_banner + "2 2 1\n1 2 " + value; };
  for (const char* zero : {"0", "-0.0", ".0", "0.", "0e5", "+0.000000000000D-12", "0.0-105"}) {
    EXPECT_EQ(read(file(zero), {.drop_zeros = true}).size(), 0) << zero;
  }
  for (const char* value :
       {"1", "1e-999", "0.00000000001", "10000000000", "NaN", "-Infinity", "2.5+100"}) {
    EXPECT_EQ(read(file(value), {.drop_zeros = true}).size(), 1) << value;
  }
  for (const char* word :
       {".", "-", "e5", "1e", "1e+", "1.2.3", "1,5", "0x10", "nano", "--1", "1\xb9"}) {
    EXPECT_TRUE(refuses(file(word), ":3: the value")) << word;
  }
}

TEST(MatrixMarket, PlacesTheEntriesOfArrays) {
  const std::string banner = "%%MatrixMarket matrix array integer ";
  EXPECT_EQ(read(banner + "general\n2 2\n0\n1\n0\n5\n"), (EdgeSet{{1, 0}, {1, 1}}));
  EXPECT_EQ(read(banner + "symmetric\n3 3\n0\n0\n1\n0\n1\n1\n"), (EdgeSet{{2, 0}, {2, 1}, {2, 2}}));
  EXPECT_EQ(read(banner + "skew-symmetric\n3 3\n0\n1\n1\n"), (EdgeSet{{2, 0}, {2, 1}}));
  EXPECT_EQ(read(banner + "general\n1 3\n0\n0\n1\n", {.bipartite = true}), (EdgeSet{{0, 3}}));
  EXPECT_EQ(read(banner + "skew-symmetric\n2 2\n1\n", {.bipartite = true}),
            (EdgeSet{{0, 3}, {1, 2}}));
}

TEST(MatrixMarket, ReadsAFileAsEditorsSaveIt) {
  EXPECT_EQ(read("\xef\xbb\xbf\r\n %%matrixmarket MATRIX Coordinate Pattern General \r\n%\r\n\r\n"
                 "3\t3 2 % sizes\r\n\t1  2 \r\n \r\n% more\r\n+3\t01 % last"),
            (EdgeSet{{0, 1}, {2, 0}}));
}

RC_GTEST_PROP(MatrixMarket, NamesTheEarliestBadLine,
              (const std::vector<u8>& lines, u8 chunk_bytes)) {
  std::string body;
  u64 entries = 0;
  for (const u8 line : lines) {
    body += std::array{"1 2\n", "\n", "% c\n"}[line % 3];
    entries += line % 3 == 0 ? 1 : 0;
  }
  const std::string head = fmt::format("{}2 2 {}\n{}", pattern_banner, entries, body);
  const std::string place = fmt::format(":{}: ", lines.size() + 3);
  RC_ASSERT(read(head, {}, chunk_bytes + 1).size() == entries);
  RC_ASSERT(refuses(head + "1 3\n" + body + "x\n", place + "the column", chunk_bytes + 1));
  RC_ASSERT(refuses(head + "1 1\n" + body + "x\n", place + "too many", chunk_bytes + 1));
}

RC_GTEST_PROP(MatrixMarket, ReadsOrRefusesADamagedFile,
              (const std::vector<std::pair<u8, char>>& damage)) {
  std::string text = real_banner + "3 3 3\n1 2 1.5e3\n2 3 -inf\n3 1 .1-100\n";
  for (u64 i = 0; i < std::min<u64>(damage.size(), 2); ++i) {
    text[text.size() - 1 - damage[i].first % 31] = damage[i].second;
  }
  try {
    const EdgeSet edges = read(text);
    RC_ASSERT(edges.size() == 3U);
    for (const auto& [row, column] : edges) RC_ASSERT(std::max(row, column) < 3U);
  } catch (const Error& error) {
    RC_ASSERT(error.kind() == ErrorKind::input);
  }
}

TEST(MatrixMarket, NamesEachFault) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, const char*>>{
           {"", ":1: the file is empty"},
           {"My graph\n" + pattern_banner, ":1: the file starts with 'My graph'"},
           {"%%MatrixMarket matrix coordinate real\n", ":1: the banner needs five words"},
           {"%%MatrixMarket matrix coordinate text general\n", ":1: the field 'text'"},
           {"%%MatrixMarket matrix array pattern general\n", ":1: an array needs values"},
           {"%%MatrixMarket matrix array real symmetric\n2 3\n", ":2: the matrix is 2 x 3, but"},
           {pattern_banner + "% only\n", ":2: the file ends before its size line"},
           {pattern_banner + "2 2\n", ":2: the size line"},
           {pattern_banner + "2 2 -1\n", ":2: the size line"},
           {pattern_banner + "2 3 0\n", "--bipartite"},
           {pattern_banner + "4294967296 4294967296 0\n", "limit of 4294967295"},
           {pattern_banner + "2 2 18446744073709551615\n1 1\n", ":3: too few entries"},
           {pattern_banner + "2 2 1\n-1 1\n", ":3: the row index '-1' is outside"},
           {pattern_banner + "2 2 1\n1 18446744073709551617\n", "is outside"},
           {pattern_banner + "2 2 1\n1,2\n", "separate fields by spaces"},
           {pattern_banner + "2 2 1\n1 2 3\n", ":3: '3' is one field more"},
           {real_banner + "2 2 1\n1 2\n", ":3: a value is missing"}}) {
    EXPECT_TRUE(refuses(text, words)) << text;
  }
}

}  // namespace
}  // namespace surewarp::components
