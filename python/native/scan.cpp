#include "surewarp/scan.hpp"

#include <nanobind/stl/variant.h>

#include "call.hpp"
#include "core/errors.hpp"
#include "core/os/memory.hpp"

namespace surewarp::python {
namespace {

using Elements = nb::ndarray<nb::ro>;

template <class Tensor, class Array>
Tensor tensor_of(const Array& array) {
  return {array.data(),
          scan::parse_type(name_of(array.dtype())),
          {array.shape_ptr(), array.shape_ptr() + array.ndim()},
          {array.stride_ptr(), array.stride_ptr() + array.ndim()}};
}

scan::View view_of(const Elements& marks) {
  std::int64_t step = 1;
  for (std::size_t axis = marks.ndim(); marks.size() > 0 && axis-- > 0;) {
    if (marks.shape(axis) > 1 && marks.stride(axis) != step) {
      throw input_error("on a card flags, keys and offsets must be contiguous");
    }
    step *= static_cast<std::int64_t>(marks.shape(axis));
  }
  return {marks.data(), marks.size(), scan::parse_type(name_of(marks.dtype()))};
}

nb::object default_type(Call& call) {
  const scan::Type input = scan::parse_type(call.get<std::string>("dtype"));
  const scan::Operator op = scan::parse_operator(call.get<std::string>("op"));
  return nb::cast(std::string(scan::name_of(scan::default_output_type(input, op))));
}

scan::Segments segments_of(const Call& call, const std::optional<Elements>& marks) {
  using scan::Segments;
  if (!marks) return {};
  const scan::View view = view_of(*marks);
  const auto kind = call.get<std::string>("mark_kind");
  if (kind == "flags") return Segments::by_flags(view);
  return kind == "keys" ? Segments::by_keys(view) : Segments::by_offsets(view);
}

scan::Options options_of(Call& call) {
  const auto is_set = [&](const char* name) { return call.optional<bool>(name).value_or(false); };
  return {.op = scan::parse_operator(call.get<std::string>("op")),
          .exclusive = is_set("exclusive"),
          .initial = call.optional<scan::Number>("initial"),
          .wrap = is_set("wrap"),
          .verify = is_set("verify"),
          .run = call.run_options(),
          .reverse = is_set("reverse"),
          .include_initial = is_set("include_initial"),
          .initial_imaginary = call.optional<double>("initial_imaginary").value_or(0)};
}

scan::Stream stream_of(const Call& call) {
  return stream_at<scan::Stream>(call.get<std::uintptr_t>("stream"));
}

nb::object run_scan(Call& call) {
  const scan::Options options = options_of(call);
  const auto axis = call.optional<int>("axis");
  const auto values = call.get<Elements>("values");
  const auto out = call.get<nb::ndarray<>>("out");
  const auto marks = call.optional<Elements>("marks");
  const auto input = tensor_of<scan::Tensor>(values);
  const auto output = tensor_of<scan::MutableTensor>(out);
  const scan::Segments segments = segments_of(call, marks);
  if (!call.has("stream")) {
    if (options.run.memory > 0 && call.get<bool>("makes_out")) {
      const MemoryCap cap(options.run.memory);
      require_host_memory(out.nbytes(), "the result");
    }
    call.run([&] { return scan::scan_tensor(input, output, axis, options, segments); },
             values.size());
  } else {
    auto* stream = stream_of(call);
    call.run(
        [&] { return scan::scan_device_tensor(input, output, axis, stream, options, segments); },
        0);
  }
  return nb::none();
}

/// Arguments by name would take as long as the scan of a small tensor. Without a place for the
/// `first_overflow`, results wrap.
void start_scan(nb::handle call, const Elements& values, const nb::ndarray<>& out,
                const std::string& op, int axis, bool reverse, std::uintptr_t stream,
                const std::optional<nb::ndarray<>>& first_overflow) {
  try {
    scan::start_device_tensor_scan(
        tensor_of<scan::Tensor>(values), tensor_of<scan::MutableTensor>(out), axis,
        stream_at<scan::Stream>(stream),
        {.op = scan::parse_operator(op), .wrap = !first_overflow, .reverse = reverse}, {},
        {.first_overflow = first_overflow ? static_cast<u64*>(first_overflow->data()) : nullptr});
  } catch (...) {
    raise_in_python(call);
  }
}

/// On a card it does not wait.
nb::object run_recurrence(Call& call) {
  const auto a = call.get<Elements>("a");
  const auto b = call.get<Elements>("b");
  const auto out = call.get<nb::ndarray<>>("out");
  const auto initial = call.optional<Elements>("initial");
  const scan::Recurrence recurrence{
      tensor_of<scan::Tensor>(a),
      tensor_of<scan::Tensor>(b),
      tensor_of<scan::MutableTensor>(out),
      call.get<int>("axis"),
      initial ? std::optional(tensor_of<scan::Tensor>(*initial)) : std::nullopt,
      call.get<bool>("reverse")};
  if (call.has("stream")) {
    scan::start_device_recurrence(recurrence, stream_of(call));
  } else {
    const RunOptions run = call.run_options();
    call.run([&] { return scan::linear_recurrence(recurrence, run), true; }, b.size());
  }
  return nb::none();
}

}  // namespace

void bind_scan(nb::module_& module) {
  define(module, "default_type", default_type);
  define(module, "recurrence", run_recurrence);
  define(module, "scan", run_scan);
  module.def("start_scan", start_scan);
}

}  // namespace surewarp::python
