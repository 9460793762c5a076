#include "relay.hpp"

#include "core/errors.hpp"
#include "core/os/system.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"

namespace surewarp::python {
namespace {

/// Each poll takes the GIL, for which a busy Python thread makes it wait 5 ms.
constexpr std::chrono::milliseconds kPollPeriod{100};

}  // namespace

nb::object decode(const std::string& text) {
  return nb::steal(PyUnicode_DecodeFSDefault(escape_controls(text, "\t\n").c_str()));
}

void Relay::connect(RunOptions& options) {
  options.on_notice = [this](std::string_view message) {
    if (listener_ && wants_notices_) post({"notice", std::string(message)});
  };
  options.on_warning = [this](std::string_view message) {
    const bool was_cancelled = cancelled_;
    if (listener_) post({"warn", std::string(message)});
    // A warning that is an error must stop the job before it writes its outputs.
    if (cancelled_ && !was_cancelled) throw Error(ErrorKind::cancelled, "interrupted");
  };
  options.on_progress = [this](const Progress& progress) {
    if (wants_progress_ && !cancelled_) {
      post({"progress", std::string(progress.stage), progress.done, progress.total});
    } else if (std::this_thread::get_id() == caller_ && Clock::now() >= next_poll_) {
      post({"poll"});
    }
    return !cancelled_;
  };
}

void Relay::run(nb::handle listener, bool brief, const std::function<void()>& work) {
  if (listener_) {
    throw input_error(
        "the model is at work; its own `progress` cannot use it, nor can a process that was forked "
        "meanwhile");
  }
  wants_notices_ = nb::cast<bool>(listener.attr("wants_notices"));
  wants_progress_ = nb::cast<bool>(listener.attr("wants_progress"));
  listener_ = listener;
  caller_ = std::this_thread::get_id();
  brief_ = brief;
  next_poll_ = Clock::now() + kPollPeriod;
  cancelled_ = false;

  std::exception_ptr thrown;
  try {
    const nb::gil_scoped_release released;
    brief ? work() : listen_beside(work);
  } catch (const Error& error) {
    thrown = std::current_exception();
    // Such as a failure to save after Ctrl-C, which the KeyboardInterrupt would hide.
    if (failure_ && error.kind() != ErrorKind::cancelled) post({"warn", error.what()});
  } catch (...) {
    thrown = std::current_exception();
  }
  if (!waiting_.empty()) deliver();
  listener_ = {};
  if (failure_) thrown = std::exchange(failure_, nullptr);
  if (thrown) std::rethrow_exception(thrown);
}

void Relay::listen_beside(const std::function<void()>& work) {
  bool finished = false;
  std::packaged_task<void()> task([&] {
    const StopScope waits_for_pipes([this] {
      post({"poll"});
      return cancelled_.load();
    });
    work();
  });
  const auto worker = start_thread([&] {
    task();
    const std::scoped_lock lock(mutex_);
    finished = true;
    changed_.notify_all();
  });
  for (std::unique_lock lock(mutex_); !finished;) {
    if (!changed_.wait_until(lock, next_poll_, [&] { return finished || !waiting_.empty(); })) {
      waiting_.push_back({"poll"});
    }
    lock.unlock();
    deliver();
    lock.lock();
  }
  worker.wait();
  task.get_future().get();
}

void Relay::post(Report report) {
  std::unique_lock lock(mutex_);
  waiting_.push_back(std::move(report));
  if (std::this_thread::get_id() == caller_) {
    lock.unlock();
    deliver();
  } else if (!brief_) {  // in brief work the caller is busy, and delivers later
    const u64 turn = delivered_ + waiting_.size();
    changed_.notify_all();
    changed_.wait(lock, [&] { return delivered_ >= turn; });
  }
}

void Relay::deliver() {
  std::unique_lock lock(mutex_);
  const std::vector<Report> reports = waiting_;
  lock.unlock();
  for (const Report& report : reports) {
    const std::string_view method = report.method;
    if (cancelled_ && (method == "poll" || method == "progress")) continue;
    const nb::gil_scoped_acquire acquired;
    try {
      listener_.attr(report.method)(decode(report.text), report.done, report.total);
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    } catch (...) {
      if (!cancelled_.exchange(true)) failure_ = std::current_exception();
    }
  }
  next_poll_ = Clock::now() + kPollPeriod;
  lock.lock();
  waiting_.erase(waiting_.begin(), waiting_.begin() + std::ssize(reports));
  delivered_ += reports.size();
  changed_.notify_all();
}

}  // namespace surewarp::python
