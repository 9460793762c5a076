#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/cards.hpp"
#include "device/choice.hpp"

namespace surewarp {
namespace {

/// The vendor as BOINC's `gpu_type` names it.
std::string boinc_vendor(const std::string& vendor) {
  // With case, since "Corporation" holds "ati".
  for (const char* mark : {"AMD", "ATI", "Advanced Micro Devices"}) {
    if (vendor.find(mark) != std::string::npos) return "ATI";
  }
  const std::string lower = to_lower(vendor);
  if (lower.find("nvidia") != std::string::npos) return "NVIDIA";
  if (lower.find("intel") != std::string::npos) return "intel_gpu";
  if (lower.find("apple") != std::string::npos) return "apple_gpu";
  return vendor;
}

/// An OpenCL GPU with the two numbers by which a BOINC client knows it.
struct NumberedGpu {
  Route route;
  int index_on_platform;
  int number_in_vendor;
};

std::vector<NumberedGpu> gpus_of_vendor(const Inventory& inventory, const std::string& vendor) {
  std::vector<NumberedGpu> gpus;
  for (int platform = 0; platform < std::ssize(inventory.opencl); ++platform) {
    int index = 0;
    for (int position = 0; const DeviceInfo& info : inventory.opencl[platform].devices) {
      const Route route{Api::opencl, platform, position++};
      if (!info.is_gpu) continue;
      if (boinc_vendor(info.vendor) == vendor) {
        gpus.push_back({route, index, static_cast<int>(gpus.size())});
      }
      ++index;
    }
  }
  return gpus;
}

std::optional<Route> find_assigned(const Inventory& inventory, const Assignment& assignment) {
  const int number = assignment.gpu_device_num;
  if (assignment.gpu_type == "NVIDIA" && !inventory.cuda.empty()) {
    if (number < 0 || number >= std::ssize(inventory.cuda)) return std::nullopt;
    return Route{Api::cuda, 0, number};
  }
  auto gpus = gpus_of_vendor(inventory, assignment.gpu_type);
  if (const int index = assignment.gpu_opencl_dev_index; index >= 0) {
    std::erase_if(gpus, [&](const NumberedGpu& gpu) { return gpu.index_on_platform != index; });
    if (gpus.size() == 1) return gpus[0].route;
  }
  const auto found = std::ranges::find(gpus, number, &NumberedGpu::number_in_vendor);
  return found != gpus.end() ? std::optional(found->route) : std::nullopt;
}

DeviceChoice cpu_because(std::string reason) { return {{}, "cpu", std::move(reason)}; }

class Chooser {
 public:
  Chooser(const Inventory& inventory, const DeviceNeeds& needs)
      : inventory_(inventory), needs_(needs), cards_(list_cards(inventory)) {}

  [[nodiscard]] DeviceChoice assigned(Assignment assignment, const std::string& request) const {
    const auto flag = parse_number<int>(request);
    if (!assignment.client_assigns && flag) {
      assignment.gpu_type = vendor_for_old_client();
      assignment.gpu_device_num = *flag;
    }
    if (assignment.gpu_type.empty()) return cpu_because("the BOINC client assigned no GPU");
    const std::string wanted = fmt::format("the BOINC client assigned {} GPU {}",
                                           quote(assignment.gpu_type), assignment.gpu_device_num);
    const auto route = find_assigned(inventory_, assignment);
    if (!route) throw refusal("device_missing", wanted + ", which is not there");
    const auto card = std::ranges::find_if(
        cards_, [&](const Card& c) { return std::ranges::count(c.routes, *route) > 0; });
    const bool overruled = request != "auto" && flag != assignment.gpu_device_num;
    return use(*card,
               overruled ? fmt::format("{}, so --device {} is ignored", wanted, request) : wanted);
  }

  [[nodiscard]] DeviceChoice first_suitable(bool cpu_will_do) const {
    for (const Card& card : cards_) {
      if (!why_unusable(card, needs_)) return use(card, "the first suitable GPU");
    }
    const std::string cause = cards_.empty() ? "no GPU was found" : "no GPU suits this job";
    if (cpu_will_do) return cpu_because(cause);
    const bool lacks_fp64 = needs_.fp64 && !cards_.empty() && !cards_[0].info.fp64;
    const char* code = lacks_fp64 ? "no_fp64" : "unsuitable_device";
    throw refusal(cards_.empty() ? "no_such_device" : code, "a GPU was asked for, but " + cause);
  }

  [[nodiscard]] DeviceChoice numbered(u64 number) const {
    if (number >= cards_.size()) {
      throw refusal("no_such_device", fmt::format("there is no device {}", number));
    }
    return use(cards_[number], fmt::format("device {} was asked for", number));
  }

  [[nodiscard]] DeviceChoice by_cuda_ordinal(u64 ordinal) const {
    if (ordinal >= inventory_.cuda.size()) {
      throw refusal("no_such_device", fmt::format("there is no device cuda:{}", ordinal));
    }
    const Route route{Api::cuda, 0, static_cast<int>(ordinal)};
    return use({inventory_.cuda[ordinal], {route}}, to_string(route) + " was asked for");
  }

  [[nodiscard]] DeviceChoice by_opencl_position(u64 platform, u64 device) const {
    const auto& platforms = inventory_.opencl;
    if (platform >= platforms.size() || device >= platforms[platform].devices.size()) {
      throw refusal("no_such_device",
                    fmt::format("there is no device opencl:{}:{}", platform, device));
    }
    const Route route{Api::opencl, static_cast<int>(platform), static_cast<int>(device)};
    return use({platforms[platform].devices[device], {route}}, to_string(route) + " was asked for");
  }

 private:
  [[nodiscard]] DeviceChoice use(const Card& card, const std::string& reason) const {
    if (const auto fault = why_unusable(card, needs_)) {
      throw refusal(
          needs_.fp64 && !card.info.fp64 ? "no_fp64" : "unsuitable_device",
          fmt::format("{}, but {} cannot run this job: {}", reason, card.info.name, *fault));
    }
    const Route route = *std::ranges::find_if(
        card.routes, [&](const Route& r) { return why_route_is_closed(card, r, needs_).empty(); });
    return {route, fmt::format("{} ({})", card.info.name, to_string(route)), reason};
  }

  /// Such a client names no vendor: it means NVIDIA, or the only vendor there is.
  [[nodiscard]] std::string vendor_for_old_client() const {
    std::set<std::string> vendors;
    for (const Card& card : cards_) vendors.insert(boinc_vendor(card.info.vendor));
    return inventory_.cuda.empty() && vendors.size() == 1 ? *vendors.begin() : "NVIDIA";
  }

  [[nodiscard]] DeviceError refusal(const char* code, const std::string& cause) const {
    return {ErrorKind::resource, code,
            cause + ". This machine has:" + describe_cards(inventory_, needs_)};
  }

  const Inventory& inventory_;
  const DeviceNeeds& needs_;
  std::vector<Card> cards_;
};

}  // namespace

DeviceChoice choose_device(const Inventory& inventory, const std::string& request,
                           const std::optional<Assignment>& assignment, const DeviceNeeds& needs) {
  const Chooser chooser(inventory, needs);
  const std::string word = to_lower(request);
  if (assignment) return chooser.assigned(*assignment, word);
  if (word == "cpu") return cpu_because("it was asked for");
  if (word == "auto" || word == "gpu") return chooser.first_suitable(word == "auto");
  if (const auto number = parse_number<u64>(word)) return chooser.numbered(*number);
  const auto parts = split(word, ":");
  if (parts.size() == 2 && parts[0] == "cuda") {
    if (const auto ordinal = parse_number<u64>(parts[1])) return chooser.by_cuda_ordinal(*ordinal);
  }
  if (parts.size() == 3 && parts[0] == "opencl") {
    const auto platform = parse_number<u64>(parts[1]);
    const auto device = parse_number<u64>(parts[2]);
    if (platform && device) return chooser.by_opencl_position(*platform, *device);
  }
  throw input_error(
      "{} is not a device; give auto, cpu, gpu, one number from `surewarp devices`, cuda:N or "
      "opencl:PLATFORM:DEVICE",
      quote(request));
}

}  // namespace surewarp
