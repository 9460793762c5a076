#pragma once

#include <array>
#include <functional>

#include "core/integers.hpp"

// Runs a CUDA grid on the host: a fiber for each thread, and a few blocks at once on OS threads.
namespace surewarp::emulator {

struct Place {
  struct Coordinate {
    u32 x;
  };
  Coordinate thread, block, block_size, grid_size;
};

/// Where the calling fiber is in its grid.
[[nodiscard]] const Place& place();

/// As CUDA's runtime does, this leaves a thread that has no context in the primary one of card 0.
int current_card();

/// Card 1 takes threads and blocks in reverse: a missing barrier often shows in only one order.
void run_grid(u32 blocks, u32 threads, const std::function<void()>& kernel);

void wait_for_block();
void wait_for_warp();

/// Gives one word to the warp, and returns every lane's.
[[nodiscard]] std::array<u64, 32> exchange_in_warp(u64 word);

/// For a thread that waits on another block.
void let_others_run();

}  // namespace surewarp::emulator
