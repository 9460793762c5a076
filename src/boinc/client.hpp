#pragma once

#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "boinc/init_data.hpp"
#include "core/os/memory.hpp"

namespace surewarp::boinc {

/// What the client last asked of the task. The last three are final.
enum class Order { run, suspend, quit, abort, client_gone };

/// The conversation with a BOINC client through shared memory, kept up by a thread of its own.
class Client {
 public:
  /// Null if no client shares memory with this folder, as when a task is started by hand.
  [[nodiscard]] static std::unique_ptr<Client> connect(const InitData& data);

  Client(InitData data, Allocation memory);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  [[nodiscard]] Order order();

  /// Waits while the task is suspended, unless a signal asks it to stop. Then whether to go on.
  [[nodiscard]] bool allows_work();

  void set_fraction_done(double fraction);
  void note_checkpoint();

  /// Sends the final times, waiting a little if the client has yet to read the last ones.
  void send_last_status();

 private:
  void converse();
  void read_order();
  bool send_status();
  [[nodiscard]] std::optional<std::string> receive(u64 channel) const;
  [[nodiscard]] double cpu_seconds() const;

  InitData data_;
  Allocation memory_;
  std::mutex mutex_;
  std::condition_variable closing_changed_;
  bool closing_ = false;
  Order order_ = Order::run;
  double fraction_done_ = 0;
  double checkpoint_cpu_seconds_;
  std::future<void> thread_;
};

}  // namespace surewarp::boinc
