#include "core/parallel.hpp"
#include "separation/engines/engine.hpp"
#include "separation/engines/simd.hpp"

namespace surewarp::separation {
namespace {

constexpr u64 kStarsInPart = 128;
constexpr u64 kStarsBetweenReports = 4096 * kStarsInPart;

class CpuEngine final : public Engine {
 public:
  CpuEngine(const Job& job, const Resident& resident) : job_(&job), resident_(resident) {}

  [[nodiscard]] u64 max_blocks() const override { return u64{512} * job_->threads(); }

  std::vector<Sums> sum_blocks(std::span<const double> nodes, std::span<const Task> tasks,
                               std::span<const Block> blocks) override {
    std::vector<Sums> sums(blocks.size());
    parallel_tasks(job_->threads(), blocks.size(), [&](u64 i) {
      sums[i] = sum_block(tasks[blocks[i].task], blocks[i], nodes.data());
    });
    return sums;
  }

  std::vector<StarSums> sum_stars(std::span<const Component> components,
                                  double all_weights) override {
    const u64 count = components.size();
    const u64 stars = resident_.stars.size();
    std::vector<StarSums> totals(divide_up(stars, kStarsInPart) * count);
    parallel_ranges(job_->threads(), stars, kStarsInPart, [&](u64 begin, u64 end) {
      if (end % kStarsBetweenReports == 0) job_->progress("summing the stars", end, stars);
      std::vector<Sums> sums(count);
      StarSums* part = &totals[begin / kStarsInPart * count];
      for (const PreparedStar& star : resident_.stars.subspan(begin, end - begin)) {
        const double all_shares =
            convolve_star(star, resident_.convolution_table, components, sums);
        for (u64 k = 0; k < count; ++k) {
          add_star(part + k, &components[k], sums[k], all_shares, all_weights);
        }
      }
    });
    return totals;
  }

 private:
  const Job* job_;
  Resident resident_;
};

}  // namespace

std::unique_ptr<Engine> cpu_engine(const Job& job, const Resident& resident) {
  return std::make_unique<CpuEngine>(job, resident);
}

}  // namespace surewarp::separation
