#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/interface.hpp"
#include "core/job.hpp"
#include "device/compute.hpp"
#include "separation/model/convolution.hpp"

namespace surewarp::separation {

inline constexpr u64 kMaxScoredComponents = 16;

/// What stays on a device. The stars and the table must outlive the engine.
struct Resident {
  std::span<const PreparedStar> stars;
  const ConvolutionTable* convolution = nullptr;
  u64 max_components = 0;  ///< of all the sets in one call
  u64 max_tasks = 0;
  u64 max_node_values = 0;
  u64 scored_components = 0;  ///< the most for which `products` are asked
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
                                                     std::span<const Block> blocks,
                                                     Precision precision) = 0;

  /// One sum over the stars for each component. They come set after set, `in_set` in each.
  ///
  /// A star's scores are its parts in the `Sums` of all components. For one rough set of at most
  /// `kMaxScoredComponents`, `products` may be a square matrix of zeros, row after row. Its lower
  /// triangle then takes the sum over the stars of the scores' outer products.
  [[nodiscard]] virtual std::vector<StarSums> sum_stars(std::span<const Component> components,
                                                        u64 in_set, Precision precision,
                                                        std::span<double> products) = 0;
};

[[nodiscard]] std::unique_ptr<Engine> cpu_engine(const Job& job, const Resident& resident);

[[nodiscard]] compute::Source kernel_source(Precision precision);
[[nodiscard]] u64 gpu_engine_bytes(const Resident& resident);
[[nodiscard]] std::unique_ptr<Engine> gpu_engine(std::unique_ptr<compute::Device> device,
                                                 const Resident& resident);

}  // namespace surewarp::separation
