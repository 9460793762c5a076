#include <fmt/core.h>

#include <algorithm>

#include "device/cards.hpp"

namespace surewarp {
namespace {

/// MIG slices share a PCI address, so the UUID decides where both entries have one.
bool same_card(const DeviceInfo& a, const DeviceInfo& b) {
  if (!a.uuid.empty() && !b.uuid.empty()) return a.uuid == b.uuid;
  return !a.pci.empty() && a.pci == b.pci;
}

}  // namespace

std::vector<Card> list_cards(const Inventory& inventory) {
  std::vector<Card> cards;
  cards.reserve(inventory.cuda.size());
  for (int ordinal = 0; const DeviceInfo& info : inventory.cuda) {
    cards.push_back({info, {{Api::cuda, 0, ordinal++}}});
  }
  for (int platform = 0; platform < std::ssize(inventory.opencl); ++platform) {
    for (int position = 0; const DeviceInfo& info : inventory.opencl[platform].devices) {
      const Route route{Api::opencl, platform, position++};
      if (!info.is_gpu) continue;
      const auto known =
          std::ranges::find_if(cards, [&](const Card& card) { return same_card(card.info, info); });
      if (known == cards.end()) {
        cards.push_back({info, {route}});
      } else {
        known->routes.push_back(route);
      }
    }
  }
  return cards;
}

std::string to_string(const Route& route) {
  if (route.api == Api::cpu) return "cpu";
  if (route.api == Api::cuda) return fmt::format("cuda:{}", route.device);
  return fmt::format("opencl:{}:{}", route.platform, route.device);
}

std::string why_route_is_closed(const Card& card, const Route& route, const DeviceNeeds& needs) {
  if (route.api == Api::opencl) return needs.no_opencl;
  const int has = card.info.compute_capability;
  const int wanted = needs.min_compute_capability;
  if (needs.no_cuda.empty() && has > 0 && has < wanted) {
    return fmt::format("its compute capability is {}.{}, and this CUDA version needs {}.{}",
                       has / 10, has % 10, wanted / 10, wanted % 10);
  }
  return needs.no_cuda;
}

std::optional<std::string> why_unusable(const Card& card, const DeviceNeeds& needs) {
  if (needs.fp64 && !card.info.fp64) return "it has no double precision";
  const auto is_open = [&](const Route& route) {
    return why_route_is_closed(card, route, needs).empty();
  };
  if (std::ranges::any_of(card.routes, is_open)) return std::nullopt;
  return why_route_is_closed(card, card.routes.at(0), needs);
}

std::string describe_cards(const Inventory& inventory, const DeviceNeeds& needs) {
  std::string text;
  for (int number = 0; const Card& card : list_cards(inventory)) {
    text += fmt::format("\n  --device {}: {}: {}", number++, card.info.name,
                        why_unusable(card, needs).value_or("usable"));
  }
  for (const std::string& note : inventory.notes) text += "\n  " + note;
  return text + "\n  --device cpu: usable";
}

}  // namespace surewarp
