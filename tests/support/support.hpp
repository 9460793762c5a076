#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/device_names.hpp"
#include "surewarp/run.hpp"

namespace surewarp::test {

/// One test body for every device. A missing GPU is a skip, or a failure if SUREWARP_REQUIRE_GPU
/// is set. Derive a suite from it, then instantiate that with RUN_ON_DEVICES.
class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  /// Options that ask for this test's device.
  [[nodiscard]] RunOptions run_options() const { return {.device = request_}; }
  [[nodiscard]] const Route& route() const { return route_; }

  /// False for the CPU, the emulator and PoCL, which need smaller cases.
  [[nodiscard]] static bool on_real_gpu() {
    return GetParam() == "cuda" || GetParam() == "opencl_gpu";
  }

 private:
  std::string request_;
  Route route_;
};

#define RUN_ON_DEVICES(Suite, devices)                            \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(devices), \
                           [](const auto& each) { return each.param; })

/// A fresh folder, removed with all it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const {
    return path_ / name;
  }

  /// Creates a file in the folder, and returns its path.
  std::filesystem::path write(const std::string& name, std::string_view bytes) const;

  /// The names in the folder, hidden ones too, sorted.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  std::filesystem::path path_;
};

/// Runs a command of Linux's shell in the folder, also from under Wine.
void shell(const TemporaryFolder& folder, const std::string& command);

/// Puts the kernel cache below this path.
void set_cache_folder(const std::filesystem::path& path);

[[nodiscard]] std::filesystem::path null_device();

/// A file under tests/data. Tests run in the project's root.
[[nodiscard]] std::filesystem::path data_file(const std::string& name);

/// A file under SUREWARP_EXTRA_DATA, which holds data of outside origin; nothing if it is absent.
[[nodiscard]] std::optional<std::filesystem::path> extra_data_file(const std::string& name);

[[nodiscard]] std::string contents(const std::filesystem::path& file);

/// The rows of a tab-separated file, without its header.
[[nodiscard]] std::vector<std::vector<std::string>> read_table(const std::filesystem::path& file);

/// For EXPECT_TRUE: `action` throws an `Error` of this kind whose message holds `words`.
[[nodiscard]] testing::AssertionResult fails_with(ErrorKind kind, std::string_view words,
                                                  const std::function<void()>& action);

}  // namespace surewarp::test
