#include <algorithm>

#include "core/parallel.hpp"
#include "separation/engines/engine.hpp"
#include "separation/engines/simd.hpp"
#include "separation/quadrature/compensated_sum.hpp"

namespace surewarp::separation {
namespace {

constexpr u64 kStarsInPart = 256;
constexpr u64 kStarsBetweenReports = 2048 * kStarsInPart;
/// Of a part's products. This bounds their memory.
constexpr u64 kMaxScoredParts = 256;
/// Starting a thread takes as long as some hundred rough stars.
constexpr u64 kRoughStarsForThread = 4096;

class CpuEngine final : public Engine {
 public:
  CpuEngine(const Job& job, const Resident& resident) : job_(&job), resident_(resident) {}

  [[nodiscard]] u64 max_blocks() const override { return u64{512} * job_->threads(); }

  std::vector<Sums> sum_blocks(std::span<const double> nodes, std::span<const Task> tasks,
                               std::span<const Block> blocks, Precision /*precision*/) override {
    std::vector<Sums> sums(blocks.size());
    parallel_tasks(job_->threads(), blocks.size(), [&](u64 i) {
      sums[i] = sum_block(tasks[blocks[i].task], blocks[i], nodes.data());
    });
    return sums;
  }

  std::vector<StarSums> sum_stars(std::span<const Component> components, u64 in_set,
                                  Precision precision, std::span<double> products) override {
    const u64 stars = resident_.stars.size();
    const u64 sets = components.size() / in_set;
    const bool rough = precision == Precision::rough;
    const u64 in_part =
        products.empty() ? kStarsInPart : round_up(divide_up(stars, kMaxScoredParts), kStarsInPart);
    const u64 parts = divide_up(stars, in_part);
    const u64 worth = rough ? divide_up(stars * sets, kRoughStarsForThread) : job_->threads();
    const auto threads = static_cast<unsigned>(std::min<u64>(job_->threads(), worth));
    std::vector<StarSums> partial(parts * components.size());
    std::vector<double> partial_products(parts * products.size());
    parallel_tasks(threads, parts * sets, [&](u64 task) {
      const u64 begin = task / sets * in_part;
      const u64 end = std::min(begin + in_part, stars);
      if (end % kStarsBetweenReports < end - begin && end >= kStarsBetweenReports) {
        job_->progress("summing the stars", end, stars);
      }
      job_->poll();
      const auto some = resident_.stars.subspan(begin, end - begin);
      const auto set = components.subspan(task % sets * in_set, in_set);
      if (rough) {
        sum_rough_stars(
            some, *resident_.convolution, set, &partial[task * in_set],
            std::span(partial_products).subspan(task * products.size(), products.size()));
      } else {
        sum_some_stars(some, *resident_.convolution, set, &partial[task * in_set]);
      }
    });
    for (u64 first = 0; first < partial_products.size(); first += products.size()) {
      for (u64 i = 0; i < products.size(); ++i) products[i] += partial_products[first + i];
    }
    std::vector<StarSums> totals(components.size());
    for (u64 k = 0; k < totals.size(); ++k) {
      for (u32 slot = 0; slot < kStarSlots; ++slot) {
        CompensatedSum sum;
        for (u64 i = k; i < partial.size(); i += totals.size()) sum.add(partial[i].slot[slot]);
        totals[k].slot[slot] = sum.value();
      }
    }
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
