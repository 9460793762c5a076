#include "core/os/fork.hpp"

#include <mutex>

#include "core/errors.hpp"
#include "core/os/native.hpp"

namespace surewarp {
namespace {

/// Counted, since asking for the process's id would add a system call to every launch.
unsigned forks = 0;

}  // namespace

ForkMark::ForkMark() : forks_(forks) {
  static std::once_flag counting;
  std::call_once(counting, native::on_fork, [] { ++forks; });
}

bool ForkMark::inherited() const { return forks_ != forks; }

void ForkMark::require_own(std::string_view driver) const {
  if (!inherited()) return;
  throw resource_error(
      "{} was started before this process was forked, and cannot be used in it; start such "
      "processes afresh (multiprocessing's \"spawn\"), or pass --device cpu",
      driver);
}

}  // namespace surewarp
