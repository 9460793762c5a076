#include "components/check/card_check.hpp"
#include "components/weak/gpu_forest.hpp"
#include "components/weak/gpu_symmetric.hpp"
#include "device/cuda/absent.hpp"

namespace surewarp::components {

// NOLINTBEGIN(readability-convert-member-functions-to-static)
u64 GpuForest::bytes_needed(u64 /*vertices*/) { cuda::absent(); }
u64 GpuForest::bytes_needed(const Arcs& /*arcs*/, bool /*strong*/) { cuda::absent(); }
GpuForest::GpuForest(cuda::Gpu& gpu, u32* /*labels*/, u64 /*vertices*/) : gpu_(&gpu) {
  cuda::absent();
}
void GpuForest::reset(u64 /*expected_edges*/) { cuda::absent(); }
void GpuForest::join(const Edges& /*piece*/) { cuda::absent(); }
void GpuForest::label_by_root() { cuda::absent(); }
bool GpuForest::find_weak(const Arcs& /*arcs*/) { cuda::absent(); }
bool GpuForest::find_strong(const Job& /*job*/, const Arcs& /*arcs*/) { cuda::absent(); }
u32 GpuForest::label_by_rank() { cuda::absent(); }
// NOLINTEND(readability-convert-member-functions-to-static)

std::optional<u32> label_symmetric_on_card(const cuda::Context& /*context*/, u64 /*memory_cap*/,
                                           const Arcs& /*csr*/, u32* /*labels*/) {
  cuda::absent();
}

bool is_proved_on_card(const Job& /*job*/, cuda::Gpu& /*gpu*/, const Arcs& /*arcs*/,
                       bool /*strong*/, const u32* /*labels*/, u64 /*components*/) {
  cuda::absent();
}

}  // namespace surewarp::components
