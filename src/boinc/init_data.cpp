#include <pugixml.hpp>
#include <string>
#include <tuple>

#include "core/errors.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "surewarp/devices.hpp"

namespace surewarp {

Assignment read_assignment(const std::filesystem::path& init_data) {
  const auto unreadable = [&](std::string_view cause) {
    return DeviceError(
        ErrorKind::input, "bad_init_data",
        fmt::format("cannot tell which device {} assigns: {}", init_data.string(), cause));
  };
  const std::string text = read_file(init_data, 16 * kMiB);
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(text.data(), text.size()); !parsed) {
    throw unreadable(fmt::format("{} at byte {}", parsed.description(), parsed.offset));
  }
  const pugi::xml_node root = document.child("app_init_data");
  if (root.empty()) throw unreadable("it has no <app_init_data>");

  const auto number = [&](const char* element, int when_absent) {
    const std::string_view value = trim(root.child_value(element));
    if (value.empty()) return when_absent;
    if (const auto parsed = parse_number<int>(value)) return *parsed;
    throw unreadable(fmt::format("<{}> is not a whole number", element));
  };
  const std::tuple client{number("major_version", 0), number("minor_version", 0),
                          number("release", 0)};
  const pugi::xml_node gpu_type = root.child("gpu_type");
  return {
      .client_assigns = !gpu_type.empty() || client >= std::tuple{6, 13, 3},
      .gpu_type = std::string(trim(gpu_type.child_value())),
      .gpu_device_num = number("gpu_device_num", -1),
      .gpu_opencl_dev_index = number("gpu_opencl_dev_index", -1),
  };
}

}  // namespace surewarp
