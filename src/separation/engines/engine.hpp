#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/interface.hpp"
#include "core/job.hpp"
#include "device/compute.hpp"
#include "separation/model/rays.hpp"

namespace surewarp::separation {

/// What stays on a device. The spans must outlive the engine.
struct Resident {
  std::span<const PreparedStar> stars;
  std::span<const double> convolution_table;
  u32 component_count = 0;
  u64 max_tasks = 0;
  u64 max_node_values = 0;
};

/// Where the sums are taken. An engine returns partial sums that depend on nothing but its
/// arguments; the caller adds them in order, so no result depends on the number of threads.
class Engine : public Interface {
 public:
  /// Few enough for one call of `sum_blocks` to be over soon.
  [[nodiscard]] virtual u64 max_blocks() const = 0;

  /// One sum for each block. From call to call, `nodes` may only grow at its end.
  [[nodiscard]] virtual std::vector<Sums> sum_blocks(std::span<const double> nodes,
                                                     std::span<const Task> tasks,
                                                     std::span<const Block> blocks) = 0;

  /// For each of some parts of the stars, one sum for each component.
  [[nodiscard]] virtual std::vector<StarSums> sum_stars(std::span<const Component> components,
                                                        double all_weights) = 0;
};

[[nodiscard]] std::unique_ptr<Engine> cpu_engine(const Job& job, const Resident& resident);

[[nodiscard]] compute::Source kernel_source();
[[nodiscard]] u64 gpu_engine_bytes(const Resident& resident);
[[nodiscard]] std::unique_ptr<Engine> gpu_engine(std::unique_ptr<compute::Device> device,
                                                 const Resident& resident);

}  // namespace surewarp::separation
