#include "core/errors.hpp"
#include "device/cuda/runtime.hpp"
#include "scan/gpu/scan.hpp"
#include "scan/plan/arguments.hpp"

namespace surewarp::scan {
namespace {

template <class... Extents>
std::optional<cuda::Context> context_for(const Extents&... arrays) {
  return cuda::context_for({caller_array(arrays)...}, not_on_card);
}

Plan checked_plan(const View& input, const MutableView& output, const Options& options,
                  const Segments& segments) {
  const Plan plan = make_plan(input.type, output.type, options);
  check_arrays(input, output, segments);
  if (options.verify) throw input_error("only host arrays and files can be verified");
  return plan;
}

detail::Extent one_value(const void* value, Type type, const char* name) {
  return extent_of(View(value, value != nullptr ? 1 : 0, type), name);
}

}  // namespace

Result scan_device_array(View input, MutableView output, Stream stream, const Options& options,
                         const Segments& segments) {
  const Plan plan = checked_plan(input, output, options, segments);
  const auto context =
      context_for(extent_of(output, "output"), extent_of(input, "input"), extent_of(segments));
  Result result{input.count, to_number(plan.first_output, output.type),
                context ? to_string({Api::cuda, 0, context->card()}) : "cpu"};
  if (!context) return result;
  const cuda::CardInUse in_use(*context);
  if (!cuda::runtime::stream_identity(stream)) {
    throw input_error("a graph cannot capture a scan that waits; call start_device_scan");
  }

  const Piece piece{input.data, output.data, input.count, segments};
  const detail::Workspace workspace(stream, state_bytes(plan, piece.count));
  start_piece(plan, piece, nullptr, workspace.state(), stream);
  if (segments.kind == Segments::Kind::offsets) {
    start_offsets_check(piece, workspace.state(), stream);
  }
  const Outcome outcome = wait_for_outcome(workspace.state(), stream);
  if (outcome.offsets_are_bad) {
    throw input_error("offsets must go from 0 to {} and never fall", piece.count);
  }
  result.total = to_number(total_as_output(plan, outcome.total), output.type);
  if (outcome.first_overflow != kNoOverflow) {
    const u64 index = outcome.first_overflow + (plan.exclusive ? 1 : 0);
    if (index < piece.count) throw overflow_error(plan, index);
    result.total.reset();
  }
  return result;
}

void start_device_scan(View input, MutableView output, Stream stream, const Options& options,
                       const Segments& segments, const DeviceScalars& scalars) {
  const Plan plan = checked_plan(input, output, options, segments);
  if (plan.find_overflow && scalars.first_overflow == nullptr) {
    throw input_error(
        "a scan that does not wait cannot throw at an overflow; give it first_overflow, or set "
        "wrap");
  }
  const detail::Extent outputs = extent_of(output, "output");
  const detail::Extent initial = one_value(scalars.initial, output.type, "initial value");
  detail::require_apart(initial, outputs);
  const auto context =
      context_for(outputs, extent_of(input, "input"), extent_of(segments), initial,
                  one_value(scalars.total, output.type, "total"),
                  one_value(scalars.first_overflow, Type::uint64, "overflow's index"));
  if (!context) return;
  const cuda::CardInUse in_use(*context);
  const detail::Workspace workspace(stream, state_bytes(plan, input.count));
  start_piece(plan, {input.data, output.data, input.count, segments}, scalars.initial,
              workspace.state(), stream);
  if (scalars.total != nullptr || scalars.first_overflow != nullptr) {
    start_report(plan, scalars, workspace.state(), stream);
  }
}

}  // namespace surewarp::scan
