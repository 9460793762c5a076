#pragma once

#include "scan/plan/piece.hpp"

// Scans of pieces that lie on the current card. `state` is cleared memory of `state_bytes`, or
// what fewer than 2^31 earlier scans on the same stream left there.
namespace surewarp::scan {

[[nodiscard]] u64 state_bytes(const Plan& plan, u64 count);

/// One launch, which it does not wait for. `initial` is null, or an output on the card.
void start_piece(const Plan& plan, const Piece& piece, const void* initial, void* state,
                 Stream stream);

/// The same for a piece with elements and no segments. False if no quick kernel fits the plan.
[[nodiscard]] bool start_quickly(const Plan& plan, const Piece& piece, void* state, Stream stream);

/// Lets the next `wait_for_outcome` tell whether the piece's offsets are in order and in range.
void start_offsets_check(const Piece& piece, void* state, Stream stream);

// A piece that looks for overflow must be followed by one of these, which also forget it.

[[nodiscard]] Outcome wait_for_outcome(void* state, Stream stream);
void start_report(const Plan& plan, const DeviceScalars& scalars, void* state, Stream stream);

}  // namespace surewarp::scan
