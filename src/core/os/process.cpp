#include "core/os/process.hpp"

#include "core/errors.hpp"
#include "core/os/native.hpp"
#include "core/text.hpp"

namespace surewarp {

Error as_error(const std::exception& foreign) {
  if (dynamic_cast<const std::bad_alloc*>(&foreign) != nullptr) {
    return resource_error("out of memory: the run had filled {} and needed more; {} is available",
                          format_bytes(peak_memory_used()), format_bytes(available_host_memory()));
  }
  if (const auto* fault = dynamic_cast<const std::filesystem::filesystem_error*>(&foreign)) {
    return file_error("use", fault->path1().string(), fault->code());
  }
  return internal_error("internal fault: {}", foreign.what());
}

}  // namespace surewarp
