#include "boinc/client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <thread>
#include <utility>

#include "core/os/process.hpp"
#include "core/os/system.hpp"
#include "core/parallel.hpp"

namespace surewarp::boinc {
namespace {

// A channel is a flag that says whether a message waits, then that message up to a NUL.
constexpr u64 kChannelBytes = 1024;
constexpr u64 kChannels = 8;
constexpr u64 kOrderChannel = 0;
constexpr u64 kHeartbeatChannel = 4;
constexpr u64 kStatusChannel = 5;

// Time is counted in ticks, so that a machine that slept does not seem to have lost its client.
constexpr std::chrono::milliseconds kTick{100};
constexpr int kTicksBetweenStatuses = 10;
constexpr int kTicksWithoutHeartbeat = 300;

char* channel_at(const Allocation& memory, u64 channel) {
  return static_cast<char*>(memory.get()) + channel * kChannelBytes;
}

}  // namespace

std::unique_ptr<Client> Client::connect(const InitData& data) {
  Allocation memory = attach_shared_memory(data.shared_memory, kChannels * kChannelBytes);
  return memory ? std::make_unique<Client>(data, std::move(memory)) : nullptr;
}

Client::Client(InitData data, Allocation memory)
    : data_(std::move(data)),
      memory_(std::move(memory)),
      checkpoint_cpu_seconds_(data_.earlier_cpu_seconds),
      thread_(start_thread([this] { converse(); })) {}

Client::~Client() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  closing_changed_.notify_one();
}

Order Client::order() {
  const std::scoped_lock lock(mutex_);
  read_order();
  return order_;
}

bool Client::allows_work() {
  while (order() == Order::suspend && !stop_requested()) std::this_thread::sleep_for(kTick);
  return order() <= Order::suspend && !stop_requested();
}

void Client::set_fraction_done(double fraction) {
  const std::scoped_lock lock(mutex_);
  fraction_done_ = fraction;
}

void Client::note_checkpoint() {
  const std::scoped_lock lock(mutex_);
  checkpoint_cpu_seconds_ = cpu_seconds();
}

void Client::send_last_status() {
  // While this holds the lock, the thread cannot refill the channel.
  const std::scoped_lock lock(mutex_);
  for (int tick = 0; !send_status() && tick <= kTicksBetweenStatuses; ++tick) {
    if (order_ == Order::client_gone) return;
    std::this_thread::sleep_for(kTick);
  }
}

void Client::converse() {
  std::unique_lock lock(mutex_);
  for (int since_status = 0, since_heartbeat = 0;
       !closing_changed_.wait_for(lock, kTick, [this] { return closing_; });) {
    read_order();
    since_heartbeat = receive(kHeartbeatChannel) ? 0 : since_heartbeat + 1;
    // A busy client misses heartbeats, so they count only where it did not give its process.
    const bool gone = data_.client_pid > 0 ? !process_exists(data_.client_pid)
                                           : since_heartbeat > kTicksWithoutHeartbeat;
    if (gone && order_ <= Order::suspend) order_ = Order::client_gone;
    if (++since_status >= kTicksBetweenStatuses && send_status()) since_status = 0;
  }
}

void Client::read_order() {
  const std::optional<std::string> message = receive(kOrderChannel);
  if (!message) return;
  const auto says = [&](const char* tag) { return message->find(tag) != std::string::npos; };
  if (says("<abort/>")) order_ = Order::abort;
  if (order_ > Order::suspend) return;
  if (says("<suspend/>")) order_ = Order::suspend;
  if (says("<resume/>")) order_ = Order::run;
  if (says("<quit/>")) order_ = Order::quit;
}

bool Client::send_status() {
  char* channel = channel_at(memory_, kStatusChannel);
  const std::atomic_ref waiting(channel[0]);
  if (waiting.load() != 0) return false;
  const std::string status = fmt::format(
      "<current_cpu_time>{:e}</current_cpu_time>\n"
      "<checkpoint_cpu_time>{:e}</checkpoint_cpu_time>\n"
      "<fraction_done>{:e}</fraction_done>\n",
      cpu_seconds(), checkpoint_cpu_seconds_,
      std::lerp(data_.fraction_start, data_.fraction_end, fraction_done_));
  *std::ranges::copy(status, channel + 1).out = '\0';
  waiting.store(1);
  return true;
}

std::optional<std::string> Client::receive(u64 channel) const {
  char* bytes = channel_at(memory_, channel);
  const std::atomic_ref waiting(bytes[0]);
  if (waiting.load() == 0) return std::nullopt;
  std::string message(bytes + 1, std::find(bytes + 1, bytes + kChannelBytes, '\0'));
  waiting.store(0);
  return message;
}

double Client::cpu_seconds() const { return data_.earlier_cpu_seconds + cpu_seconds_used(); }

}  // namespace surewarp::boinc
