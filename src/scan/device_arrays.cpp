#include "core/errors.hpp"
#include "device/cuda/runtime.hpp"
#include "scan/gpu/scan.hpp"
#include "scan/gpu/workspace.hpp"
#include "scan/plan/arguments.hpp"
#include "scan/plan/scanner.hpp"
#include "scan/tensors/lines.hpp"

namespace surewarp::scan {
namespace {

template <class... Extents>
std::optional<cuda::Context> context_for(const Extents&... arrays) {
  return cuda::context_for({caller_array(arrays)...}, not_on_card);
}

/// Its first element stands for the whole.
template <class Void>
detail::Extent start_of(const BasicTensor<Void>& tensor, const char* name) {
  const bool is_empty = std::ranges::count(tensor.shape, 0) > 0;
  return extent_of(View(tensor.data, is_empty ? 0 : 1, tensor.type), name);
}

detail::Extent one_value(const void* value, Type type, const char* name) {
  return extent_of(View(value, value != nullptr ? 1 : 0, type), name);
}

Plan plan_for_a_card(Type input, Type output, const Options& options) {
  if (options.verify) throw input_error("only host arrays and files can be verified");
  return make_plan(input, output, options);
}

/// The launches of one call on the current card, and the state that they leave.
class Launches {
 public:
  Launches(const Plan& plan, const Piece& piece, bool includes_initial, Stream stream,
           u64* first_overflow = nullptr)
      : launch_(piece.layout.count() > 0 ? std::optional<Launch>({plan, piece}) : std::nullopt),
        workspace_(stream, launch_ ? launch_->grid.state_bytes() : sizeof(detail::Control)) {
    if (launch_) {
      launch_->first_overflow = reinterpret_cast<unsigned long long*>(first_overflow);
      start_launch(*launch_, state(), stream);
    }
    if (includes_initial && piece.layout.lines() > 0)
      start_writing_initials(plan, piece.layout, stream);
  }

  [[nodiscard]] void* state() const { return workspace_.state(); }

 private:
  std::optional<Launch> launch_;
  Workspace workspace_;
};

template <class Void>
BasicTensor<Void> as_tensor(const BasicView<Void>& view) {
  return {view.data, view.type, {view.count}};
}

}  // namespace

Result scan_device_tensor(const Tensor& input, const MutableTensor& output, std::optional<int> axis,
                          Stream stream, const Options& options, const Segments& segments) {
  const Plan plan = plan_for_a_card(input.type, output.type, options);
  const Lines lines = Lines::of(input, output, axis, options, segments);
  const u64 count = lines.input.count();
  const auto context =
      context_for(start_of(output, "output"), start_of(input, "input"), extent_of(segments));
  if (!context) return result_of(plan, 0, {}, "cpu");
  const cuda::CardInUse in_use(*context);
  if (!cuda::runtime::stream_identity(stream)) {
    throw input_error("a graph cannot capture a scan that waits; call start_device_scan");
  }

  const Launches launches(plan, lines.piece, options.include_initial, stream);
  if (segments.kind == Segments::Kind::offsets)
    start_offsets_check(lines.piece, launches.state(), stream);
  const Outcome outcome = wait_for_outcome(launches.state(), stream);
  if (outcome.offsets_are_bad)
    throw input_error("offsets must go from 0 to {} and never fall", count);
  if (const u64 step = outcome.fault.step(); step < count) {
    const OverflowError error =
        error_for(plan, outcome.fault, Locator{input.shape, axis, options.reverse}(step));
    throw OverflowError(
        error.index(),
        fmt::format("{}{}", error.what(), lines.in_place ? "; the input is now overwritten" : ""));
  }
  return result_of(plan, count, outcome, to_string({Api::cuda, 0, context->card()}));
}

void start_device_tensor_scan(const Tensor& input, const MutableTensor& output,
                              std::optional<int> axis, Stream stream, const Options& options,
                              const Segments& segments, const DeviceScalars& scalars) {
  const Plan plan = plan_for_a_card(input.type, output.type, options);
  Lines lines = Lines::of(input, output, axis, options, segments);
  if (plan.may_fail() && scalars.first_overflow == nullptr) {
    throw input_error(
        "a scan that does not wait cannot throw at an overflow; give it first_overflow, or set "
        "wrap");
  }
  const detail::Extent initial = one_value(scalars.initial, output.type, "initial value");
  detail::require_apart(initial, lines.output.extent("output"));
  const auto context =
      context_for(start_of(output, "output"), start_of(input, "input"), extent_of(segments),
                  initial, one_value(scalars.total, output.type, "total"),
                  one_value(scalars.first_overflow, Type::uint64, "overflow's index"));
  if (!context) return;
  const cuda::CardInUse in_use(*context);
  lines.piece.layout.arrays[kInitials] = static_cast<char*>(const_cast<void*>(scalars.initial));
  // The commonest case saves a launch.
  const bool reports_itself = scalars.total == nullptr && !plan.narrows &&
                              !lines.piece.is_segmented() && lines.piece.layout.lines() == 1 &&
                              lines.input.count() > 0;
  const Launches launches(plan, lines.piece, options.include_initial, stream,
                          reports_itself ? scalars.first_overflow : nullptr);
  if (!reports_itself && (scalars.total != nullptr || scalars.first_overflow != nullptr)) {
    start_report(plan, lines.input.count(), scalars, launches.state(), stream);
  }
}

Result scan_device_array(View input, MutableView output, Stream stream, const Options& options,
                         const Segments& segments) {
  return scan_device_tensor(as_tensor(input), as_tensor(output), std::nullopt, stream, options,
                            segments);
}

void start_device_scan(View input, MutableView output, Stream stream, const Options& options,
                       const Segments& segments, const DeviceScalars& scalars) {
  start_device_tensor_scan(as_tensor(input), as_tensor(output), std::nullopt, stream, options,
                           segments, scalars);
}

void start_device_recurrence(const Recurrence& recurrence, Stream stream) {
  const Plan plan = make_recurrence_plan(recurrence.h.type);
  const Piece piece = Lines::of(recurrence);
  if (piece.layout.count() == 0) return;
  const auto context =
      context_for(start_of(recurrence.h, "output"), start_of(recurrence.a, "factors"),
                  start_of(recurrence.b, "terms"),
                  one_value(piece.layout.arrays[kInitials], plan.output_type, "initial state"));
  const cuda::CardInUse in_use(context.value());
  const Launches launches(plan, piece, false, stream);
}

}  // namespace surewarp::scan
