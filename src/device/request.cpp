#include "device/request.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

namespace surewarp {
namespace {

std::optional<Route> parse_route(std::string_view word) {
  const auto parts = split(word, ":");
  std::vector<int> places;
  for (u64 i = 1; i < parts.size(); ++i) {
    places.push_back(parse_number<int>(parts[i]).value_or(-1));
    if (places.back() < 0) return std::nullopt;
  }
  if (places.size() == 1 && parts[0] == "cuda") return Route{Api::cuda, 0, places[0]};
  if (places.size() == 2 && parts[0] == "opencl") return Route{Api::opencl, places[0], places[1]};
  return word == "cpu" ? std::optional(Route{}) : std::nullopt;
}

/// Empty unless all are numbers.
std::vector<u64> parse_list(std::string_view word) {
  std::vector<u64> numbers;
  for (const std::string_view part : split(word, ",")) {
    const auto number = parse_number<u64>(trim(part));
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

DeviceRequest::DeviceRequest(const RunOptions& options)
    : name(options.device), numbers(parse_list(name)), assignment(options.assignment) {
  const std::string word = to_lower(trim(name));
  const bool is_list = word.find(',') != std::string::npos;
  if (assignment) {
    kind = Kind::assigned;
  } else if (word == "auto") {
    kind = Kind::automatic;
  } else if (word == "gpu") {
    kind = Kind::any_gpu;
  } else if (word == "all" || !numbers.empty()) {
    kind = word == "all" || is_list ? Kind::several : Kind::number;
  } else if (const auto named = parse_route(word)) {
    route = *named;
  } else if (is_list) {
    throw input_error("{} is not a list of numbers from `surewarp devices`", quote(name));
  } else {
    throw input_error(
        "{} is not a device; give auto, cpu, gpu, one number from `surewarp devices`, cuda:N or "
        "opencl:PLATFORM:DEVICE",
        quote(name));
  }
}

}  // namespace surewarp
