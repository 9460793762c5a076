#pragma once

#include <string>

#include "device/choice.hpp"

namespace surewarp {

/// Why a job cannot reach the card by this route; empty if it can.
[[nodiscard]] std::string why_route_is_closed(const Card& card, const Route& route,
                                              const DeviceNeeds& needs);

/// The devices that a job could ask for, an indented line each, to end an error message with.
[[nodiscard]] std::string describe_cards(const Inventory& inventory, const DeviceNeeds& needs);

}  // namespace surewarp
