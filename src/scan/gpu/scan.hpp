#pragma once

#include "device/cuda/gpu.hpp"
#include "scan/gpu/launch.hpp"

// Scans of pieces that lie on the current card. `state` is cleared memory of the launch's
// `grid.state_bytes()`, or what earlier scans on the same stream left there.
namespace surewarp::scan {

/// It does not wait.
void start_launch(Launch launch, void* state, Stream stream);

/// One of the scans of in_place.hpp, with elements. Returns its state.
void* start_in_place(cuda::Gpu& gpu, Operator op, u32* values, u64 count);

/// For `include_initial`: writes the first output one step before each line of the layout.
void start_writing_initials(const Plan& plan, const Layout& layout, Stream stream);

/// Lets the next `wait_for_outcome` tell whether the piece's offsets are in order and in range.
void start_offsets_check(const Piece& piece, void* state, Stream stream);

// A scan that may fail must be followed by one of these, which also forget its fault.

[[nodiscard]] Outcome wait_for_outcome(void* state, Stream stream);
void start_report(const Plan& plan, u64 count, const DeviceScalars& scalars, void* state,
                  Stream stream);

}  // namespace surewarp::scan
