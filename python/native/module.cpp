#include <nanobind/stl/function.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "call.hpp"
#include "surewarp/scan.hpp"

namespace surewarp::python {
namespace {

std::atomic<bool> interrupted{false};
struct sigaction pythons_action = {};

void note_interrupt(int signal) {
  interrupted = true;
  pythons_action.sa_handler(signal);
}

/// Messages hold file names, which need not be UTF-8.
nb::object decode(std::string_view text) {
  return nb::steal(PyUnicode_DecodeFSDefault(std::string(text).c_str()));
}

nb::object from_reports(const char* name) {
  return nb::module_::import_("surewarp._reports").attr(name);
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled && PyErr_CheckSignals() != 0) return;
    const auto* overflow = dynamic_cast<const scan::OverflowError*>(&error);
    const nb::object raised =
        from_reports("error_of")(static_cast<int>(error.kind()), decode(error.what()),
                                 overflow != nullptr ? nb::cast(overflow->index()) : nb::none());
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

nb::list cards() {
  nb::list found;
  for (const Card& card : list_cards(without_gil(take_inventory))) {
    found.append(nb::make_tuple(card.info.name, card.info.memory_bytes, card.info.fp64));
  }
  return found;
}

}  // namespace

InterruptScope::InterruptScope() {
  struct sigaction action = {};
  if (gettid() != getpid() || sigaction(SIGINT, nullptr, &action) != 0) return;
  const auto handler = action.sa_handler;
  if (handler == SIG_IGN || handler == SIG_DFL || handler == note_interrupt ||
      (action.sa_flags & SA_SIGINFO) != 0) {
    return;
  }
  pythons_action = action;
  action.sa_handler = note_interrupt;
  installed_ = sigaction(SIGINT, &action, nullptr) == 0;
}

InterruptScope::~InterruptScope() {
  if (!installed_) return;
  sigaction(SIGINT, &pythons_action, nullptr);
  interrupted = false;
}

RunOptions run_options(const nb::dict& keywords) {
  RunOptions run;
  std::function<nb::object(std::string_view, std::uint64_t, std::uint64_t)> report;
  for (const auto [key, value] : keywords) {
    const auto name = nb::cast<std::string>(key);
    const bool taken = (name == "device" && nb::try_cast(nb::str(value), run.device)) ||
                       (name == "device_memory" && nb::try_cast(value, run.device_memory)) ||
                       (name == "threads" && nb::try_cast(value, run.threads)) ||
                       (name == "progress" && (value.is_none() || nb::try_cast(value, report)));
    if (!taken) {
      throw nb::type_error(("cannot take " + name + "=" + nb::repr(value).c_str()).c_str());
    }
  }
  run.on_notice = [](std::string_view message) {
    const nb::gil_scoped_acquire acquired;
    from_reports("log_notice")(decode(message));
  };
  run.on_warning = [](std::string_view message) {
    const nb::gil_scoped_acquire acquired;
    from_reports("log_notice")(decode("warning: " + std::string(message)));
  };
  run.on_progress = [report](const Progress& progress) {
    if (report) {
      const nb::gil_scoped_acquire acquired;
      report(progress.stage, progress.done, progress.total);
    }
    return !interrupted;
  };
  return run;
}

}  // namespace surewarp::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace surewarp::python;
  nb::register_exception_translator(translate);
  module.attr("version") = surewarp::version();
  module.def("cards", cards);
  bind_components(module);
  bind_index(module);
  bind_mersenne(module);
  bind_scan(module);
  bind_separation(module);
}
