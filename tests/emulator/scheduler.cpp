#include "scheduler.hpp"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "core/errors.hpp"
#include "core/parallel.hpp"

namespace surewarp::emulator {
namespace {

namespace context = boost::context;

constexpr u32 kWarpSize = 32;
constexpr u32 kMaxBlockSize = 1024;
constexpr unsigned kResidentBlocks = 3;

/// Recycles stacks. A thread that meets no barrier ends before the next starts, so they share one.
class PooledStack {
 public:
  static context::stack_context allocate() {
    if (pool().empty()) return context::fixedsize_stack(256 * kKiB).allocate();
    const context::stack_context stack = pool().back();
    pool().pop_back();
    return stack;
  }

  static void deallocate(const context::stack_context& stack) { pool().push_back(stack); }

 private:
  struct Pool : std::vector<context::stack_context> {
    Pool() = default;
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool() {
      for (context::stack_context& stack : *this) context::fixedsize_stack().deallocate(stack);
    }
  };

  static Pool& pool() {
    thread_local Pool stacks;
    return stacks;
  }
};

enum class State : u8 { ready, polling, at_warp_barrier, at_block_barrier, ended };

struct Thread {
  context::fiber fiber;
  State state = State::ready;
  u32 exchanges = 0;
  std::array<u64, 2> words{};  // two, so that a lane may go on while the others still read
};

struct Block {
  Place place{};
  std::vector<Thread> threads;
  context::fiber scheduler;
};

thread_local Block* current = nullptr;

void suspend(State state) {
  current->threads[current->place.thread.x].state = state;
  current->scheduler = std::move(current->scheduler).resume();
}

bool any_in(std::span<const Thread> threads, State state) {
  return std::ranges::count(threads, state, &Thread::state) > 0;
}

/// Makes the threads at `barrier` ready if no other live thread is anywhere else.
bool release(std::span<Thread> threads, State barrier) {
  const auto arrived = [&](const Thread& t) {
    return t.state == barrier || t.state == State::ended;
  };
  if (!any_in(threads, barrier) || !std::ranges::all_of(threads, arrived)) return false;
  for (Thread& thread : threads) {
    if (thread.state == barrier) thread.state = State::ready;
  }
  return true;
}

void resume(Block& block, u32 index, const std::function<void()>& kernel) {
  Thread& thread = block.threads[index];
  if (thread.state != State::ready && thread.state != State::polling) return;
  if (!thread.fiber) {
    thread.fiber = {std::allocator_arg, PooledStack(), [&](context::fiber&& scheduler) {
                      block.scheduler = std::move(scheduler);
                      kernel();
                      thread.state = State::ended;
                      return std::move(block.scheduler);
                    }};
  }
  block.place.thread.x = index;
  thread.fiber = std::move(thread.fiber).resume();
}

/// Each warp runs as far ahead as barriers allow before the next one moves at all.
void run_block(const Place& place, bool reverse, const std::function<void()>& kernel) {
  Block block{place, std::vector<Thread>(place.block_size.x)};
  current = &block;
  const u32 warps = place.block_size.x / kWarpSize;
  for (;;) {
    for (u32 w = 0; w < warps; ++w) {
      const u32 first = (reverse ? warps - 1 - w : w) * kWarpSize;
      do {
        for (u32 lane = 0; lane < kWarpSize; ++lane) {
          resume(block, first + (reverse ? kWarpSize - 1 - lane : lane), kernel);
        }
      } while (release(std::span(block.threads).subspan(first, kWarpSize), State::at_warp_barrier));
    }
    if (any_in(block.threads, State::polling)) {
      std::this_thread::yield();
    } else if (!release(block.threads, State::at_block_barrier)) {
      break;
    }
  }
  current = nullptr;
  if (any_in(block.threads, State::at_warp_barrier)) {
    throw internal_error("deadlock: the lanes of a warp wait at different barriers");
  }
}

}  // namespace

const Place& place() { return current->place; }

void run_grid(u32 blocks, u32 threads, const std::function<void()>& kernel) {
  if (threads == 0 || threads > kMaxBlockSize || threads % kWarpSize != 0) {
    throw internal_error("a block of {} threads is not whole warps", threads);
  }
  const bool reverse = current_card() == 1;
  parallel_tasks(kResidentBlocks, blocks, [&](u64 turn) {
    const auto block = static_cast<u32>(reverse ? blocks - 1 - turn : turn);
    run_block({{0}, {block}, {threads}, {blocks}}, reverse, kernel);
  });
}

void wait_for_block() { suspend(State::at_block_barrier); }

void wait_for_warp() { suspend(State::at_warp_barrier); }

std::array<u64, kWarpSize> exchange_in_warp(u64 word) {
  const u32 index = current->place.thread.x;
  const u32 side = current->threads[index].exchanges++ % 2;
  current->threads[index].words[side] = word;
  wait_for_warp();
  std::array<u64, kWarpSize> words{};
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    words[lane] = current->threads[index - index % kWarpSize + lane].words[side];
  }
  return words;
}

void let_others_run() { suspend(State::polling); }

}  // namespace surewarp::emulator
