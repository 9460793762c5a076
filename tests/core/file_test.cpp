#include "core/os/file.hpp"

#include <gmock/gmock.h>

#include "support/support.hpp"

namespace surewarp {
namespace {

namespace fs = std::filesystem;
using test::contents;
using test::fails_with;
using testing::ElementsAre;

TEST(OutputFile, ReplacesItsPredecessorOnlyOnCommit) {
  const test::TemporaryFolder folder;
  const fs::path path = folder.write("out", "old");
  {
    OutputFile abandoned(path);
    abandoned.write("half");
    abandoned.finish();
  }
  EXPECT_EQ(contents(path), "old");
  OutputFile file(path);
  file.write("new");
  EXPECT_EQ(contents(path), "old");
  file.commit();
  EXPECT_EQ(contents(path), "new");
  EXPECT_THAT(folder.names(), ElementsAre("out"));
}

TEST(OutputFile, WritesThroughALinkAndKeepsPermissions) {
  const test::TemporaryFolder folder;
  fs::permissions(folder.write("real", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", folder / "link");
  write_file(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  fs::create_symlink("future", folder / "dangling");
  write_file(folder / "dangling", "first");
  EXPECT_EQ(test::contents(folder / "future"), "first");
  EXPECT_EQ(contents(folder / "real"), "new");
  EXPECT_EQ(fs::status(folder / "real").permissions() & fs::perms::others_read, fs::perms::none);
}

TEST(OutputFile, NamesAFullDiskAndAMissingFolder) {
  const test::TemporaryFolder folder;
  EXPECT_TRUE(fails_with(ErrorKind::resource, "No space", [] { write_file("/dev/full", "x"); }));
  EXPECT_TRUE(fails_with(ErrorKind::resource, "of disk space",
                         [&] { OutputFile(folder / "out").require_space(u64{1} << 60); }));
  EXPECT_TRUE(fails_with(ErrorKind::input, "no/out", [&] { write_file(folder / "no/out", ""); }));
  EXPECT_THAT(folder.names(), testing::IsEmpty());
}

TEST(ReadFile, RefusesAFolderAndAFileOverTheLimit) {
  const test::TemporaryFolder folder;
  const fs::path path = folder.write("in", "12345");
  EXPECT_EQ(read_file(path, 5), "12345");
  EXPECT_TRUE(fails_with(ErrorKind::input, "limit", [&] { std::ignore = read_file(path, 4); }));
  EXPECT_TRUE(fails_with(ErrorKind::input, "directory",
                         [&] { std::ignore = read_file(folder.path(), 9); }));
}

TEST(FolderLock, ExcludesOthersWhileItIsHeld) {
  const test::TemporaryFolder folder;
  auto lock = try_lock_folder(folder.path());
  EXPECT_TRUE(lock);
  EXPECT_FALSE(try_lock_folder(folder.path()));
  lock.reset();
  EXPECT_TRUE(try_lock_folder(folder.path()));
}

}  // namespace
}  // namespace surewarp
