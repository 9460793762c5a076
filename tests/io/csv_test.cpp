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

std::vector<std::string> split(char separator, std::string line) {
  line += '\n';
  CsvReader csv(separator);
  const char* cursor = line.data();
  csv.read(cursor, cursor + line.size(), never);
  return {csv.fields().begin(), csv.fields().end()};
}

TEST(Csv, SplitsALineWhateverItsQuotes) {
  EXPECT_THAT(split(',', R"( a ,," b ",5" nail)"), ElementsAre("a", "", " b ", "5\" nail"));
  EXPECT_THAT(split(',', R"("a,b"c,"d,e)"), ElementsAre(R"("a,b"c)", R"("d,e)"));
  EXPECT_THAT(split(kBlankRuns, " a \t\"b c\" "), ElementsAre("a", "b c"));
  EXPECT_THAT(split(kNoSeparator, "a, b"), ElementsAre("a, b"));
}

TEST(Csv, TakesABackslashForAnEscapeOnlyWhereItMustBe) {
  EXPECT_THAT(split(',', R"("a, \"b\"","5\"")"), ElementsAre(R"(a, "b")", R"(5")"));
  EXPECT_THAT(split(',', R"("C:\dir\","a\""b")"), ElementsAre(R"(C:\dir\)", R"(a\"b)"));
}

}  // namespace
}  // namespace surewarp::io
