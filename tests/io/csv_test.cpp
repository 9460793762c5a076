#include "io/table/csv.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <string>
#include <vector>

namespace surewarp::io {
namespace {

using testing::ElementsAre;

bool never(const char* /*place*/) { return false; }

RC_GTEST_PROP(Csv, ReadsBackAnyQuotedFields, ()) {
  const auto letter = rc::gen::elementOf(std::string("a ,;\t\"\n"));
  const auto fields = *rc::gen::nonEmpty(
      rc::gen::container<std::vector<std::string>>(rc::gen::container<std::string>(letter)));
  const char separator = *rc::gen::elementOf(std::string(",;\t "));
  std::string text;
  for (const std::string& field : fields) {
    text += '"';
    for (const char c : field) text.append(c == '"' ? 2 : 1, c);
    text += {'"', separator};
  }
  text.back() = '\n';
  CsvReader csv(separator);
  const char* cursor = text.data();
  RC_ASSERT(csv.read(cursor, cursor + text.size(), never) == CsvReader::Fault::none);
  RC_ASSERT(std::vector<std::string>(csv.fields().begin(), csv.fields().end()) == fields);
  RC_ASSERT(csv.lines() == static_cast<u64>(std::ranges::count(text, '\n')));
}

TEST(Csv, SplitsALineWhateverItsQuotes) {
  CsvReader csv(',');
  EXPECT_THAT(csv.split(R"( a ,," b ",5" nail)"), ElementsAre("a", "", "b", "5\" nail"));
  EXPECT_THAT(csv.split(R"("a,b"c,"d,e)"), ElementsAre(R"("a,b"c)", R"("d,e)"));
  EXPECT_THAT(CsvReader(kBlankRuns).split(" a \t\"b c\" "), ElementsAre("a", "b c"));
  EXPECT_THAT(CsvReader(kBlankRuns).split(""), ElementsAre(""));
  EXPECT_THAT(CsvReader(kNoSeparator).split("a, b"), ElementsAre("a, b"));
}

}  // namespace
}  // namespace surewarp::io
