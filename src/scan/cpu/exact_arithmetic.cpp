#include <algorithm>
#include <memory>

#include "core/vectors.hpp"
#include "scan/cpu/exact_lanes.hpp"
#include "scan/cpu/host_run.hpp"

namespace surewarp::scan {
namespace {

using detail::Seed;

/// Any order gives the same bits, so all values are one run, and a line has one prefix.
template <class Op>
class ExactArithmetic final : public Arithmetic {
  using Total = typename Op::Total;
  using Run = HostRun<typename Op::Value>;

 public:
  ExactArithmetic(Op op, const Plan& plan)
      : op_(op), exclusive_(plan.exclusive), finds_overflow_(plan.finds_overflow) {}

  void start(LineState& line, const Carry* carry) const override {
    line.is_at_start = carry == nullptr;
    line.prefixes.back() = carry != nullptr ? *carry : reinterpret_bytes<Carry>(op_.identity());
  }

  u64 scan(LineState& line, const Values& values, char* results) const override {
    if (scan_in_lanes(line, values, results)) return values.count;
    const Run run(values, results, 0, values.count, std::exchange(line.is_at_start, false));
    const Total none = op_.identity();
    const auto scan = [&](Op op, auto exclusive) {
      return scan_run(op, run, seed_of(op, line.seed, line.first_output), false, exclusive,
                      {none, none, none, prefix_of(line)}, false);
    };
    const auto pass = exclusive_ ? scan(op_, std::true_type()) : scan(op_, std::false_type());
    line.prefixes.back() = reinterpret_bytes<Carry>(pass.total);
    line.last = reinterpret_bytes<Scalar>(pass.last);
    return std::min<u64>(pass.overflow, values.count);
  }

  [[nodiscard]] bool takes_rows(u64 length) const override {
    return kHasExactLanes<Op> && length * sizeof(typename Op::Value) >= kExactLaneBytes;
  }

  [[nodiscard]] u64 longest_side_by_side() const override {
    return kMostValues / sizeof(typename Op::Value);
  }

  [[nodiscard]] bool scan(const WholeLines& block, Scalar seed) const override {
    if (block.row == RowHolds::line) {
      Total total = seed_of(op_, seed, {}).total;
      return scan_rows(block.terms, block.results, block.lines, block.length, total);
    }
    const u32 overflows = in_widest_vectors([&] {
      const Op op = op_;
      return scan_side_by_side(op, detail::Careful<Op>{op}, seed_of(op, seed, {}).total, block);
    });
    return overflows == 0 || !finds_overflow_;
  }

  void reduce(LineState& line, const Values& values, UnitTotal& unit) const override {
    u64 first = 0;
    bool restarts = std::exchange(line.is_at_start, false);
    if (Run(values, nullptr, 0, values.count, false).has_head()) {
      for (first = values.count - 1; values.heads[first] == 0;) --first;
      restarts = unit.has_head = true;
    }
    const Run run({values.terms, values.factors, nullptr}, nullptr, first, values.count - first,
                  restarts);
    const Total total = in_widest_vectors([op = op_, run, seed = seed_of(op_, line.seed, {})] {
      bool unused = false;
      return reduce_run(op, run, seed, unused);
    });
    skip(line, {reinterpret_bytes<Carry>(total), restarts});
    unit.total = line.prefixes.back();
  }

  void skip(LineState& line, const UnitTotal& unit) const override {
    line.is_at_start = false;
    line.prefixes.back() = reinterpret_bytes<Carry>(op_.combine(
        unit.has_head ? op_.identity() : prefix_of(line), reinterpret_bytes<Total>(unit.total)));
  }

 private:
  static Total prefix_of(const LineState& line) {
    return reinterpret_bytes<Total>(line.prefixes.back());
  }

  /// False if an overflow is to be found.
  bool scan_rows(const Rows& terms, const Rows& results, u64 rows, u64 count, Total& total) const {
    if constexpr (kHasExactLanes<Op>) {
      const auto scan = [&] {
        return ExactLanes<Op>(op_).scan(terms, results, rows, count, total);
      };
      return in_widest_vectors(scan) || !finds_overflow_;
    }
    return false;
  }

  /// False, with the line as it was, if there is a head, or an overflow to be found.
  bool scan_in_lanes(LineState& line, const Values& values, char* results) const {
    if (!takes_rows(values.count) || Run(values, nullptr, 0, values.count, false).has_head())
      return false;
    const Seed<Op> seed = seed_of(op_, line.seed, line.first_output);
    Total total = line.is_at_start ? seed.total : prefix_of(line);
    auto* outputs = reinterpret_cast<typename Op::Value*>(results);
    if (exclusive_) *outputs++ = line.is_at_start ? seed.first_output : op_.lower(total);
    if (!scan_rows({const_cast<char*>(values.terms)}, {reinterpret_cast<char*>(outputs)}, 1,
                   values.count, total))
      return false;
    line.is_at_start = false;
    line.prefixes.back() = reinterpret_bytes<Carry>(total);
    line.last = reinterpret_bytes<Scalar>(op_.lower(total));
    return true;
  }

  Op op_;
  bool exclusive_;
  bool finds_overflow_;
};

}  // namespace

std::unique_ptr<Arithmetic> Arithmetic::create_exact(const Plan& plan) {
  return with_run_size(plan, [&](auto run) {
    return with_operator<run.value>(
        plan, [&]<class Op>([[maybe_unused]] Op op) -> std::unique_ptr<Arithmetic> {
          if constexpr (Op::kOutputs == Outputs::exact)
            return std::make_unique<ExactArithmetic<Op>>(op, plan);
          return nullptr;
        });
  });
}

}  // namespace surewarp::scan
