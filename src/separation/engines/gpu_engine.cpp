#include <algorithm>
#include <utility>

#include "separation/engines/density_kernels.cl.hpp"
#include "separation/engines/engine.hpp"
#include "separation/model/rays.cl.hpp"

namespace surewarp::separation {
namespace {

// At most 2^31 terms a launch, which even a card that drives a display may take.
constexpr u64 kMaxBlocks = 8192;
constexpr u64 kMaxStarParts = 128;

u64 term_bytes(const Resident& resident) {
  return resident.stars.size() * resident.component_count * sizeof(Sums);
}

u64 total_bytes(const Resident& resident) {
  return std::max(kMaxBlocks * sizeof(Sums),
                  kMaxStarParts * resident.component_count * sizeof(StarSums));
}

/// A group for each of `groups`, with room to add up `slots` values of each thread.
compute::Grid grid_of(u64 groups, u32 slots) {
  return {static_cast<u32>(groups), kBlockRays,
          static_cast<u32>(sizeof(double) * slots * kBlockRays)};
}

class GpuEngine final : public Engine {
 public:
  GpuEngine(std::unique_ptr<compute::Device> device, const Resident& resident)
      : device_(std::move(device)),
        program_(device_->compile(kernel_source())),
        star_count_(static_cast<u32>(resident.stars.size())),
        table_count_(static_cast<u32>(resident.convolution_table.size() / 3)),
        stars_(device_->upload(resident.stars)),
        table_(device_->upload(resident.convolution_table)),
        nodes_(device_->allocate(resident.max_node_values * sizeof(double))),
        tasks_(device_->allocate(resident.max_tasks * sizeof(Task))),
        blocks_(device_->allocate(kMaxBlocks * sizeof(Block))),
        components_(device_->allocate(resident.component_count * sizeof(Component))),
        terms_(device_->allocate(term_bytes(resident))),
        totals_(device_->allocate(total_bytes(resident))) {}

  [[nodiscard]] u64 max_blocks() const override { return kMaxBlocks; }

  std::vector<Sums> sum_blocks(std::span<const double> nodes, std::span<const Task> tasks,
                               std::span<const Block> blocks) override {
    if (std::exchange(nodes_sent_, nodes.size()) != nodes.size()) {
      device_->write(nodes_, bytes_of(nodes));
    }
    device_->write(tasks_, bytes_of(tasks));
    device_->write(blocks_, bytes_of(blocks));
    program_->launch("sum_blocks", grid_of(blocks.size(), kSlots),
                     {nodes_, tasks_, blocks_, totals_});
    return read_totals<Sums>(blocks.size());
  }

  std::vector<StarSums> sum_stars(std::span<const Component> components,
                                  double all_weights) override {
    const auto count = static_cast<u32>(components.size());
    const u64 groups = divide_up(star_count_, kBlockRays);
    const u64 parts = std::min(groups, kMaxStarParts);
    device_->write(components_, bytes_of(components));
    program_->launch("convolve_stars", grid_of(groups * count, 0),
                     {stars_, star_count_, table_, table_count_, components_, terms_});
    program_->launch(
        "sum_stars", grid_of(parts * count, kStarSlots),
        {terms_, star_count_, static_cast<u32>(parts), components_, count, all_weights, totals_});
    return read_totals<StarSums>(parts * count);
  }

 private:
  template <class Total>
  std::vector<Total> read_totals(u64 count) {
    std::vector<Total> totals(count);
    device_->read(writable_bytes_of(totals), totals_);
    return totals;
  }

  std::unique_ptr<compute::Device> device_;
  std::unique_ptr<compute::Program> program_;
  u32 star_count_;
  u32 table_count_;
  u64 nodes_sent_ = 0;
  compute::Buffer stars_, table_, nodes_, tasks_, blocks_, components_, terms_, totals_;
};

}  // namespace

compute::Source kernel_source() {
  return {std::string(embedded::kRays) + std::string(embedded::kDensityKernels), {}};
}

u64 gpu_engine_bytes(const Resident& resident) {
  return resident.stars.size_bytes() + resident.convolution_table.size_bytes() +
         resident.max_node_values * sizeof(double) + resident.max_tasks * sizeof(Task) +
         kMaxBlocks * sizeof(Block) + resident.component_count * sizeof(Component) +
         term_bytes(resident) + total_bytes(resident);
}

std::unique_ptr<Engine> gpu_engine(std::unique_ptr<compute::Device> device,
                                   const Resident& resident) {
  return std::make_unique<GpuEngine>(std::move(device), resident);
}

}  // namespace surewarp::separation
