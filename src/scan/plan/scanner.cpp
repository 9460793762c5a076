#include "scan/plan/scanner.hpp"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "core/errors.hpp"
#include "device/select.hpp"
#include "scan/cpu/scan.hpp"
#include "scan/gpu/scan.hpp"
#include "scan/plan/casts.hpp"
#include "surewarp/scan/extent.hpp"

namespace surewarp::scan {
namespace {

/// Larger pieces cross the link to a card no faster.
constexpr u64 kGpuPieceBytes = 256 * kMiB;
/// The check keeps a copy of each piece that is scanned in place.
constexpr u64 kCheckedPieceBytes = 32 * kMiB;

}  // namespace

/// Takes pieces in host memory to a card and back. Segments of every kind travel as flags.
class GpuShuttle {
 public:
  static u64 bytes_needed(const Plan& plan, u64 size, bool segmented) {
    return size * (size_of(plan.output_type) + own_input_bytes(plan) + (segmented ? 1 : 0)) +
           state_bytes(plan, size);
  }

  GpuShuttle(cuda::Gpu gpu, const Plan& plan, u64 size, bool segmented)
      : gpu_(std::move(gpu)),
        plan_(plan),
        input_(gpu_.allocate<char>(size * own_input_bytes(plan))),
        output_(gpu_.allocate<char>(size * size_of(plan.output_type))),
        flags_(gpu_.allocate<u8>(segmented ? size : 0)),
        state_(gpu_.allocate<u8>(state_bytes(plan, size))),
        host_flags_(flags_.size()) {
    gpu_.zero(state_.data(), state_.size());
  }

  Outcome run(const Piece& on_host) {
    const cuda::CardInUse in_use(gpu_.context());
    const u64 count = on_host.layout.count();
    Piece piece = on_host;
    auto& arrays = piece.layout.arrays;
    arrays = {input_.size() > 0 ? input_.data() : output_.data(), nullptr, output_.data()};
    gpu_.copy(arrays[kInput], on_host.layout.arrays[kInput], count * size_of(plan_.input_type));
    if (piece.is_segmented()) {
      write_flags(on_host.segments, std::exchange(piece.origin, 0), count, host_flags_.data());
      gpu_.copy(flags_.data(), host_flags_.data(), count);
      piece.segments = Segments::by_flags({flags_.data(), count});
    }
    const Launch launch(plan_, piece);
    if (launch.grid.state_bytes() > state_.size())
      throw internal_error("the scan's state is too small");
    start_launch(launch, state_.data(), nullptr);
    const Outcome outcome = wait_for_outcome(state_.data(), nullptr);
    gpu_.copy(on_host.layout.arrays[kOutput], output_.data(), count * size_of(plan_.output_type));
    return outcome;
  }

 private:
  /// Rows need no more than one line of all their elements.
  static u64 state_bytes(const Plan& plan, u64 size) {
    return Launch(plan, {Layout::of_rows(plan, nullptr, nullptr, 1, size)}).grid.state_bytes();
  }

  /// None if the piece can be scanned in place.
  static u64 own_input_bytes(const Plan& plan) {
    return size_of(plan.input_type) == size_of(plan.output_type) ? 0 : size_of(plan.input_type);
  }

  cuda::Gpu gpu_;
  Plan plan_;
  Array<char> input_;
  Array<char> output_;
  Array<u8> flags_;
  Array<u8> state_;
  std::vector<u8> host_flags_;
};

Scanner::Scanner(const Job& job, const Plan& plan, bool verify, Workload workload)
    : job_(job),
      plan_(plan),
      work_(std::move(workload)),
      // Data in host memory is scanned there in less time than it takes to reach a card.
      device_(select_device(job, KernelKind::cuda, /*gpu_is_faster=*/false)),
      piece_size_(std::max<u64>(work_.count.value_or(UINT64_MAX), 1)) {
  limit_piece(work_.piece_bytes);
  if (verify) {
    limit_piece(kCheckedPieceBytes);
    checker_ = Checker::create(plan_);
  }
  if (device_.route.api == Api::cuda) open_shuttle();
}

Scanner::~Scanner() = default;

void Scanner::limit_piece(u64 bytes) {
  const u64 size = divide_up(bytes, size_of(plan_.value_type));
  piece_size_ = std::min(piece_size_, round_up(size, plan_.group_size()));
}

void Scanner::open_shuttle() {
  limit_piece(kGpuPieceBytes);
  const u64 group = plan_.group_size();
  const auto needed = [&](u64 size) {
    return GpuShuttle::bytes_needed(plan_, size, work_.segmented);
  };
  auto gpu = open_gpu(job_, device_, needed(std::min(piece_size_, group)));
  if (!gpu) return;
  while (needed(piece_size_) > gpu->available_bytes()) {
    piece_size_ = round_up(piece_size_, group) - group;
  }
  if (work_.segmented) require_host_memory(piece_size_, "sending the segments to the card");
  shuttle_ = std::make_unique<GpuShuttle>(*std::move(gpu), plan_, piece_size_, work_.segmented);
}

char* Scanner::room_in(Array<char>& buffer, u64 element_bytes) const {
  if (buffer.size() == 0) {
    require_host_memory(piece_size_ * element_bytes, "a piece of the scan");
    buffer = host_array<char>(piece_size_ * element_bytes);
  }
  return buffer.data();
}

u64 Scanner::next_size() const {
  const u64 row = work_.row_length;
  if (row == 0) return piece_size_;
  return row <= piece_size_ ? piece_size_ / row * row : std::min(piece_size_, row - done_ % row);
}

Outcome Scanner::run_on_cpu(const Piece& piece, const char* stage) const {
  constexpr u64 kBetweenReports = 64 * kMiB;
  std::atomic<u64> done{done_};
  return scan_on_cpu(plan_, piece, job_.threads(), [&](u64 count) {
    const u64 before = done.fetch_add(count);
    if (before / kBetweenReports == (before + count) / kBetweenReports) return;
    job_.progress(stage, before + count, work_.count.value_or(0));
  });
}

/// One beyond the piece is its total, which no output has shown so far.
void Scanner::throw_any_fault(const Piece& piece, Fault fault) const {
  if (fault.step() < piece.layout.count()) {
    throw error_for(plan_, fault, work_.locator(done_ + fault.step()));
  }
}

void Scanner::accept(const Piece& piece, const Outcome& outcome) {
  throw_any_fault(piece, outcome.fault);
  if (checker_) checker_->check(piece);
  last_ = outcome;
  done_ += piece.layout.count();
}

void Scanner::scan_next(const void* input, void* output, u64 size, const Segments& segments,
                        u64 origin) {
  if (unreported_ >= 64 * kKiB) {
    unreported_ = 0;
    job_.progress("scanning", done_, work_.count.value_or(0));
  }
  unreported_ += size;
  if (checker_ && input == output) {
    const u64 bytes = size_of(plan_.input_type);
    input = std::memcpy(room_in(kept_input_, bytes), input, size * bytes);
  }
  const u64 row = work_.row_length;
  const bool are_rows = row > 0 && row <= piece_size_;
  if (are_rows) detail::require_whole_rows(done_ + size, row);
  const Piece piece{.layout = Layout::of_rows(plan_, input, output, are_rows ? size / row : 1,
                                              are_rows ? row : size),
                    .segments = segments,
                    .origin = origin,
                    .starts_line = (row > 0 ? done_ % row : done_) == 0,
                    .carry = last_.carry};
  // The earlier piece's total is this one's first output, unless a segment starts here.
  if (last_.fault.key != Fault::kNone && !piece.starts_line && !piece.has_head_at(0)) {
    throw_any_fault(piece, Fault::of_output(0));
  }
  accept(piece, shuttle_ ? shuttle_->run(piece) : scan_on_cpu(plan_, piece, job_.threads()));
}

void Scanner::scan_lines(const Piece& lines) {
  job_.progress("scanning", done_, work_.count.value_or(0));
  accept(lines, run_on_cpu(lines, "scanning"));
}

void Scanner::require_fit(Piece lines) const {
  lines.layout.arrays[kOutput] = nullptr;
  throw_any_fault(lines, run_on_cpu(lines, "checking the range").fault);
}

Result Scanner::result() const {
  Result result = result_of(plan_, done_, last_, device_.name);
  if (!result.total) {
    job_.notice(
        fmt::format("every output fits {}, but the total overflows", name_of(plan_.output_type)));
  } else if (checker_ && done_ > 0) {
    checker_->check_total(result);
  }
  return result;
}

Result result_of(const Plan& plan, u64 count, const Outcome& last, std::string device) {
  Result result{.count = count, .total = std::nullopt, .device = std::move(device)};
  bool fits = true;
  const Scalar total = value_as_output(plan, count > 0 ? last.total : plan.first_output, fits);
  if (fits && last.fault.key == Fault::kNone) set_total(result, total, plan.output_type);
  return result;
}

}  // namespace surewarp::scan
