#include "support/support.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "core/os/file.hpp"
#include "core/text.hpp"
#include "device/cuda/driver.hpp"
#include "device/select.hpp"

namespace surewarp::test {
namespace {

namespace fs = std::filesystem;

std::optional<Route> find_route(const std::string& name) {
  if (name == "cpu") return Route{};
  if (!name.starts_with("opencl")) {
    Inventory inventory;
    cuda::add_devices(inventory);
    const std::vector<Card> cards = list_cards(inventory);
    if (cards.empty() || why_unusable(cards[0], needs_of(KernelKind::cuda))) return std::nullopt;
    return Route{Api::cuda, 0, name == "emulator_reversed" ? 1 : 0};
  }
  for (int platform = 0; const OpenclPlatform& entry : take_inventory().opencl) {
    for (int position = 0; const DeviceInfo& info : entry.devices) {
      if (info.fp64 && info.is_gpu == (name == "opencl_gpu")) {
        return Route{Api::opencl, platform, position};
      }
      ++position;
    }
    ++platform;
  }
  return std::nullopt;
}

}  // namespace

void OnDevice::SetUp() {
  const auto route = find_route(GetParam());
  if (!route && on_real_gpu() && std::getenv("SUREWARP_REQUIRE_GPU") == nullptr) {
    GTEST_SKIP() << "no GPU for " << GetParam();
  }
  if (!route) FAIL() << "the device " << GetParam() << " is missing";
  route_ = *route;
  request_ = route_.api == Api::cuda ? std::to_string(route_.device) : to_string(route_);
}

TemporaryFolder::TemporaryFolder()
    : path_(fs::temp_directory_path() /
            ("surewarp-test-" + std::to_string(std::random_device()()))) {
  fs::create_directory(path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TemporaryFolder::write(const std::string& name, std::string_view bytes) const {
  std::ofstream file(path_ / name, std::ios::binary);
  EXPECT_TRUE(file << bytes << std::flush) << name;
  return path_ / name;
}

std::vector<std::string> TemporaryFolder::names() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(path_))
    names.push_back(entry.path().filename().string());
  std::ranges::sort(names);
  return names;
}

fs::path data_file(const std::string& name) { return fs::absolute("tests/data") / name; }

std::optional<fs::path> extra_data_file(const std::string& name) {
  const char* root = std::getenv("SUREWARP_EXTRA_DATA");
  if (root == nullptr || !fs::exists(fs::path(root) / name)) return std::nullopt;
  return fs::path(root) / name;
}

std::string contents(const fs::path& file) { return read_file(file, 16 * kGiB); }

std::vector<std::vector<std::string>> read_table(const fs::path& file) {
  std::vector<std::vector<std::string>> rows;
  std::istringstream text(contents(file));
  std::string line;
  for (std::getline(text, line); std::getline(text, line);) {
    const auto cells = split(line, "\t");
    rows.emplace_back(cells.begin(), cells.end());
  }
  return rows;
}

testing::AssertionResult fails_with(ErrorKind kind, std::string_view words,
                                    const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    const bool says_it = std::string_view(error.what()).find(words) != std::string_view::npos;
    if (error.kind() == kind && says_it) return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "it failed with status " << static_cast<int>(error.kind()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "it did not fail";
}

}  // namespace surewarp::test
