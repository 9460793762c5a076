#pragma once

#include <cstdint>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace surewarp {

/// One device as one API reports it.
struct DeviceInfo {
  std::string name;
  std::string vendor;
  bool is_gpu = true;
  bool fp64 = true;
  std::uint64_t memory_bytes = 0;
  std::string uuid;            ///< empty if the API does not say
  std::string pci;             ///< likewise
  int compute_capability = 0;  ///< CUDA only: 90 for 9.0; 0 if not known
  bool integrated = false;     ///< OpenCL only: it has no memory but the host's
};

struct OpenclPlatform {
  std::string name;
  std::string vendor;
  std::vector<DeviceInfo> devices;
};

/// What the two APIs enumerate, each in its own order.
struct Inventory {
  std::vector<DeviceInfo> cuda;
  std::vector<OpenclPlatform> opencl;
  std::vector<std::string> notes;  ///< why an API lists nothing, or lists less than it might
};

enum class Api { cpu, cuda, opencl };

/// A way to reach a device: positions in the lists of an `Inventory`.
struct Route {
  Api api = Api::cpu;
  int platform = 0;  ///< OpenCL only
  int device = 0;    ///< the CUDA ordinal, or the position within the OpenCL platform

  bool operator==(const Route&) const = default;
};

/// A physical GPU, however many APIs list it.
struct Card {
  DeviceInfo info;
  std::vector<Route> routes;  ///< CUDA first
};

/// The device fields of a BOINC client's `init_data.xml`.
struct Assignment {
  bool client_assigns = true;  ///< false before client 6.13.3, which only passes `--device`
  std::string gpu_type;        ///< empty for a CPU task
  int gpu_device_num = -1;
  int gpu_opencl_dev_index = -1;
};

/// Asks this machine's drivers. A missing driver gives an empty list and a note, not an error.
[[nodiscard]] Inventory take_inventory();

/// Each card once: CUDA's in its order, then the other OpenCL GPUs. `--device N` means entry N.
[[nodiscard]] std::vector<Card> list_cards(const Inventory& inventory);

/// "cuda:0" or "opencl:1:0".
[[nodiscard]] std::string to_string(const Route& route);

}  // namespace surewarp

#pragma GCC visibility pop
