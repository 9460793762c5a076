// What other programs do to files on Windows: they keep them open, and bar others meanwhile.

#include <gmock/gmock.h>

#include <thread>

#include "core/os/windows/win32.hpp"
#include "support/support.hpp"

namespace surewarp {
namespace {

/// As the C library and most editors open a file.
Descriptor open_as_another_program(const std::filesystem::path& path) {
  return win32::own(CreateFileW(path.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                nullptr, OPEN_EXISTING, 0, nullptr));
}

TEST(OutputFile, WaitsForAVirusScanner) {
  const test::TemporaryFolder folder;
  OutputFile file(folder.write("out", "old"));
  file.write("new");
  const std::jthread scanner([held = open_as_another_program(folder / "out")]() mutable {
    Sleep(500);
    held = Descriptor();
  });
  file.commit();
  EXPECT_EQ(test::contents(folder / "out"), "new");
}

TEST(OutputFile, LeavesAFileThatAnotherProgramOpenedMeanwhile) {
  const test::TemporaryFolder folder;
  EXPECT_TRUE(test::fails_with(ErrorKind::resource, "out: another program has it open", [&] {
    OutputFile file(folder.write("out", "old"));
    file.write("new");
    const Descriptor held = open_as_another_program(folder / "out");
    file.commit();
  }));
  EXPECT_EQ(test::contents(folder / "out"), "old");
  EXPECT_THAT(folder.names(), testing::ElementsAre("out"));
}

TEST(Paths, InAnotherLetterCaseAreTheSameFile) {
  const test::TemporaryFolder folder;
  const auto identity = [&](const char* name) {
    return identity_of(folder / name, Direction::output);
  };
  EXPECT_EQ(identity("Жар.txt"), identity("жАР.TXT"));
  folder.write("Жар.txt", "");
  EXPECT_EQ(identity("Жар.txt"), identity("жАР.TXT"));
  EXPECT_NE(identity("Жар.txt"), identity("other"));
}

/// Windows starts a thread with 53 bits, and the transform's tables need the 64.
TEST(Threads, HaveExtendedPrecision) {
  std::jthread([] {
    const volatile long double small = 0x1p-63L;
    EXPECT_GT(1 + small, 1);
  }).join();
}

}  // namespace
}  // namespace surewarp
