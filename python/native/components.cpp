#include "surewarp/components.hpp"

#include "call.hpp"
#include "core/errors.hpp"

namespace surewarp::python {
namespace {

using namespace components;
using IndexArray = nb::ndarray<nb::ro, nb::ndim<1>>;

Indices indices_of(const IndexArray& array) {
  using enum IndexType;
  const auto stride = array.size() > 1 ? array.stride(0) : 1;
  const std::string name = name_of(array.dtype());
  for (const auto& [known, type] :
       {std::pair{"int32", int32}, {"uint32", uint32}, {"int64", int64}, {"uint64", uint64}}) {
    if (name == known && stride > 0) {
      return {array.data(), array.size(), type, static_cast<u64>(stride)};
    }
  }
  throw input_error("indices must be 32- or 64-bit integers, not laid out backwards");
}

Options options_of(Call& call) {
  return {call.get<bool>("strong"), call.get<bool>("verify"), call.run_options()};
}

nb::object fields_of(const Result& result) {
  // Nothing else holds them, so Python may write to them.
  auto* labels = const_cast<u32*>(result.labels.get());  // NOLINT(*-const-cast)
  return nb::make_tuple(result.components, numpy_array(labels, result.vertices, result.labels),
                        result.edges, result.device);
}

/// `first` and `second` are offsets and columns, or sources and targets if there are `vertices`.
/// Arrays on a card come with a `stream` and room for the `labels`, and give only the count.
nb::object of_arrays(Call& call) {
  const Options options = options_of(call);
  const auto first = call.get<IndexArray>("first");
  const auto second = call.get<IndexArray>("second");
  const auto vertices = call.optional<u64>("vertices");
  const EdgeList edges{vertices.value_or(0), indices_of(first), indices_of(second)};
  const Csr csr{edges.sources, edges.targets, call.get<bool>("symmetric")};
  if (!call.has("stream")) {
    return fields_of(
        call.run([&] { return vertices ? of_edges(edges, options) : of_csr(csr, options); },
                 vertices.value_or(first.size()) + second.size()));
  }
  const auto room = call.get<nb::ndarray<>>("labels");
  auto* labels = static_cast<u32*>(room.data());
  auto* stream = stream_at<Stream>(call.get<std::uintptr_t>("stream"));
  const auto label = [&] {
    return vertices ? of_device_edges(edges, labels, stream, options)
                    : of_device_csr(csr, labels, stream, options);
  };
  return nb::cast(call.run(label, 0));
}

nb::object of_graph_file(Call& call) {
  const Options options = options_of(call);
  const FileOptions file{.format = parse_format(call.get<std::string>("format")),
                         .drop_zeros = call.get<bool>("drop_zeros"),
                         .bipartite = call.get<bool>("bipartite"),
                         .all_ids = call.get<bool>("all_ids"),
                         .names = call.get<bool>("names"),
                         .header = call.optional<bool>("header"),
                         .separator = call.separator(),
                         .columns = call.get<std::vector<std::string>>("columns"),
                         .labels_file = call.optional<path>("labels_file").value_or(path()),
                         .largest_file = call.optional<path>("largest_file").value_or(path()),
                         .comments = call.optional<bool>("comments"),
                         .keep_na = call.optional<bool>("keep_na")};
  const auto input = call.get<path>("path");
  return fields_of(call.run([&] { return of_file(input, options, file); }));
}

}  // namespace

void bind_components(nb::module_& module) {
  define(module, "components", of_arrays);
  define(module, "file_components", of_graph_file);
}

}  // namespace surewarp::python
