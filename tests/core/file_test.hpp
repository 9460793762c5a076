#pragma once

#include <gmock/gmock.h>

#include "core/os/file.hpp"
#include "support/support.hpp"

namespace surewarp::test {

inline void replaces_only_on_commit() {
  const TemporaryFolder folder;
  const std::filesystem::path path = folder.write("out", "old");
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
  EXPECT_THAT(folder.names(), testing::ElementsAre("out"));
}

}  // namespace surewarp::test
