#pragma once

#include "scan/gpu/stretch.cuh"
#include "scan/plan/operators.hpp"

// For lines that lie side by side, and are so many or so short that a thread can have one to
// itself. It then needs neither shared memory nor a look-back.
namespace surewarp::scan {

/// A line that is scanned `kRows` elements at a time, in the order of order.hpp. It must end within
/// its first run unless it `kIsLong`.
template <class Element, class Op, u32 kRows, bool kIsLong>
class Column {
 public:
  /// One beyond the launch's lines does nothing.
  __device__ Column(const Launch& launch, const Op& op, u64 line)
      : launch_(launch), op_(op), line_(line), is_real_(line < launch.lines) {
    const Layout& layout = launch.piece.layout;
    i64 offsets[kOrder] = {};
    for_each_digit(launch, is_real_ ? line : 0, [&](u32 axis, i64 digit) {
      UNROLLED for (u32 role = 0; role < kOrder; ++role) {
        offsets[role] += digit * layout.across[axis].steps[role];
      }
    });
    UNROLLED for (u32 role = 0; role < kInitials; ++role) {
      if (has(role)) places_[role] = layout.arrays[role] + offsets[role];
    }
    Scalar seed = launch.plan.seed;
    Scalar first_output = launch.plan.first_output;
    if (const char* initials = layout.arrays[kInitials]; initials != nullptr) {
      const auto initial = *reinterpret_cast<const Output*>(initials + offsets[kInitials]);
      seed = first_output = reinterpret_bytes<Scalar>(widened(initial));
    }
    const detail::Seed<Op> start = seed_of(op, seed, first_output);
    own_ = start.total;
    last_ = start.first_output;
  }

  /// The lanes of a warp share out the rows that follow the next `kRows`.
  __device__ void prefetch() const {
    detail::prefetch_line_to_l2(&at<Element>(kInput, kRows + threadIdx.x % kRows));
  }

  __device__ void load(u32 rows) {
    UNROLLED for (u32 row = 0; row < kRows; ++row) values_[row] = row < rows ? read(row) : Value{};
  }

  /// Of the rows that were loaded, which start at that position.
  __device__ void scan(u64 position, u32 rows) {
    const bool has_prefixes = kIsLong && !kIsExact && position >= kRun;
    if (is_real_ && !scan_quickly(rows, has_prefixes)) scan_carefully(position, rows, has_prefixes);
    UNROLLED for (u32 role = 0; role < kInitials; ++role) {
      if (has(role)) places_[role] += kRows * launch_.piece.layout.along.steps[role];
    }
    if (kIsLong && !kIsExact && (position + rows) % kRun == 0) end_run((position + rows) / kRun);
  }

  __device__ void finish() const {
    if (line_ == launch_.last_line) *reinterpret_cast<Value*>(launch_.grid.control->total) = last_;
  }

 private:
  using Value = typename Op::Value;
  using Total = typename Op::Total;
  using Output = std::conditional_t<std::is_integral_v<Value>, Value, Element>;
  static constexpr u32 kRun = kRunSize<Value>;
  static constexpr bool kIsExact = Op::kOutputs == Outputs::exact;
  static constexpr bool kIsNested = Op::kOutputs == Outputs::nested;
  static_assert(kRun % kRows == 0);

  __device__ static constexpr bool has(u32 role) { return role != kFactors || kIsAffine<Value>; }

  template <class T>
  __device__ static auto widened(T element) {
    if constexpr (kIsAffine<Value>) {
      return number_of(element);
    } else if constexpr (kIsExact) {
      return static_cast<Value>(number_of(element));
    } else {
      return element;
    }
  }

  template <class T>
  [[nodiscard]] __device__ T& at(Role role, i64 row) const {
    return *reinterpret_cast<T*>(places_[role] + row * launch_.piece.layout.along.steps[role]);
  }

  [[nodiscard]] __device__ Value read(u32 row) const {
    if constexpr (kIsAffine<Value>) {
      return {widened(at<Element>(kInput, row)), widened(at<Element>(kFactors, row))};
    } else {
      return widened(at<detail::Pack<Element, 1>>(kInput, row).at[0]);
    }
  }

  __device__ void write(i64 row, const Value& value) const {
    if constexpr (kIsAffine<Value>) {
      at<Output>(kOutput, row) = Output(value.b);
    } else {
      at<detail::Pack<Output, 1>>(kOutput, row) = {{value}};
    }
  }

  /// At a risk or an overflow it returns false, and has written nothing.
  template <class Form, class View>
  __device__ bool scan_as(const Form& form, const View& view, typename Form::Total& own, u32 safe,
                          u32 rows, bool has_prefixes) {
    Value last = last_;
    u32 risk = 0;
    UNROLLED for (u32 row = 0; row < kRows; ++row) {
      if (row >= rows) break;
      const Value value = values_[row];
      if constexpr (kIsExact) risk |= op_.overflows(own, op_.lift(value));
      own = form.step(own, value);
      risk = higher_of(risk, form.risk(own, value));
      const Value output =
          form.lower(detail::either(has_prefixes || (kIsLong && kIsNested), view(own), own));
      values_[row] = detail::either(launch_.plan.exclusive, last, output);
      last = output;
    }
    if (risk >= safe && (!kIsExact || seeks_overflow_)) return false;
    UNROLLED for (u32 row = 0; row < kRows; ++row) {
      if (row < rows) write(row, values_[row]);
    }
    last_ = last;
    return true;
  }

  __device__ bool scan_quickly(u32 rows, bool has_prefixes) {
    const Total all = before_.all(op_);
    if constexpr (detail::kHasQuickForm<Op>) {
      using Quick = typename Op::Quick;
      const typename Quick::View view(before_, all);
      auto own = Quick::narrow(own_);
      if (!view.is_sound || !Quick::holds(own_) ||
          !scan_as(Quick(), view, own, Quick::kSafe, rows, has_prefixes))
        return false;
      own_ = Quick::widen(own);
    } else {
      Total own = own_;
      const auto view = [&](const Total& total) { return op_.combine(all, total); };
      if (!scan_as(detail::Careful<Op>{op_}, view, own, 1U << 31, rows, has_prefixes)) return false;
      own_ = own;
    }
    return true;
  }

  __device__ void scan_carefully(u64 position, u32 rows, bool has_prefixes) {
    SUREWARP_UNROLL(1)
    for (u32 row = 0; row < rows; ++row) {
      const Total lifted = op_.lift(read(row));
      if (op_.overflows(own_, lifted) >> 31 != 0 && seeks_overflow_) note_overflow(position + row);
      Total total = own_ = op_.combine(own_, lifted);
      if (has_prefixes)
        total = kIsNested ? before_.through(op_, own_) : op_.combine(before_.all(op_), own_);
      const Value output = op_.lower(total);
      write(row, detail::either(launch_.plan.exclusive, last_, output));
      last_ = output;
    }
  }

  __device__ void note_overflow(u64 position) {
    seeks_overflow_ = false;
    i64 order = 0;
    for_each_digit(launch_, line_, [&](u32 axis, i64 digit) {
      order += digit * launch_.piece.layout.across[axis].steps[kOrder];
    });
    const Fault fault =
        launch_.piece.fault_of_overflow(launch_.plan, launch_.lines, order, position);
    if (fault.key != Fault::kNone) detail::note_fault(launch_.grid.control, fault.key);
  }

  __device__ void end_run(u64 runs) {
    const auto pass_on = [&](Total& part, Total& whole) {
      whole = op_.combine(whole, part);
      part = op_.identity();
    };
    pass_on(own_, before_.runs);
    if (runs % detail::kStripRuns == 0) pass_on(before_.runs, before_.strips);
    if (runs % kUnitRuns == 0) pass_on(before_.strips, before_.units);
    if (runs % (u64{kUnitRuns} * detail::kGroupUnits) == 0) pass_on(before_.units, before_.groups);
    if (!kIsNested && runs > 1 && is_real_) {
      last_ = op_.lower(before_.all(op_));
      if (!launch_.plan.exclusive) write(-1, last_);
    }
  }

  const Launch& launch_;
  const Op& op_;
  u64 line_;
  bool is_real_;
  bool seeks_overflow_ = launch_.plan.finds_overflow;
  char* places_[kInitials] = {};
  Prefixes<Total> before_{op_.identity(), op_.identity(), op_.identity(), op_.identity()};
  Total own_;
  Value last_;
  Value values_[kRows];
};

template <class Element, class Op>
__global__ void __launch_bounds__(Columns::kMostThreads)
    long_columns_kernel(const GRID_CONSTANT Launch launch, Op op) {
  constexpr u32 kRows = Columns::kRows;
  Column<Element, Op, kRows, true> column(launch, op, u64{blockIdx.x} * blockDim.x + threadIdx.x);
  const u64 length = launch.piece.layout.along.size;
  u64 position = 0;
  for (; position + kRows <= length; position += kRows) {
    if (launch.columns.prefetches && position + u64{2} * kRows <= length) column.prefetch();
    column.load(kRows);
    __syncthreads();  // warps that drift apart cost up to a quarter of the rate
    column.scan(position, kRows);
  }
  if (const auto rows = static_cast<u32>(length - position); rows > 0) {
    column.load(rows);
    column.scan(position, rows);
  }
  column.finish();
}

/// A thread takes two lines, since one would keep too few loads in flight.
template <class Element, class Op>
__global__ void __launch_bounds__(Columns::kMostThreads)
    short_columns_kernel(const GRID_CONSTANT Launch launch, Op op) {
  constexpr u32 kRows = 4;
  const u64 line = u64{blockIdx.x} * blockDim.x * 2 + threadIdx.x;
  Column<Element, Op, kRows, false> one(launch, op, line);
  Column<Element, Op, kRows, false> other(launch, op, line + blockDim.x);
  const auto length = static_cast<u32>(launch.piece.layout.along.size);
  SUREWARP_UNROLL(1)
  for (u32 position = 0; position < length; position += kRows) {
    const u32 rows = detail::part_before(length, position, kRows);
    one.load(rows);
    other.load(rows);
    one.scan(position, rows);
    other.scan(position, rows);
  }
  one.finish();
  other.finish();
}

}  // namespace surewarp::scan
