#include "device/choice.hpp"

#include <algorithm>
#include <climits>
#include <numeric>
#include <utility>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/assignment.hpp"

namespace surewarp {
namespace {

std::string why_closed(const Card& card, const Route& route, const DeviceNeeds& needs) {
  return route.api == Api::cuda ? needs.no_cuda(card.info.compute_capability) : needs.no_opencl;
}

std::optional<Route> open_route(const Card& card, const DeviceNeeds& needs) {
  for (const Route& route : card.routes) {
    if (why_closed(card, route, needs).empty()) return route;
  }
  return std::nullopt;
}

DeviceChoice cpu_because(std::string reason) { return {{}, "cpu", std::move(reason)}; }

struct Chooser {
  const Inventory& inventory;
  const DeviceNeeds& needs;
  std::vector<Card> cards = list_cards(inventory);

  [[nodiscard]] DeviceChoice assigned(const DeviceRequest& request) const {
    Assignment assignment = *request.assignment;
    const int flag = request.numbers.size() == 1
                         ? static_cast<int>(std::min<u64>(request.numbers[0], INT_MAX))
                         : -1;
    if (!assignment.client_assigns && flag >= 0) {
      assignment.gpu_type = vendor_for_old_client(inventory);
      assignment.gpu_device_num = flag;
    }
    if (assignment.gpu_type.empty()) return cpu_because("the BOINC client assigned no GPU");
    std::string reason = fmt::format("the BOINC client assigned {} GPU {}",
                                     quote(assignment.gpu_type), assignment.gpu_device_num);
    const auto route = find_assigned(inventory, assignment);
    if (!route) throw refusal("device_missing", reason + ", which is not there");
    if (request.name != "auto" && flag != assignment.gpu_device_num) {
      reason += fmt::format(", so --device {} is ignored", request.name);
    }
    const auto has_route = [&](const Card& card) {
      return std::ranges::count(card.routes, *route);
    };
    return use(*std::ranges::find_if(cards, has_route), reason);
  }

  /// An integrated GPU is slower than any card, wherever its platform comes in the list.
  [[nodiscard]] std::optional<DeviceChoice> next_gpu(const std::vector<Route>& skipped) const {
    for (const bool integrated : {false, true}) {
      for (const Card& card : cards) {
        if (card.info.integrated != integrated || why_unusable(card, needs)) continue;
        DeviceChoice choice =
            use(card, skipped.empty() ? "the first suitable GPU" : "the next suitable GPU");
        if (std::ranges::count(skipped, choice.route) == 0) return choice;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] DeviceChoice first_suitable(bool cpu_will_do) const {
    if (auto choice = next_gpu({})) return *std::move(choice);
    const std::string cause = cards.empty() ? "no GPU was found" : "no GPU suits this job";
    if (cpu_will_do) {
      const auto fault = cards.empty() ? std::nullopt : why_unusable(cards[0], needs);
      return cpu_because(fault ? fmt::format("{} ({}: {})", cause, cards[0].info.name, *fault)
                               : cause);
    }
    throw refusal(cards.empty() ? "no_such_device" : unfit_code(cards[0]),
                  "a GPU was asked for, but " + cause);
  }

  [[nodiscard]] DeviceChoice numbered(u64 number) const {
    if (number >= cards.size()) {
      throw refusal("no_such_device", fmt::format("there is no device {}", number));
    }
    return use(cards[number], fmt::format("device {} was asked for", number));
  }

  [[nodiscard]] DeviceChoice routed(const Route& route) const {
    if (route.api == Api::cpu) return cpu_because("it was asked for");
    const std::vector<DeviceInfo>* devices = route.api == Api::cuda ? &inventory.cuda : nullptr;
    if (route.api == Api::opencl && route.platform < std::ssize(inventory.opencl)) {
      devices = &inventory.opencl[route.platform].devices;
    }
    if (devices == nullptr || route.device >= std::ssize(*devices)) {
      throw refusal("no_such_device", "there is no device " + to_string(route));
    }
    return use({(*devices)[route.device], {route}}, to_string(route) + " was asked for");
  }

  [[nodiscard]] DeviceChoice use(const Card& card, const std::string& reason) const {
    if (const auto fault = why_unusable(card, needs)) {
      throw refusal(unfit_code(card), fmt::format("{}, but {} cannot run this job: {}", reason,
                                                  card.info.name, *fault));
    }
    const Route route = *open_route(card, needs);
    return {route, fmt::format("{} ({})", card.info.name, to_string(route)), reason};
  }

  [[nodiscard]] const char* unfit_code(const Card& card) const {
    return needs.fp64 && !card.info.fp64 ? "no_fp64" : "unsuitable_device";
  }

  [[nodiscard]] DeviceError refusal(const char* code, const std::string& cause) const {
    std::string text = cause + ". This machine has: ";
    for (int number = 0; const Card& card : cards) {
      text += fmt::format("--device {}: {}: {}; ", number++, card.info.name,
                          why_unusable(card, needs).value_or("usable"));
    }
    text += "--device cpu: usable";
    for (const std::string& note : inventory.notes) text += ". " + note;
    return {ErrorKind::resource, code, text};
  }
};

}  // namespace

std::optional<std::string> why_unusable(const Card& card, const DeviceNeeds& needs) {
  if (needs.fp64 && !card.info.fp64) return "it has no double precision";
  if (open_route(card, needs)) return std::nullopt;
  return why_closed(card, card.routes.at(0), needs);
}

DeviceChoice choose_device(const Inventory& inventory, const DeviceRequest& request,
                           const DeviceNeeds& needs) {
  using Kind = DeviceRequest::Kind;
  const Chooser chooser{inventory, needs};
  if (request.takes_any_card()) return chooser.first_suitable(request.kind == Kind::automatic);
  if (request.kind == Kind::assigned) return chooser.assigned(request);
  if (request.kind == Kind::number) return chooser.numbered(request.numbers[0]);
  if (request.kind == Kind::route) return chooser.routed(request.route);
  throw input_error("{} is not a device but several, which only index can use; name one",
                    quote(request.name));
}

std::optional<DeviceChoice> choose_next_gpu(const Inventory& inventory, const DeviceNeeds& needs,
                                            const std::vector<Route>& skipped) {
  return Chooser{inventory, needs}.next_gpu(skipped);
}

std::vector<DeviceChoice> choose_several(const Inventory& inventory, const DeviceRequest& request,
                                         const DeviceNeeds& needs,
                                         const std::function<void(const std::string&)>& skip) {
  const Chooser chooser{inventory, needs};
  const std::vector<Card>& cards = chooser.cards;
  std::vector<u64> all(cards.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<DeviceChoice> choices;
  for (const u64 number : request.numbers.empty() ? all : request.numbers) {
    if (const auto fault =
            number < all.size() ? why_unusable(cards[number], needs) : std::nullopt) {
      skip(fmt::format("{}: {}", cards[number].info.name, *fault));
    } else {
      choices.push_back(chooser.numbered(number));
    }
  }
  if (!choices.empty()) return choices;
  throw chooser.refusal(cards.empty() ? "no_such_device" : "unsuitable_device",
                        fmt::format("--device {} names no GPU that suits this job", request.name));
}

}  // namespace surewarp
