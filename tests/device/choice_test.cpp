// The scenarios of tests/data/devices run through the program, in tests/cli.

#include <gmock/gmock.h>

#include <cstdlib>

#include "core/os/file.hpp"
#include "device/kernel_cache.hpp"
#include "device/select.hpp"
#include "support/support.hpp"

namespace surewarp {
namespace {

using test::fails_with;

Inventory one_card(int compute_capability) {
  const DeviceInfo card{.name = "GTX 1080", .uuid = "u", .compute_capability = compute_capability};
  return {.cuda = {card}, .opencl = {{.devices = {card}}}};
}

TEST(Choice, ACardTooOldForCudaIsNamedOrReachedThroughOpencl) {
  DeviceNeeds needs{.min_compute_capability = 75};
  EXPECT_EQ(choose_device(one_card(75), "gpu", {}, needs).route.api, Api::cuda);
  EXPECT_EQ(choose_device(one_card(61), "gpu", {}, needs).route.api, Api::opencl);
  needs.no_opencl = "it needs CUDA";
  EXPECT_EQ(choose_device(one_card(61), "auto", {}, needs).route.api, Api::cpu);
  EXPECT_TRUE(fails_with(ErrorKind::resource, "compute capability is 6.1",
                         [&] { std::ignore = choose_device(one_card(61), "0", {}, needs); }));
}

TEST(Choice, OnlyAutoRetreatsFromACardThatIsTooSmall) {
  const DeviceChoice gpu{{Api::cuda}, "GTX 1080"};
  EXPECT_EQ(retreat_to_cpu(Job({}), gpu, 2 * kGiB, kGiB).route.api, Api::cpu);
  for (const RunOptions& insistent :
       {RunOptions{.device = "gpu"}, RunOptions{.assignment = Assignment()}}) {
    EXPECT_TRUE(fails_with(ErrorKind::resource, "2.0 GiB on GTX 1080, where 1.0 GiB", [&] {
      std::ignore = retreat_to_cpu(Job(insistent), gpu, 2 * kGiB, kGiB);
    }));
  }
}

TEST(KernelCache, BuildsOnceForEachKeyAndAgainAfterDamage) {
  const test::TemporaryFolder folder;
  ASSERT_EQ(setenv("XDG_CACHE_HOME", folder.path().c_str(), 1), 0);
  int builds = 0;
  const auto build = [&] { return "binary " + std::to_string(++builds); };
  EXPECT_EQ(cached_binary("a", build), "binary 1");
  EXPECT_EQ(cached_binary("b", build), "binary 2");
  EXPECT_EQ(cached_binary("a", build), "binary 1");
  for (const auto& entry : std::filesystem::directory_iterator(folder / "surewarp")) {
    append_to_file(entry.path(), "!");
  }
  EXPECT_EQ(cached_binary("a", build), "binary 3");

  ASSERT_EQ(setenv("XDG_CACHE_HOME", folder.write("not-a-folder", "").c_str(), 1), 0);
  EXPECT_EQ(cached_binary("a", build), "binary 4");
}

}  // namespace
}  // namespace surewarp
