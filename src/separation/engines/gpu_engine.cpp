#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "separation/engines/density_kernels.cl.hpp"
#include "separation/engines/engine.hpp"
#include "separation/model/rays.cl.hpp"
#include "separation/model/records.cl.hpp"

namespace surewarp::separation {
namespace {

/// The records as the kernels in single precision have them.
namespace single {
using real = float;  // NOLINT(readability-identifier-naming)
#include "separation/model/records.cl"
}  // namespace single

// At most 2^31 terms a launch, which even a card that drives a display may take.
constexpr u64 kMaxBlocks = 8192;
/// In one launch, of tiles times components.
constexpr u64 kMaxTileSums = u64{1} << 16;
constexpr u64 kMaxTiles = 4096;
/// The same for a launch that keeps its scores.
constexpr u64 kMaxScoredTiles = 8192;

float narrowed(double value) { return static_cast<float>(value); }
single::Vector narrowed(Vector v) { return {narrowed(v.x), narrowed(v.y), narrowed(v.z)}; }

single::Component narrowed(const Component& c) {
  return {narrowed(c.across1), narrowed(c.across2),     narrowed(c.along),
          narrowed(c.anchor),  narrowed(c.halo_share),  narrowed(c.q),
          narrowed(c.r0),      narrowed(c.inner_power), narrowed(c.outer_power),
          narrowed(c.weight),  narrowed(c.integral),    narrowed(c.all_weights),
          narrowed(c.cut),     narrowed(c.spare_nodes), c.kind,
          c.has_no_integral};
}

single::Task narrowed(const Task& task) {
  const auto same = [](Rule rule) { return single::Rule{rule.offset, rule.count}; };
  return {narrowed(task.component), same(task.distance), same(task.mu), same(task.nu),
          narrowed(task.cut)};
}

template <class Record>
std::string bytes_for(Precision precision, std::span<const Record> records) {
  if (precision == Precision::exact) return std::string(bytes_of(records));
  std::vector<decltype(narrowed(records.front()))> narrow(records.size());
  for (u64 i = 0; i < records.size(); ++i) narrow[i] = narrowed(records[i]);
  return std::string(bytes_of(narrow));
}

u64 task_bytes(const Resident& resident) {
  return (resident.max_tasks * sizeof(Task)) + (kMaxBlocks * sizeof(Block));
}

u64 tile_sum_bytes(const Resident& resident) {
  const u64 tiles = divide_up(resident.stars.size(), kBlockRays);
  return std::min(kMaxTileSums, tiles * resident.max_components) * sizeof(StarSums);
}

u64 score_bytes(const Resident& resident) {
  const u64 tiles = divide_up(resident.stars.size(), kBlockRays);
  return std::min(kMaxScoredTiles, tiles * resident.scored_components) * kBlockRays *
         sizeof(single::Sums);
}

u64 total_bytes(const Resident& resident) {
  static_assert((kMaxScoredTiles / kTilesMultiplied + kMaxScoredComponents) *
                        (kMaxScoredComponents + 1) / 2 * kSlots * sizeof(single::Sums) +
                    kMaxScoredComponents * sizeof(StarSums) <=
                kMaxBlocks * sizeof(Sums));
  return std::max(kMaxBlocks * sizeof(Sums), resident.max_components * sizeof(StarSums));
}

u32 real_bytes(Precision precision) {
  return precision == Precision::rough ? sizeof(float) : sizeof(double);
}

/// A group for each of `groups`, with local room for `slots` values of each thread.
compute::Grid grid_of(u64 groups, u32 slots, Precision precision) {
  return {static_cast<u32>(groups), kBlockRays, real_bytes(precision) * slots * kBlockRays};
}

template <class Record>
Record record_at(const char* bytes) {
  Record record;
  std::memcpy(&record, bytes, sizeof record);
  return record;
}

/// Adds up what `multiply_scores` has left.
void add_products(const char* bytes, u64 runs, u64 in_set, std::span<double> products) {
  for (u64 first = 0; first < in_set; ++first) {
    for (u64 second = 0; second <= first; ++second) {
      for (u64 i = 0; i < runs * kSlots; ++i, bytes += sizeof(single::Sums)) {
        const auto sums = record_at<single::Sums>(bytes);
        double* row = &products[(((first * kSlots) + (i % kSlots)) * in_set + second) * kSlots];
        for (u32 j = 0; j < kSlots; ++j) row[j] += sums.slot[j];
      }
    }
  }
}

class GpuEngine final : public Engine {
 public:
  GpuEngine(std::unique_ptr<compute::Device> device, const Resident& resident)
      : device_(std::move(device)),
        star_count_(resident.stars.size()),
        rules_(resident.convolution->rules),
        stars_(device_->upload(resident.stars)),
        tasks_(device_->allocate(task_bytes(resident))),
        components_(device_->allocate(resident.max_components * sizeof(Component))),
        tile_sums_(device_->allocate(tile_sum_bytes(resident))),
        scores_(device_->allocate(score_bytes(resident))),
        totals_(device_->allocate(total_bytes(resident))) {
    for (const Precision precision : {Precision::exact, Precision::rough}) {
      Kernels& kernels = kernels_[static_cast<u64>(precision)];
      kernels.table = device_->upload(bytes_for<double>(precision, resident.convolution->values));
      kernels.nodes = device_->allocate(resident.max_node_values * real_bytes(precision));
    }
    kernels_in(Precision::exact);
  }

  [[nodiscard]] u64 max_blocks() const override { return kMaxBlocks; }

  std::vector<Sums> sum_blocks(std::span<const double> nodes, std::span<const Task> tasks,
                               std::span<const Block> blocks, Precision precision) override {
    Kernels& kernels = kernels_in(precision);
    if (std::exchange(kernels.nodes_sent, nodes.size()) != nodes.size()) {
      device_->write(kernels.nodes, bytes_for(precision, nodes));
    }
    device_->write(tasks_, bytes_for(precision, tasks).append(bytes_of(blocks)));
    kernels.program->launch("sum_blocks", grid_of(blocks.size(), kSlots, precision),
                            {kernels.nodes, tasks_, static_cast<u32>(tasks.size()), totals_});
    if (precision == Precision::exact) return read_totals<Sums>(blocks.size());
    std::vector<Sums> sums(blocks.size());
    for (auto next = sums.begin(); const auto& each : read_totals<single::Sums>(blocks.size())) {
      std::ranges::copy(each.slot, std::begin(next++->slot));
    }
    return sums;
  }

  std::vector<StarSums> sum_stars(std::span<const Component> components, u64 in_set,
                                  Precision precision, std::span<double> products) override {
    const Kernels& kernels = kernels_in(precision);
    // The stars are sliced alike for any number of sets, so that sums are added in one order.
    const u32 keeps_scores = products.empty() ? 0 : 1;
    const u64 most_tiles = std::min({divide_up(star_count_, kBlockRays), kMaxTiles,
                                     (products.empty() ? kMaxTileSums : kMaxScoredTiles) / in_set});
    const u64 in_launch = kMaxTileSums / (most_tiles * in_set) * in_set;
    std::vector<StarSums> totals(components.size());
    for (u64 done = 0; done < components.size(); done += in_launch) {
      const u64 count = std::min<u64>(in_launch, components.size() - done);
      device_->write(components_, bytes_for(precision, components.subspan(done, count)));
      for (u64 first = 0; first < star_count_; first += most_tiles * kBlockRays) {
        const u64 end = std::min(star_count_, first + (most_tiles * kBlockRays));
        const u64 tiles = divide_up(end - first, kBlockRays);
        kernels.program->launch(
            "sum_tiles",
            grid_of(count / in_set * tiles, kStarSlots + (3 * kKeptStreams), precision),
            {stars_, static_cast<u32>(first), static_cast<u32>(end), kernels.table, rules_.length,
             rules_.whole, rules_.most_runs, components_, static_cast<u32>(in_set), tile_sums_,
             scores_, keeps_scores});
        kernels.program->launch("add_tiles", grid_of(count, 1, Precision::exact),
                                {tile_sums_, static_cast<u32>(tiles), totals_});
        const u64 runs = divide_up(tiles, kTilesMultiplied);
        const u64 groups = keeps_scores * in_set * (in_set + 1) / 2 * runs;
        if (groups > 0) {
          kernels.program->launch(
              "multiply_scores", grid_of(groups, kSlots, precision),
              {scores_, static_cast<u32>(tiles), static_cast<u32>(in_set), totals_});
        }
        const u64 sum_bytes = count * sizeof(StarSums);
        const auto bytes = read_totals<char>(sum_bytes + (groups * kSlots * sizeof(single::Sums)));
        for (u64 k = 0; k < count; ++k) {
          const auto sums = record_at<StarSums>(&bytes[k * sizeof(StarSums)]);
          for (u32 slot = 0; slot < kStarSlots; ++slot)
            totals[done + k].slot[slot] += sums.slot[slot];
        }
        if (groups > 0) add_products(&bytes[sum_bytes], runs, in_set, products);
      }
    }
    return totals;
  }

 private:
  /// The program in one precision, and what it reads in that precision.
  struct Kernels {
    std::unique_ptr<compute::Program> program;
    compute::Buffer table, nodes;
    u64 nodes_sent = 0;
  };

  Kernels& kernels_in(Precision precision) {
    Kernels& kernels = kernels_[static_cast<u64>(precision)];
    if (!kernels.program) kernels.program = device_->compile(kernel_source(precision));
    return kernels;
  }

  template <class Total>
  std::vector<Total> read_totals(u64 count) {
    std::vector<Total> totals(count);
    device_->read(writable_bytes_of(totals), totals_);
    return totals;
  }

  std::unique_ptr<compute::Device> device_;
  std::array<Kernels, 2> kernels_;
  u64 star_count_;
  StarRules rules_;
  compute::Buffer stars_, tasks_, components_, tile_sums_, scores_, totals_;
};

}  // namespace

compute::Source kernel_source(Precision precision) {
  const bool rough = precision == Precision::rough;
  std::string text = rough ? "typedef float real;\n" : "typedef double real;\n";
  text.append(embedded::kRecords).append(embedded::kRays).append(embedded::kDensityKernels);
  return {text, {{"ROUGH", rough ? 1 : 0}}};
}

u64 gpu_engine_bytes(const Resident& resident) {
  const u64 in_both = resident.convolution->values.size() + resident.max_node_values;
  return resident.stars.size_bytes() + (in_both * (sizeof(double) + sizeof(float))) +
         task_bytes(resident) + (resident.max_components * sizeof(Component)) +
         tile_sum_bytes(resident) + score_bytes(resident) + total_bytes(resident);
}

std::unique_ptr<Engine> gpu_engine(std::unique_ptr<compute::Device> device,
                                   const Resident& resident) {
  return std::make_unique<GpuEngine>(std::move(device), resident);
}

}  // namespace surewarp::separation
