#include "core/os/file.hpp"

#include <gmock/gmock.h>

#include "core/file_test.hpp"
#include "core/os/lock_file.hpp"
#include "core/os/paths.hpp"
#include "support/support.hpp"

namespace surewarp {
namespace {

namespace fs = std::filesystem;
using test::contents;
using test::fails_with;
using testing::ElementsAre;

TEST(OutputFile, ReplacesItsPredecessorOnlyOnCommit) { test::replaces_only_on_commit(); }

TEST(OutputFile, NamesTooLittleRoomAndAMissingFolder) {
  const test::TemporaryFolder folder;
  EXPECT_TRUE(fails_with(ErrorKind::resource, "of disk space",
                         [&] { OutputFile(folder / "out").require_space(u64{1} << 60); }));
  EXPECT_TRUE(fails_with(ErrorKind::input, "no/out", [&] { write_file(folder / "no/out", ""); }));
  EXPECT_THAT(folder.names(), testing::IsEmpty());
}

TEST(Paths, APatternMatchesNoHiddenFile) {
  const test::TemporaryFolder folder;
  for (const char* name : {"chr 1.fa", "chr 1.fai", ".chr 2.fa"}) folder.write(name, "");
  EXPECT_THAT(paths_matching(folder / "*r ?.fa"), ElementsAre(folder / "chr 1.fa"));
}

TEST(ReadFile, RefusesAFolderAndAFileOverTheLimit) {
  const test::TemporaryFolder folder;
  const fs::path path = folder.write("in", "12345");
  EXPECT_EQ(read_file(path, 5), "12345");
  EXPECT_TRUE(fails_with(ErrorKind::input, "limit", [&] { std::ignore = read_file(path, 4); }));
  EXPECT_TRUE(fails_with(ErrorKind::input, "directory",
                         [&] { std::ignore = read_file(folder.path(), 9); }));
}

TEST(InputFile, RefusesAFileThatChanges) {
  const test::TemporaryFolder folder;
  const fs::path path = folder.write("in", "");
  std::string byte(1, '\0');
  for (const char* next : {"", "1", "21", "123"}) {
    write_file(path, "12");
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::seconds(1));
    InputFile file(path);
    EXPECT_EQ(file.read(byte), 1);
    folder.write("in", next);
    EXPECT_TRUE(fails_with(ErrorKind::input, "changed while", [&] { file.read(byte); }));
    EXPECT_TRUE(fails_with(ErrorKind::input, "changed while", [&] { file.read_at(0, byte); }));
  }
}

TEST(Files, GoBeyond4GiB) {
  const test::TemporaryFolder folder;
  constexpr u64 kOffset = 5 * kGiB;
  OutputFile output(folder / "large");
  output.write("start");
  output.write_at(kOffset, "end");
  output.write("!");
  output.commit();
  InputFile input(folder / "large");
  EXPECT_EQ(input.size(), kOffset + 3);
  std::string bytes(6, '\0');
  EXPECT_EQ(input.read_at(kOffset - 1, bytes), 4);
  EXPECT_EQ(bytes.substr(1, 3), "end");
  input.read(bytes);
  EXPECT_EQ(bytes, "start!");
}

TEST(Files, KeepEveryByteUnderAnyName) {
  const test::TemporaryFolder folder;
  const std::string name = "звёзды 星 🌟.txt";
  const std::string bytes("a\r\nb\n\x1a\0c", 8);
  write_file(folder / name, bytes);
  append_to_file(folder / name, bytes);
  EXPECT_EQ(contents(folder / name), bytes + bytes);
  EXPECT_THAT(folder.names(), ElementsAre(name));
}

TEST(DeliverFile, LeavesTheFileOrNothing) {
  const test::TemporaryFolder folder;
  deliver_file(folder / "proof", "whole");
  EXPECT_EQ(contents(folder / "proof"), "whole");
  fs::create_directory(folder / "taken");
  EXPECT_THROW(deliver_file(folder / "taken", "whole"), Error);
  EXPECT_EQ(folder.names(), (std::vector<std::string>{"proof", "taken"}));
}

TEST(LockFile, ExcludesOthersWhileItLives) {
  const test::TemporaryFolder folder;
  {
    const auto lock = LockFile::claim(folder / "x");
    remove_unfinished_outputs(folder.path());
    EXPECT_TRUE(LockFile::is_claimed(folder / "x"));
    EXPECT_FALSE(LockFile::is_claimed(folder / "y"));
    EXPECT_TRUE(fails_with(ErrorKind::input, "another process (",
                           [&] { std::ignore = LockFile::claim(folder / "./x"); }));
  }
  EXPECT_THAT(folder.names(), testing::IsEmpty());
}

}  // namespace
}  // namespace surewarp
