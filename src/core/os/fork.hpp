#pragma once

#include <string_view>

namespace surewarp {

/// Tells a process whether it made this object, or got it through fork(). A driver's threads stay
/// behind in the parent, so a child that called the driver would wait for them for ever.
class ForkMark {
 public:
  ForkMark();

  [[nodiscard]] bool inherited() const;

  /// Throws if inherited. `driver` is "CUDA" or the like.
  void require_own(std::string_view driver) const;

 private:
  unsigned forks_;
};

}  // namespace surewarp
