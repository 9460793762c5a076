#include "scan/scanner.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "core/errors.hpp"
#include "device/select.hpp"
#include "scan/check.hpp"
#include "scan/cpu.hpp"
#include "scan/gpu.hpp"

namespace surewarp::scan {
namespace {

/// Larger pieces cross the link to a card no faster.
constexpr u64 kGpuPieceBytes = 256 * kMiB;
/// The check keeps a copy of each piece that is scanned in place.
constexpr u64 kCheckedPieceBytes = 32 * kMiB;

/// Takes pieces in host memory to a card and back.
template <class In, class Op>
class GpuShuttle {
  using Value = typename Op::Value;
  static constexpr bool kInPlace = std::is_same_v<In, Value>;

 public:
  static u64 bytes_needed(u64 size) {
    return size * (sizeof(Value) + (kInPlace ? 0 : sizeof(In))) +
           GpuScan<In, Op>::state_bytes(size);
  }

  GpuShuttle(cuda::Gpu& gpu, u64 size)
      : gpu_(&gpu),
        input_(gpu.allocate<In>(kInPlace ? 0 : size)),
        output_(gpu.allocate<Value>(size)),
        scan_(gpu, size) {}

  Outcome<Op> run(Piece<In, Op> piece) const {
    In* input = input_.data();
    if constexpr (kInPlace) input = output_.data();
    gpu_->copy(input, std::exchange(piece.input, input), piece.count * sizeof(In));
    Value* destination = std::exchange(piece.output, output_.data());
    const Outcome<Op> outcome = scan_.run(piece);
    gpu_->copy(destination, piece.output, piece.count * sizeof(Value));
    return outcome;
  }

 private:
  cuda::Gpu* gpu_;
  Array<In> input_;
  Array<Value> output_;
  GpuScan<In, Op> scan_;
};

template <class T>
Number to_number(T value) {
  using Integer = std::conditional_t<std::is_signed_v<T>, i64, u64>;
  return std::conditional_t<std::is_floating_point_v<T>, double, Integer>{value};
}

template <class In, class Op>
class OperatorScanner final : public Scanner<In, typename Op::Value> {
  using Value = typename Op::Value;
  static constexpr u64 kGroup = kGroupSize<Value>;

 public:
  OperatorScanner(const Job& job, const Options& options, u64 count, u64 piece_bytes)
      : job_(job),
        options_(options),
        count_(count),
        // Data in host memory is scanned there in less time than it takes to reach a card.
        device_(select_device(job, KernelKind::cuda, /*gpu_is_faster=*/false)),
        piece_size_(count) {
    limit_piece(piece_bytes);
    if (options.verify) {
      limit_piece(kCheckedPieceBytes);
      checker_.emplace(options);
    }
    if (device_.route.api == Api::cuda) open_gpu();
  }

  [[nodiscard]] u64 next_size() const override { return std::min(piece_size_, count_ - done_); }

  void scan_next(const In* input, Value* output) override {
    job_.progress("scanning", done_, count_);
    const u64 size = next_size();
    if (checker_ && static_cast<const void*>(input) == output) {
      kept_input_.assign(input, input + size);
      input = kept_input_.data();
    }
    const Piece<In, Op> piece{.input = input,
                              .output = output,
                              .count = size,
                              .exclusive = options_.exclusive,
                              .find_overflow = !options_.wrap,
                              .carry = total_,
                              .starts_array = done_ == 0};
    const Outcome<Op> outcome =
        shuttle_ ? shuttle_->run(piece) : CpuScan(piece).run(job_.threads());
    if (outcome.first_overflow != kNoOverflow) note_overflow(done_ + outcome.first_overflow);
    if (checker_) checker_->check({input, size}, {output, size});
    total_ = outcome.total;
    done_ += size;
  }

  [[nodiscard]] Result result() const override {
    Result result{.count = count_, .total = std::nullopt, .device = device_.name};
    if (!total_fits_) return result;
    const Value total = count_ > 0 ? Op::output(total_) : Op::kOfNothing;
    if (checker_) checker_->check_total(total);
    result.total = to_number(total);
    return result;
  }

 private:
  void limit_piece(u64 bytes) {
    piece_size_ = std::min(piece_size_, round_up(divide_up(bytes, sizeof(Value)), kGroup));
  }

  void open_gpu() {
    limit_piece(kGpuPieceBytes);
    const u64 available =
        gpu_.emplace(device_.route.device, options_.run.device_memory).available_bytes();
    const auto needed = [&] { return GpuShuttle<In, Op>::bytes_needed(piece_size_); };
    while (needed() > available && piece_size_ > kGroup) {
      piece_size_ = round_up(piece_size_, kGroup) - kGroup;
    }
    if (needed() > available) {
      device_ = retreat_to_cpu(job_, device_, needed(), available);
    } else {
      shuttle_.emplace(*gpu_, piece_size_);
    }
  }

  void note_overflow(u64 element) {
    constexpr u64 kBits = 8 * sizeof(Value);
    const u64 index = element + (options_.exclusive ? 1 : 0);
    if (index < count_) {
      throw OverflowError(
          index,
          fmt::format("the sum overflows {} bits at index {}; {}pass --wrap to let it wrap around",
                      kBits, index, kBits < 64 ? "write 64-bit output, or " : ""));
    }
    total_fits_ = false;
    job_.notice(fmt::format("every output fits {} bits, but the total overflows", kBits));
  }

  const Job& job_;
  const Options& options_;
  u64 count_;
  DeviceChoice device_;
  u64 piece_size_;
  u64 done_ = 0;
  typename Op::Accumulator total_ = Op::kIdentity;
  bool total_fits_ = true;
  std::optional<cuda::Gpu> gpu_;
  std::optional<GpuShuttle<In, Op>> shuttle_;
  std::optional<Checker<In, Value>> checker_;
  std::vector<In> kept_input_;
};

}  // namespace

template <class In, class Out>
auto Scanner<In, Out>::create(const Job& job, const Options& options, u64 count, u64 piece_bytes)
    -> std::unique_ptr<Scanner> {
  const auto with = [&]<class Op>(Op /*op*/) {
    return std::make_unique<OperatorScanner<In, Op>>(job, options, count, piece_bytes);
  };
  if (options.op == Operator::sum) return with(Sum<Out>{});
  if constexpr (std::is_same_v<In, Out>) {
    if (options.op == Operator::min) return with(Min<Out>{});
    if (options.op == Operator::max) return with(Max<Out>{});
  }
  throw input_error("only a sum may have an output type other than its input's");
}

template class Scanner<i32, i32>;
template class Scanner<i32, i64>;
template class Scanner<i64, i64>;
template class Scanner<float, float>;
template class Scanner<double, double>;

}  // namespace surewarp::scan
