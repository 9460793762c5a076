#pragma once

#include "device/cuda/runtime.hpp"
#include "surewarp/error.hpp"

namespace surewarp::cuda {

/// Makes a card this thread's current one, and gives the caller's own back at the end.
class CardInUse {
 public:
  explicit CardInUse(int card) : card_(card), callers_(runtime::switch_card(card)) {}
  CardInUse(const CardInUse&) = delete;
  CardInUse& operator=(const CardInUse&) = delete;
  ~CardInUse() {
    try {
      if (callers_ != card_) runtime::switch_card(callers_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the caller's next call will say so
    }
  }

  [[nodiscard]] int card() const { return card_; }

 private:
  int card_;
  int callers_;
};

}  // namespace surewarp::cuda
