#include <optional>

#include "components/check/card_check.hpp"
#include "components/check/check.hpp"
#include "components/graph/host_arcs.hpp"
#include "components/solve/solve.hpp"
#include "components/weak/gpu_forest.hpp"
#include "components/weak/gpu_symmetric.hpp"
#include "core/text.hpp"
#include "device/cuda/caller_arrays.hpp"
#include "device/cuda/kept_memory.hpp"
#include "device/cuda/runtime.hpp"

namespace surewarp::components {
namespace {

struct NamedArray {
  const char* name;
  Indices indices;

  [[nodiscard]] cuda::CallerArray extent() const {
    return {indices.data, indices.count == 0 ? 0 : (indices.count - 1) * indices.stride + 1,
            IndexView::bytes_of(indices.type), name};
  }
  [[nodiscard]] u64 bytes() const { return extent().bytes(); }
};

using GraphArrays = std::array<NamedArray, 2>;  // the sources or the offsets, and the targets

/// A copy comes after all that is queued on its stream, and waits.
void wait_for(Stream stream, const u32* word_on_card) {
  u32 word = 0;
  cuda::runtime::download_on(stream, &word, word_on_card, sizeof word);
}

Error not_on_card(std::string_view name) {
  return input_error("the {} are not on a card; of_edges and of_csr take host memory", name);
}

cuda::Context common_context(const Job& job, const GraphArrays& arrays,
                             const cuda::CallerArray& labels) {
  cuda::Context context =
      *cuda::context_for({labels, arrays[0].extent(), arrays[1].extent()}, not_on_card);
  for (const NamedArray& array : arrays) {
    if (overlap(array.extent(), labels)) throw input_error("the labels overlap the {}", array.name);
  }
  const DeviceRequest request(job.options());
  const Route route{Api::cuda, 0, context.card()};
  if (!request.takes_any_card() && choose_engine(job).route != route) {
    throw input_error("the device {} was asked for, but the arrays are on {}", quote(request.name),
                      to_string(route));
  }
  return context;
}

/// To name a bad index or label, and to order the labels.
struct HostCopy {
  std::array<Array<u64>, 2> memory;
  Arcs arcs;

  HostCopy(const cuda::Gpu& gpu, const Arcs& on_card, const GraphArrays& arrays, u64 more_bytes)
      : arcs(on_card) {
    require_host_memory(arrays[0].bytes() + arrays[1].bytes() + more_bytes,
                        "a copy of the graph on the host");
    for (const u64 i : {0, 1}) {
      Indices indices = arrays[i].indices;
      memory[i] = host_array<u64>(divide_up(arrays[i].bytes(), sizeof(u64)));
      gpu.copy(memory[i].data(), std::exchange(indices.data, memory[i].data()), arrays[i].bytes());
      (i == 0 ? arcs.sources : arcs.targets) = IndexView(indices);
    }
  }
};

/// The number of components, or nothing if an index is bad. The labels are then complete.
std::optional<u32> label_any_arcs(const Job& job, const cuda::Context& context, const Arcs& arcs,
                                  bool strong, u32* labels) {
  cuda::Gpu gpu(context, job.options().device_memory);
  cuda::require_card_memory(context, GpuForest::bytes_needed(arcs, strong), gpu.available_bytes());
  GpuForest forest(gpu, labels, arcs.vertices);
  if (!(strong ? forest.find_strong(job, arcs) : forest.find_weak(arcs))) return std::nullopt;
  const u32 components = forest.label_by_rank();
  wait_for(nullptr, labels);
  return components;
}

u64 of_device_arcs(const Arcs& arcs, const GraphArrays& arrays, bool symmetric, u32* labels,
                   Stream stream, const Options& options) {
  const Job job(options.run);
  check_options(options);
  if (arcs.vertices == 0) return 0;
  const cuda::Context context =
      common_context(job, arrays, {labels, arcs.vertices, sizeof(u32), "labels"});
  const cuda::CardInUse in_use(context);
  const bool strong = options.strong && !symmetric;
  const bool sorts = strong && options.topological;
  // Our kernels go to the default stream, and the call has to wait for them in any case.
  if (stream != nullptr) wait_for(stream, labels);
  job.progress("joining", 0, arcs.count);
  const std::optional<u32> found =
      symmetric ? label_symmetric_on_card(context, options.run.device_memory, arcs, labels)
                : label_any_arcs(job, context, arcs, strong, labels);
  if (found && !options.verify && !sorts) return *found;

  cuda::Gpu gpu(context, options.run.device_memory);
  if (!found) {
    validate_arcs(job, HostCopy(gpu, arcs, arrays, 0).arcs);
    throw input_error("the arrays changed while they were read");
  }
  const u64 components = *found;
  if (options.verify) job.progress("checking", 0, 0);
  const bool checks_on_host =
      options.verify && !is_proved_on_card(job, gpu, arcs, options.strong, labels, components);
  if (!checks_on_host && !sorts) return components;

  const u64 label_bytes = arcs.vertices * sizeof(u32);
  const u64 check_bytes =
      options.strong ? strong_check_bytes(arcs) : arcs.vertices * WeakChecker::kBytesPerVertex;
  const HostCopy copy(gpu, arcs, arrays, label_bytes + (checks_on_host ? check_bytes : 0));
  const auto host_labels = host_array<u32>(arcs.vertices);
  gpu.copy(host_labels.data(), labels, label_bytes);
  validate_arcs(job, copy.arcs);
  if (checks_on_host) check_arcs(job, copy.arcs, options.strong, host_labels.span(), components);
  if (sorts) {
    sort_labels(job, copy.arcs, host_labels.span(), components, options.verify);
    gpu.copy(labels, host_labels.data(), label_bytes);
    wait_for(nullptr, labels);
  }
  return components;
}

}  // namespace

u64 of_device_edges(const EdgeList& graph, u32* labels, Stream stream, const Options& options) {
  return of_device_arcs(arcs_of(graph), {{{"sources", graph.sources}, {"targets", graph.targets}}},
                        false, labels, stream, options);
}

u64 of_device_csr(const Csr& graph, u32* labels, Stream stream, const Options& options) {
  return of_device_arcs(arcs_of(graph), {{{"offsets", graph.offsets}, {"columns", graph.columns}}},
                        graph.symmetric, labels, stream, options);
}

}  // namespace surewarp::components
