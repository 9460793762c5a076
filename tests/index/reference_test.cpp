#include "index/fasta/reference.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <random>

#include "support/support.hpp"

namespace surewarp::index {
namespace {

Reference read(std::string_view content, u64 chunk_bytes = 256 * kKiB) {
  const test::TemporaryFolder folder;
  io::Input input = io::Input::open(folder.write("in.fa", content));
  return read_reference(Job({.threads = 3}), input, {.chunk_bytes = chunk_bytes});
}

std::string spelled_out(const Reference& reference) {
  std::string text;
  for (const Record& record : reference.records) {
    text += fmt::format("{}|{}|{}+{}/{} ", record.name, record.comment, record.offset,
                        record.length, record.holes);
  }
  for (const Hole& hole : reference.holes) {
    text += fmt::format("{}+{}{} ", hole.offset, hole.length, hole.letter);
  }
  for (u64 i = 0; i < 2 * reference.bases; ++i) text += "ACGT"[base_at(reference.words.data(), i)];
  return text;
}

TEST(Reference, ReadsTheWorkedExampleHoweverItWasSaved) {
  for (const std::string_view content : {
           ">s1 demo\nGATNNAC\n>s2\naR\n",
           ">s1 demo\r\n\r\nGATN\r\nNAC\r\n>s2\r\naR",
           "\xef\xbb\xbf>s1 demo\ngatNNac \t\n \n>s2\nAR\n\n",
           "from a@b.org\n\n>s1\tdemo\nGATNNAC\n>s2\naR\n",
           "  >s1 demo\nGATNNAC\n>s2\naR\n",
           "@s1 demo\nGATN\nNAC\n+s1\n@>\n+III>\n>s2\naR\n",
       }) {
    EXPECT_EQ(spelled_out(read(content)), "s1|demo|0+7/1 s2||7+2/1 3+2N 8+1R GATCGACAGCTGTCGATC")
        << content;
  }
}

TEST(Reference, DoesNotDependOnLineLengthsOrChunks) {
  EXPECT_TRUE(rc::check([](u64 seed) {
    std::mt19937_64 random(seed);
    const auto runs_of = [&](std::string_view letters, u64 length) {
      std::string text;
      while (text.size() < length)
        text.append(1 + random() % 3 * (random() % 9), letters[random() % letters.size()]);
      return text.substr(0, length);
    };
    const std::string line_end = random() % 2 == 0 ? "\n" : "\r\n";
    const auto wrapped = [&](const std::string& text) {
      std::string lines;
      const u64 width = 1 + random() % 70;
      for (u64 at = 0; at < text.size(); at += width) lines += text.substr(at, width) + line_end;
      return lines;
    };
    std::string plain = ">first\nA\n";
    std::string varied = plain;
    for (u64 records = random() % 6; records > 0; --records) {
      const std::string bases = runs_of("ACGTacgtNNNnR-", random() % 200);
      const bool fastq = random() % 2 == 0;
      plain += ">r x\n" + bases + "\n";
      varied += (fastq ? "@r x" : ">r x") + line_end + wrapped(bases);
      if (fastq) varied += "+" + line_end + wrapped(runs_of("@>+IA#", bases.size()));
    }
    RC_ASSERT(spelled_out(read(varied, 1 + random() % 100)) == spelled_out(read(plain)));
  }));
}

TEST(Reference, TakesEveryPrintableLetterButACGTForAHole) {
  for (char letter = '!'; letter <= '~'; ++letter) {
    if (letter == '>') continue;
    const bool is_base = std::string_view("ACGTacgt").find(letter) != std::string_view::npos;
    EXPECT_EQ(read(fmt::format(">a\nA{}\n", letter)).holes.size(), is_base ? 0 : 1) << letter;
  }
}

TEST(Reference, NamesTheLineOfTheFirstFaultInAnyChunk) {
  using namespace std::string_literals;
  const std::vector<std::pair<std::string, std::string>> faults{
      {">a\nACGT\nAC\xc3\xa9T\nA C\n", "in.fa:3: the byte '\\xc3'"},
      {">a\nACGT\n\nAC\0T\n"s, "in.fa:4: the byte '\\x00'"},
      {">a\nACGT\nAC\rGT\n", "in.fa:3: the lines end in CR alone"},
      {">a\nACGT\n>b\0c\nA\n"s, "in.fa:3: a NUL byte"},
      {">a\nACGT\n>\nA\n", "in.fa:3: the record has no name"},
      {">a\nA\n>" + std::string(8192, 'x') + "\nA\n", "in.fa:3: bwa cannot load a name"},
      {"title\nACGTACGTAC\n>a\nA\n", "in.fa:2: a sequence with no header"},
      {">a\nAC\n+\nAC\n", "in.fa:3: a line of a FASTA record starts with '+'"},
      {"@a\nACGT\n+\nIIIII\n", "in.fa:3: record 'a' has 4 bases"},
      {"@a\nACGT\n+\nIIII\nIIII\n", "in.fa:3: record 'a' has 4 bases"},
      {"@a\nACGT\n+\nIII\n@b\nAC\n+\nII\n", "in.fa:3: record 'a' has 4 bases"},
  };
  for (const auto& fault : faults) {
    for (const u64 chunk_bytes : {3, 4096}) {
      EXPECT_TRUE(test::fails_with(ErrorKind::input, fault.second,
                                   [&] { read(fault.first, chunk_bytes); }));
    }
  }
}

}  // namespace
}  // namespace surewarp::index
