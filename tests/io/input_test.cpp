#include "io/input.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "core/errors.hpp"
#include "io/foreign_formats.hpp"
#include "io/text_chunks.hpp"
#include "support/support.hpp"

namespace surewarp::io {
namespace {

using test::contents;
using test::fails_with;
using test::shell;  // the system's own packers are the oracles
using test::TemporaryFolder;

std::string read_all(const std::filesystem::path& path,
                     const std::optional<MemberRule>& rule = {}) {
  Input input = Input::open(path, rule);
  std::string all;
  std::string piece(70001, '\0');
  while (const u64 size = input.read(piece)) all.append(piece, 0, size);
  return all;
}

std::string numbered_lines() {
  std::string text;
  for (u64 i = 0; i < 40000; ++i) text += fmt::format("{} {}\n", i, scramble(i));
  return text;
}

class Packed : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(By, Packed, testing::Values("gzip", "bzip2", "xz", "zstd"),
                         [](const auto& each) { return each.param; });

TEST_P(Packed, SeveralMembersReadAsOneStream) {
  const TemporaryFolder folder;
  const std::string text = numbered_lines();
  folder.write("text", text);
  shell(folder, fmt::format("({0} -1c text; {0} -c </dev/null; {0} -1 <text) >packed", GetParam()));
  EXPECT_TRUE(read_all(folder / "packed") == text + text);
}

TEST_P(Packed, ACutOrDamagedStreamIsAnError) {
  const TemporaryFolder folder;
  folder.write("text", numbered_lines());
  shell(folder, GetParam() + " -1c text >packed");
  const std::string packed = contents(folder / "packed");
  std::string damaged = packed;
  damaged[damaged.size() / 2] ^= 4;
  for (const std::string& bad :
       {damaged, packed.substr(0, packed.size() / 2), packed.substr(0, packed.size() - 3)}) {
    EXPECT_TRUE(fails_with(ErrorKind::input, "bad: ", [&] { read_all(folder.write("bad", bad)); }));
  }
}

TEST(Archives, YieldTheMemberThatTheRuleAccepts) {
  const TemporaryFolder folder;
  folder.write("a.txt", "first");
  folder.write("b.dat", "second");
  shell(folder, "tar -czf both.tgz a.txt b.dat && tar -cJf one.txz a.txt");
  const MemberRule rule{"a .dat file", [](const auto& path) { return path.extension() == ".dat"; }};
  EXPECT_EQ(read_all(folder / "both.tgz", rule), "second");
  EXPECT_TRUE(
      fails_with(ErrorKind::input, "a .dat file", [&] { read_all(folder / "one.txz", rule); }));
  EXPECT_TRUE(
      fails_with(ErrorKind::input, "is an archive", [&] { read_all(folder / "both.tgz"); }));

  std::string bad_crc = contents(folder / "both.tgz");
  bad_crc[bad_crc.size() - 6] ^= 1;
  EXPECT_TRUE(
      fails_with(ErrorKind::input, "CRC", [&] { read_all(folder.write("bad", bad_crc), rule); }));
}

TEST(Archives, AreRefusedIfCutAfterTheWantedMember) {
  const TemporaryFolder folder;
  folder.write("a.dat", "first");
  folder.write("b.txt", std::string(5000, 'b'));
  shell(folder, "gzip a.dat && tar -cf both.tar a.dat.gz b.txt");
  const MemberRule any{"anything", [](const auto&) { return true; }};
  EXPECT_EQ(read_all(folder / "both.tar", any), "first");
  const std::string zip = contents(test::data_file("components/made/random-csc.npz"));
  EXPECT_EQ(read_all(folder.write("whole", zip), any).size(), 1164);
  for (const std::string& cut : {contents(folder / "both.tar").substr(0, 3000), zip.substr(0, 3000),
                                 zip.substr(0, zip.size() - 1), zip.substr(0, zip.size() - 100)}) {
    EXPECT_TRUE(fails_with(ErrorKind::input, "cut short",
                           [&] { read_all(folder.write("cut", cut), any); }));
  }
}

TEST(Reopening, GivesTheSameFileOrNone) {
  const TemporaryFolder folder;
  shell(folder, "echo first | gzip >text");
  const Input input = Input::open(folder / "text");
  EXPECT_EQ(input.reopen().read_line().value_or("").size(), 5);
  shell(folder, "echo other | gzip >new && mv new text");
  EXPECT_TRUE(fails_with(ErrorKind::input, "changed", [&] { std::ignore = input.reopen(); }));
}

std::string_view format_of(std::string_view bytes) {
  Input input = Input::of_bytes("file", bytes);
  return foreign_format(input).value_or(ForeignFormat{}).name;
}

TEST(ForeignFormats, AreKnownByTheirSignatureAndNotByALikeWord) {
  EXPECT_EQ(format_of("LOCUS       SCU49845     5028 bp    DNA\n"), "a GenBank file");
  EXPECT_EQ(format_of("ID   X56734; SV 1; linear; mRNA; STD; PLN; 1859 BP.\n"), "an EMBL file");
  EXPECT_EQ(format_of("\xef\xbb\xbf <HTML><HEAD>"), "a web page (HTML)");
  for (const char* text :
       {"", "PAR1 PAR2\n", "ORC1,ORC2\n", "CDF\n0.5\n", "ID   BP\n1    high BP.\n",
        "LOCUS       SIZE\na           5 bp \n", "<http://a> <http://b> .\n", "X\n1\n",
        "@HD1\nACGT\n+\nIIII\n", "SIMPLE  = 3\n"}) {
    EXPECT_EQ(format_of(text), "") << text;
  }
}

std::vector<std::string> lines_of(std::string_view bytes) {
  const TemporaryFolder folder;
  Input input = Input::open(folder.write("text", bytes));
  input.skip_byte_order_mark();
  std::vector<std::string> lines;
  while (const auto line = input.read_line()) lines.emplace_back(*line);
  EXPECT_EQ(input.line_number(), lines.size());
  return lines;
}

TEST(Lines, AreTheSameHoweverTheFileWasSaved) {
  const std::string wide(100000, 'x');
  EXPECT_THAT(lines_of("\xef\xbb\xbfone\r\n\n" + wide + "\nlast"),
              testing::ElementsAre("one", "", wide, "last"));
  EXPECT_TRUE(fails_with(ErrorKind::input, ":1: this is UTF-16", [] { lines_of("\xff\xfex"); }));
  EXPECT_TRUE(fails_with(ErrorKind::input, "CR alone", [] { lines_of("one\rtwo\r"); }));
}

/// The chunks after the first line, joined in the order of their merging.
std::string rejoin(const std::filesystem::path& path, const ChunkSizes& sizes) {
  Input input = Input::open(path);
  std::ignore = input.read_line();
  std::string joined;
  parse_chunks(
      Job({.threads = 3}), input, sizes, [](std::string_view chunk) { return std::string(chunk); },
      [&](const std::string& chunk) {
        if (!chunk.empty() && chunk.back() != '\n') throw check_error("a line was cut");
        if (chunk.find('!') != std::string::npos)
          throw input_error("after {} bytes", joined.size() + chunk.find('!'));
        joined += chunk;
      });
  return joined;
}

RC_GTEST_PROP(Chunks, HoldEveryLineOnceAndInOrder,
              (const std::vector<u8>& lengths, bool last_lf, bool stream)) {
  std::string body;
  for (const u8 length : lengths)
    body += std::string(length % 7 == 0 ? 0 : length, 'a' + length % 26) + '\n';
  body += std::string(*rc::gen::inRange(1, 3000), 'z');
  const TemporaryFolder folder;
  folder.write("text", "header\n" + body + (last_lf ? "\n" : ""));
  if (stream) shell(folder, "gzip text && mv text.gz text");
  RC_ASSERT(rejoin(folder / "text", {.chunk_bytes = *rc::gen::inRange<u64>(1, 400)}) ==
            body + '\n');
}

TEST(Chunks, TheEarliestFaultWinsAndALongLineIsRefused) {
  const TemporaryFolder folder;
  std::string text = "\n" + numbered_lines();
  for (u64 at = 5001; at < text.size(); at += 150) text[at] = '!';
  const auto path = folder.write("faults", text);
  EXPECT_TRUE(fails_with(ErrorKind::input, "after 5000 bytes",
                         [&] { rejoin(path, {.chunk_bytes = 100}); }));
  const auto wide = folder.write("wide", "\n" + std::string(9000, 'x'));
  EXPECT_TRUE(fails_with(ErrorKind::input, "limit", [&] { rejoin(wide, {100, 4000}); }));
}

}  // namespace
}  // namespace surewarp::io
