// The scenarios of tests/data/devices run through the program, in tests/cli.

#include <gmock/gmock.h>

#include <cstdlib>

#include "core/os/file.hpp"
#include "device/choice.hpp"
#include "device/cuda/code.hpp"
#include "device/kernel_cache.hpp"
#include "support/support.hpp"

namespace surewarp {
namespace {

using test::fails_with;
using testing::ElementsAre;
using testing::HasSubstr;

DeviceRequest request(const std::string& name) { return DeviceRequest({.device = name}); }

DeviceNeeds built_for(std::string_view architectures) {
  return {.no_cuda = [code = cuda::Code::of_architectures(13000, architectures)](int capability) {
    return code.why_refused(capability, 13000);
  }};
}

Inventory one_card(int compute_capability) {
  const DeviceInfo card{.name = "GTX 1080", .uuid = "u", .compute_capability = compute_capability};
  return {.cuda = {card}, .opencl = {{.devices = {card}}}};
}

TEST(Choice, ACardTooOldForCudaIsNamedOrReachedThroughOpencl) {
  DeviceNeeds needs = built_for("75");
  EXPECT_EQ(choose_device(one_card(75), request("gpu"), needs).route.api, Api::cuda);
  EXPECT_EQ(choose_device(one_card(61), request("gpu"), needs).route.api, Api::opencl);
  needs.no_opencl = "it needs CUDA";
  EXPECT_EQ(choose_device(one_card(61), request("auto"), needs).route.api, Api::cpu);
  EXPECT_TRUE(fails_with(ErrorKind::resource, "compute capability is 6.1",
                         [&] { std::ignore = choose_device(one_card(61), request("0"), needs); }));
}

TEST(Choice, AListSkipsTheCardsThatCannotRunTheJob) {
  const Inventory inventory{.cuda = {{.name = "old", .compute_capability = 35},
                                     {.name = "new", .compute_capability = 90}}};
  std::vector<std::string> skipped;
  const auto choose = [&](const std::string& name) {
    return choose_several(inventory, request(name), built_for("75"),
                          [&](const std::string& why) { skipped.push_back(why); });
  };
  for (const char* name : {"ALL", "0,1", "0, 1,"}) {
    EXPECT_THAT(choose(name), ElementsAre(testing::Field(&DeviceChoice::name, "new (cuda:1)")));
    EXPECT_THAT(std::exchange(skipped, {}), ElementsAre(testing::StartsWith("old: ")));
  }
  EXPECT_TRUE(fails_with(ErrorKind::resource, "no GPU that suits", [&] { choose("0,0"); }));
  EXPECT_TRUE(fails_with(ErrorKind::resource, "no device 2", [&] { choose("1,2"); }));
  EXPECT_TRUE(fails_with(ErrorKind::input, "not a list", [&] { choose("1,cpu"); }));
  EXPECT_TRUE(fails_with(ErrorKind::input, "only index",
                         [&] { std::ignore = choose_device(inventory, request("all"), {}); }));
}

TEST(Choice, RefusesNamesOfNoDevice) {
  for (const char* name : {"", "-1", "cuda", "cuda:-1", "cuda:0:0", "opencl:0", "cpu:0", "1.0"}) {
    EXPECT_TRUE(fails_with(ErrorKind::input, "is not a device", [&] { request(name); })) << name;
  }
}

TEST(CudaCode, NeedsADriverAsNewAsItsCompilerOnlyForPtx) {
  const auto refusal = [](const char* architectures, int capability, int driver) {
    return cuda::Code::of_architectures(12090, architectures).why_refused(capability, driver);
  };
  const char* usual = "75-virtual,80-real,90";
  for (const int capability : {80, 86, 89, 90}) EXPECT_EQ(refusal(usual, capability, 12000), "");
  for (const int capability : {75, 100, 120}) {
    EXPECT_THAT(refusal(usual, capability, 12040),
                HasSubstr("supports CUDA 12.4, and this build needs CUDA 12.9"));
    EXPECT_EQ(refusal(usual, capability, 12090), "");
  }
  EXPECT_THAT(refusal(usual, 90, 11080), HasSubstr("needs CUDA 12.0"));
  EXPECT_THAT(refusal("86-real", 80, 13000), HasSubstr("has no code"));
  EXPECT_THAT(refusal("86-real", 90, 13000), HasSubstr("has no code"));
  EXPECT_EQ(refusal("native", 61, 12000), "");
}

TEST(KernelCache, BuildsOnceForEachKeyAndAgainAfterDamage) {
  const test::TemporaryFolder folder;
  test::set_cache_folder(folder.path());
  int builds = 0;
  const auto build = [&] { return "binary " + std::to_string(++builds); };
  EXPECT_EQ(cached_binary("a", build), "binary 1");
  EXPECT_EQ(cached_binary("b", build), "binary 2");
  EXPECT_EQ(cached_binary("a", build), "binary 1");
  for (const auto& entry : std::filesystem::directory_iterator(folder / "surewarp")) {
    append_to_file(entry.path(), "!");
  }
  EXPECT_EQ(cached_binary("a", build), "binary 3");

  test::set_cache_folder(folder.write("not-a-folder", ""));
  EXPECT_EQ(cached_binary("a", build), "binary 4");
}

TEST(KernelCache, KeepsTheNewest500) {
  namespace fs = std::filesystem;
  const test::TemporaryFolder folder;
  test::set_cache_folder(folder.path());
  fs::create_directory(folder / "surewarp");
  for (int age = 1; age <= 510; ++age) {
    const fs::path path = folder.write("surewarp/" + std::to_string(age) + ".kernel", "");
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(age));
  }
  std::ignore = cached_binary("a", [] { return "first"; });
  EXPECT_EQ(cached_binary("a", [] { return "second"; }), "first");
  EXPECT_TRUE(fs::exists(folder / "surewarp/499.kernel"));
  EXPECT_FALSE(fs::exists(folder / "surewarp/500.kernel"));
}

}  // namespace
}  // namespace surewarp
