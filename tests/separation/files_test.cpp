#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "support/support.hpp"
#include "surewarp/separation.hpp"

namespace surewarp::separation {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
  return text;
}

class SeparationFiles : public testing::Test {
 protected:
  WorkUnit unit(const std::string& text, ReadOptions options = {}) {
    options.run = listening();
    return read_work_unit(folder_.write("unit", text), options);
  }

  std::vector<double> stars(const std::string& text) {
    std::vector<double> values;
    for (const Star& star :
         read_stars(folder_.write("stars", text), {.modified_fit = true, .run = listening()})) {
      values.insert(values.end(), {star.l, star.b, star.r});
    }
    return values;
  }

  testing::AssertionResult unit_fails(const std::string& text, const char* words) {
    return test::fails_with(ErrorKind::input, words, [&] { unit(text); });
  }

  static std::string sample(const std::string& name) {
    return test::contents(test::data_file("separation/" + name));
  }

  const std::string legacy = sample("small-86-cut.txt");
  const std::string lua = sample("small-22-aux.lua");
  std::vector<std::string> notices;

 private:
  RunOptions listening() {
    return {.on_notice = [this](std::string_view text) { notices.emplace_back(text); }};
  }

  test::TemporaryFolder folder_;
};

TEST_F(SeparationFiles, LegacyFormIsReadHoweverItWasSaved) {
  for (const std::string& text :
       {legacy, "\xEF\xBB\xBF" + replaced(legacy, "\n", " \r\n\r\n"),
        "Stripe 86: a test\n" + legacy, replaced(legacy, "wedge", "Wedge"),
        replaced(legacy, ", ", "\t")}) {
    const WorkUnit read = unit(text);
    EXPECT_THAT(parameters_of(read),
                ElementsAre(0.999, 0.63, -1.657, 16.66, 26.08, 1.41, -0.02, 2.39));
    ASSERT_EQ(read.areas.size(), 2);
    EXPECT_EQ(read.areas[1].mu.max, 22.3);
    ASSERT_EQ(read.ranges.size(), 8);
    EXPECT_EQ(read.ranges[1].min, 0.3);
    EXPECT_EQ(read.ranges[4].max, 57.5);
  }
  EXPECT_THAT(notices, IsEmpty());
}

TEST_F(SeparationFiles, LegacyFaultsAreNamed) {
  EXPECT_TRUE(unit_fails("", "is empty"));
  EXPECT_TRUE(unit_fails(legacy.substr(0, legacy.find("wedge")), "ends before its wedge"));
  EXPECT_TRUE(unit_fails(replaced(legacy, "0.999", "0,999"), "unit:2: background_weight has 2"));
  EXPECT_TRUE(unit_fails(replaced(legacy, "0.63", "0,63"), "unit:7:"));
  EXPECT_TRUE(unit_fails(replaced(legacy, "26.08", "nan"), "unit:18:"));
  EXPECT_TRUE(unit_fails(replaced(legacy, "streams: 1", "streams: 2"), "unit:23: expected"));
  EXPECT_TRUE(unit_fails(replaced(legacy, "420.0, 40", "420.0, 41"), "unit:27: the step count"));
  EXPECT_TRUE(unit_fails(replaced(legacy, "convolve: 120", "convolve: 121"), "convolve is 121"));
  EXPECT_TRUE(unit_fails(replaced(legacy, "coordinates: 0", "coordinates: 1"), "must be 0"));
  EXPECT_TRUE(unit_fails(replaced(legacy, "21.6, 22.3", "22.3, 21.6"), "cut 1's mu"));
}

TEST_F(SeparationFiles, WhatIsIgnoredGetsAWarning) {
  unit(replaced(legacy, "12.0", "11.0"));
  unit(replaced(legacy, "number_cuts: 1", "number_cuts: 0"));
  unit(lua + "sun_r0 = 8");
  EXPECT_EQ(stars("1\n1 2 3\n4 5 6\n").size(), 3);
  EXPECT_THAT(notices, ElementsAre(HasSubstr("r0 = 11"), HasSubstr("unit:30"), HasSubstr("sun_r0"),
                                   HasSubstr("stars:3")));
}

TEST_F(SeparationFiles, AnOldFormMeansModel136) {
  for (const char* name : {"small-19-old.txt", "small-22-old.lua"}) {
    notices.clear();
    EXPECT_EQ(unit(sample(name), {Version::v2011}).version, Version::v2011);
    EXPECT_EQ(unit(sample(name)).version, Version::v1_36);
    EXPECT_THAT(notices, ElementsAre(HasSubstr("1.36")));
    EXPECT_TRUE(test::fails_with(ErrorKind::input, "before 1.46",
                                 [&] { unit(sample(name), {Version::v1_46}); }));
  }
}

TEST_F(SeparationFiles, AWrittenUnitReadsBackTheSame) {
  for (const char* name : {"production-22-cuts.txt", "small-19-slopes.txt", "small-22-cuts.lua",
                           "small-19-old-weight.txt", "small-22-aux.lua", "small-22-old.lua"}) {
    const auto fields = [](const WorkUnit& read) {
      const auto [epsilon, q, r0, inner, outer, a, b, c] = read.background;
      std::vector<double> all = parameters_of(read);
      all.insert(all.end(), {epsilon, q, r0, inner, outer, a, b, c});
      all.insert(all.end(), {1.0 * read.wedge, 1.0 * read.convolve});
      for (const auto& [min, max, on] : read.ranges) all.insert(all.end(), {min, max, 1.0 * on});
      for (const auto& [magnitude, mu, nu] : read.areas) {
        for (const Axis& x : {magnitude, mu, nu})
          all.insert(all.end(), {x.min, x.max, 1.0 * x.steps});
      }
      return all;
    };
    WorkUnit original = unit(sample(name));
    original.background.q = 2.0 / 3;
    EXPECT_EQ(fields(unit(format_work_unit(original))), fields(original)) << name;
  }
}

TEST_F(SeparationFiles, ScriptsComputeAndReceiveArguments) {
  const WorkUnit computed = unit(lua + R"(
    local function stream(mu) return {epsilon = -1, mu = mu, r = math.pow(2, 4), theta = 0,
                                      phi = 0, sigma = ("%d"):format(3)} end
    for _, mu in ipairs({...}) do table.insert(streams, 1, stream(mu)) end
    table.remove(streams))",
                                 {.script_arguments = {150, 160}});
  EXPECT_THAT(parameters_of(computed),
              ElementsAre(0.996, 0.55, -1, 160, 16, 0, 0, 3, -1, 150, 16, 0, 0, 3));
  const WorkUnit mapped =
      unit(lua + "defaultArgMapping({...})", {.script_arguments = {0.5, 0.9, 1, 2, 3, 4, 5, 6}});
  EXPECT_THAT(parameters_of(mapped), ElementsAre(0.9, 0.5, 1, 2, 3, 4, 5, 6));
}

TEST_F(SeparationFiles, ScriptsHaveTheOriginalsGlobals) {
  using std::numbers::pi;
  for (const auto& [expression, value] : std::vector<std::pair<std::string, double>>{
           {"pi + 2 * pi_2 + 4 * pi_4 + pi2", 5 * pi},
           {"3 * pi_4_3 + 3 * pi_2_3 + 2 * pi_3_2", 9 * pi},
           {"sqr(sqrt_2pi) * cube(sqrt2) * rsqrt(2)", 4 * pi},
           {"log(ee) + ln2 * log2e + ln10 * log10e + log10(100)", 5},
           {"d2r(30) + r2d(pi)", (pi / 6) + 180},
           {"sin(1) + 2 * cos(1) + 3 * tan(1)", std::sin(1) + 2 * std::cos(1) + 3 * std::tan(1)},
           {"sinh(1) + 2 * cosh(1) + 3 * tanh(1)",
            std::sinh(1) + 2 * std::cosh(1) + 3 * std::tanh(1)},
           {"asin(1) + acos(-1) + atan(1) + atan2(1, -1)", 2.5 * pi},
           {"sinpi(0.5) + 2 * cospi(1) + 4 * tanpi(0.25)", 3},
           {"exp(0) + exp2(3) + exp10(2) + pow(2, 10) + ldexp(3, 2.9) + sqrt(4)", 1147},
           {"hypot(3, 4) + fabs(-2) + ceil(0.5) + floor(10.5) + fmod(-7, 4)", 15},
           {"convolve + sun_r0", 60 + 8.5}}) {
    EXPECT_NEAR(unit(lua + "streams[1].r = " + expression).streams[0].r, value, 1e-12)
        << expression;
  }
  EXPECT_THAT(notices, IsEmpty());
}

TEST_F(SeparationFiles, ScriptsAreConfined) {
  for (const std::string name : {"io", "os", "debug", "package", "require", "load", "dofile",
                                 "loadfile", "pcall", "setmetatable", "('').rep", "('').find"}) {
    EXPECT_EQ(unit(lua + "if " + name + " == nil then wedge = 7 end").wedge, 7) << name;
  }
  EXPECT_TRUE(unit_fails(lua + "while true do end", "too long"));
  EXPECT_TRUE(unit_fails(lua + "table.insert({}, -1e15, 0)", "the script"));
  EXPECT_TRUE(unit_fails(lua + "s = 'x' while true do s = s .. s end", "needs over 32"));
  EXPECT_TRUE(unit_fails("\x1bLua", "binary chunk"));
}

TEST_F(SeparationFiles, LuaFaultsAreNamed) {
  EXPECT_TRUE(unit_fails("wedge = 22\narea = {{", "unit:3:"));
  EXPECT_TRUE(unit_fails(lua + "streams[1].phi = nil", "streams[1].phi is missing"));
  EXPECT_TRUE(unit_fails(lua + "streams[3] = streams[1]", "no gaps"));
  EXPECT_TRUE(unit_fails(lua + "background.q = {}", "background.q must be a number"));
  EXPECT_TRUE(unit_fails(lua + "area[1].r_steps = 2.5", "whole number"));
  EXPECT_TRUE(unit_fails(lua + "area = 3", "area must be a table"));
  EXPECT_TRUE(unit_fails(lua + "background.innerpower = 2", "unknown key 'innerpower'"));
  EXPECT_TRUE(unit_fails(replaced(lua, "1.66692", "1,66692"), "decimal comma"));
  EXPECT_TRUE(unit_fails(lua + "Convolve = 30", "write convolve, not Convolve"));
}

TEST_F(SeparationFiles, StarsAreReadHoweverTheyWereSaved) {
  for (const char* text :
       {"2\n1.5 2 3\n4 -5 6", "\xEF\xBB\xBF 2\r\n\r\n1.5\t2\t3\r\n4 -5 6\r\n",
        "2 1.5 2 3 4\n-5 6\n", "Stripe 19\n2,,\n1.5,2,3\n,,\n4, -5, 6\n", "2\n1.5;2;3\n4;-5;6\n",
        "# l b r\n1.5 2 3\n4 -5 6\n", "Stars\nname,R,\"L\",B\n\"a,b\",3,1.5,2\n,6,4,-5\n"}) {
    EXPECT_THAT(stars(text), ElementsAre(1.5, 2, 3, 4, -5, 6)) << text;
  }
  EXPECT_THAT(notices, IsEmpty());
}

TEST_F(SeparationFiles, BadStarsAreRefusedByLine) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"", "holds no stars"},
           {"0\n", "holds no stars"},
           {"3\n1 2 3\n4 5 6\n", "ends after 2 of its 3"},
           {"2\n1 2 3\n4 5 0\n", "stars:3: r is 0"},
           {"1\n1 2 87\n", "stars:2: r is 87"},
           {"1\n1 200 3\n", "stars:2: b is 200"},
           {"1\nnan 2 3\n", "stars:2: l is nan"},
           {"1\n1,5 2,5 3,5\n", "decimal point"},
           {"1\n1,5 2,5 3\n", "stars:2:"},
           {"2\n1 2 3 9\n4 5 6 9\n", "stars:2: 4 numbers"},
           {"1 2 3\n4 5 6\n", "stars:1: a star list begins"},
           {"l,b,r\n# fine\n#N/A,2,3\n", "stars:3:"},
           {"l,b,r\n1,2\n", "stars:2: the row has 2 cells"},
           {"999999999999\n", "the limit"}}) {
    const std::string& file = text;
    EXPECT_TRUE(test::fails_with(ErrorKind::input, words, [&] { stars(file); })) << text;
  }
}

}  // namespace
}  // namespace surewarp::separation
