#include "boinc/init_data.hpp"

#include <cmath>
#include <pugixml.hpp>
#include <string>
#include <tuple>

#include "core/errors.hpp"
#include "core/os/file.hpp"
#include "core/text.hpp"
#include "device/choice.hpp"

namespace surewarp::boinc {

InitData read_init_data(const std::filesystem::path& path) {
  const auto unreadable = [&](std::string_view cause) {
    return DeviceError(
        ErrorKind::input, "bad_init_data",
        fmt::format("cannot tell which device {} assigns: {}", path.string(), cause));
  };
  const std::string text = read_file(path, 16 * kMiB);
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(text.data(), text.size()); !parsed) {
    throw unreadable(fmt::format("{} at byte {}", parsed.description(), parsed.offset));
  }
  const pugi::xml_node root = document.child("app_init_data");
  if (root.empty()) throw unreadable("it has no <app_init_data>");

  const auto number = [&]<class Number>(const char* element, Number when_absent) {
    const std::string_view value = trim(root.child_value(element));
    if (value.empty()) return when_absent;
    const auto parsed = parse_number<Number>(value);
    if (parsed && std::isfinite(*parsed)) return *parsed;
    throw unreadable(fmt::format("<{}> is not a number that it can be", element));
  };
  const std::tuple client{number("major_version", 0), number("minor_version", 0),
                          number("release", 0)};
  const pugi::xml_node gpu_type = root.child("gpu_type");
  InitData data{.assignment = {
                    .client_assigns = !gpu_type.empty() || client >= std::tuple{6, 13, 3},
                    .gpu_type = std::string(trim(gpu_type.child_value())),
                    .gpu_device_num = number("gpu_device_num", -1),
                    .gpu_opencl_dev_index = number("gpu_opencl_dev_index", -1),
                }};
  const auto update = [&](const char* element, auto& field) { field = number(element, field); };
  update("ncpus", data.cores);
  update("checkpoint_period", data.checkpoint_period);
  update("wu_cpu_time", data.earlier_cpu_seconds);
  update("fraction_done_start", data.fraction_start);
  update("fraction_done_end", data.fraction_end);
  update("client_pid", data.client_pid);
  update("shm_key", data.shared_memory.key);
  data.shared_memory.mapping = fmt::format("shm_{}", trim(root.child_value("comm_obj_name")));
  return data;
}

}  // namespace surewarp::boinc
