#pragma once

#include <stdexcept>
#include <string>

#pragma GCC visibility push(default)

namespace surewarp {

/// What went wrong. The values are the program's exit statuses.
enum class ErrorKind {
  internal = 1,     ///< a fault of surewarp's own
  input = 2,        ///< bad arguments or a bad file
  resource = 3,     ///< device, memory or disk
  check = 4,        ///< a result failed its check
  cancelled = 130,  ///< the progress callback asked to stop
};

/// What the library throws. The message names the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace surewarp

#pragma GCC visibility pop
