#include "core/os/file.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <latch>
#include <thread>

#include "core/file_test.hpp"
#include "core/os/lock_file.hpp"
#include "core/os/system.hpp"
#include "core/parallel.hpp"
#include "support/support.hpp"

namespace surewarp {
namespace {

namespace fs = std::filesystem;
using test::contents;
using test::fails_with;
using testing::ElementsAre;

/// Runs `action` on a thread to which O_TMPFILE is refused, as it is on NFS.
void without_unnamed_files(const std::function<void()>& action) {
  std::jthread([&] {
    auto rules = std::to_array<sock_filter>({
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_TMPFILE & ~O_DIRECTORY, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    });
    const sock_fprog program{rules.size(), rules.data()};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
      GTEST_SKIP() << "this kernel cannot filter a thread's calls";
    }
    action();
  }).join();
}

/// Runs `action` in a process of its own, which it must end by `_exit(0)`: no destructor runs.
void in_a_child(const std::function<void()>& action) {
  const pid_t child = fork();
  if (child == 0) {
    action();
    _exit(1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Parallel, AChildDoesNotCountOnItsParentsThreads) {
  const KeptThreads kept;
  parallel_tasks(2, 2, [](u64) {});
  in_a_child([] {
    alarm(60);
    std::latch both(2);
    parallel_tasks(2, 2, [&](u64) { both.arrive_and_wait(); });
    _exit(0);
  });
}

TEST(OutputFile, ReplacesItsPredecessorOnlyOnCommitAlsoOnNfs) {
  without_unnamed_files(test::replaces_only_on_commit);
}

TEST(OutputFile, OfAKilledRunIsRemovedButNotOfALivingOne) {
  without_unnamed_files([] {
    const test::TemporaryFolder folder;
    OutputFile living(folder / "living");
    in_a_child([&] {
      const OutputFile killed(folder / "killed");
      _exit(0);
    });
    EXPECT_EQ(folder.names().size(), 2);
    remove_unfinished_outputs(folder.path());
    living.commit();
    EXPECT_THAT(folder.names(), ElementsAre("living"));
  });
}

TEST(OutputFile, NeverTakesTheNumberOfAClosedStandardStream) {
  const test::TemporaryFolder folder;
  in_a_child([&] {
    for (const int number : {0, 1, 2}) close(number);
    OutputFile file(folder / "out");
    for (const int number : {0, 1, 2}) std::ignore = write(number, "noise", 5);
    file.write("data");
    file.commit();
    _exit(0);
  });
  EXPECT_EQ(contents(folder / "out"), "data");
}

TEST(OutputFile, KeepsAnAccessControlList) {
  // Version 2, then tag, rights and id: the owner, user 77, the group, the mask and the others.
  const auto list =
      std::to_array<u32>({2, 0x60001, ~0U, 0x60002, 77, 0x00004, ~0U, 0x60010, ~0U, 0x00020, ~0U});
  constexpr const char* kName = "system.posix_acl_access";
  const test::TemporaryFolder folder;
  const fs::path path = folder.write("out", "old");
  if (setxattr(path.c_str(), kName, list.data(), sizeof list, 0) != 0) {
    GTEST_SKIP() << "this file system has no ACLs";
  }
  write_file(path, "new");
  std::array<u32, list.size()> kept{};
  getxattr(path.c_str(), kName, kept.data(), sizeof kept);
  EXPECT_EQ(kept, list);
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

TEST(OutputFile, NamesAFullDisk) {
  EXPECT_TRUE(fails_with(ErrorKind::resource, "No space", [] { write_file("/dev/full", "x"); }));
}

TEST(InputFile, GoesOnWithAFileThatIsReplaced) {
  const test::TemporaryFolder folder;
  InputFile file(folder.write("in", "123"));
  write_file(folder / "in", "another");
  std::string byte(1, '\0');
  file.read(byte);
  EXPECT_EQ(byte, "1");
}

TEST(StopScope, EndsTheWaitForAPipe) {
  const test::TemporaryFolder folder;
  const fs::path path = folder / "fifo";
  ASSERT_EQ(mkfifo(path.c_str(), S_IRUSR | S_IWUSR), 0);
  const StopScope scope([] { return true; });
  EXPECT_TRUE(fails_with(ErrorKind::cancelled, "", [&] { std::ignore = read_file(path, 9); }));
  EXPECT_TRUE(fails_with(ErrorKind::cancelled, "", [&] { write_file(path, "x"); }));
  const InputFile idle_reader(path);
  EXPECT_TRUE(
      fails_with(ErrorKind::cancelled, "", [&] { write_file(path, std::string(4 * kMiB, 'x')); }));
}

void claims_exclude_others_and_outlast_nothing() {
  const test::TemporaryFolder folder;
  in_a_child([&] {
    const auto killed = LockFile::claim(folder / "x");
    _exit(0);
  });
  EXPECT_EQ(folder.names().size(), 1);
  {
    const auto lock = LockFile::claim(folder / "x");
    const auto another = LockFile::claim(folder / "y");
    remove_unfinished_outputs(folder.path());
    EXPECT_TRUE(fails_with(ErrorKind::input, "another process (" + std::to_string(getpid()),
                           [&] { std::ignore = LockFile::claim(folder / "./x"); }));
  }
  EXPECT_THAT(folder.names(), testing::IsEmpty());
}

TEST(LockFile, AClaimExcludesOthersAndOutlastsNothing) {
  claims_exclude_others_and_outlast_nothing();
  without_unnamed_files(claims_exclude_others_and_outlast_nothing);
}

TEST(LockFile, OnlyALivingRunsClaimShows) {
  const test::TemporaryFolder folder;
  EXPECT_FALSE(LockFile::is_claimed(folder / "work"));
  in_a_child([&] {
    const auto killed = LockFile::claim(folder / "work");
    _exit(0);
  });
  EXPECT_FALSE(LockFile::is_claimed(folder / "work"));
  EXPECT_EQ(folder.names().size(), 1);
  const auto lock = LockFile::claim(folder / "work");
  EXPECT_TRUE(LockFile::is_claimed(folder / "work"));
}

TEST(LockFile, IsTakenOverOnlyFromADeadSurewarpOfThisHost) {
  const test::TemporaryFolder folder;
  const fs::path path = folder.write("work.lck", "");
  fs::permissions(path, fs::perms::owner_all);  // AutoPrimeNet's, under umask 077
  EXPECT_FALSE(LockFile::try_acquire(path));
  fs::remove(path);
  in_a_child([&] {
    const auto killed = LockFile::try_acquire(path);
    _exit(0);
  });
  const std::string mark = contents(path);
  folder.write("work.lck", mark.substr(0, mark.find('@')) + "@another-host\n");
  EXPECT_FALSE(LockFile::try_acquire(path));
  folder.write("work.lck", mark);
  const auto lock = LockFile::try_acquire(path);
  EXPECT_TRUE(lock);
  EXPECT_FALSE(LockFile::try_acquire(path));
}

}  // namespace
}  // namespace surewarp
