#pragma once

#include <optional>

#include "scan/plan/piece.hpp"
#include "scan/tensors/strided.hpp"

namespace surewarp::scan {

/// What a scan of tensors comes to on any device: lines of one length, each scanned from its start.
/// The scanned axis is the last dimension, and `reverse` is a negative step there. Without an axis
/// all dimensions together are one line.
struct Lines {
  Strided input;
  Strided
      output;   ///< without the places for `include_initial`, which lie one step before each line
  Piece piece;  ///< all of them
  bool in_place;
  bool includes_initial;

  /// These make all checks that need not read the arrays.
  [[nodiscard]] static Lines of(const Tensor& input, const MutableTensor& output,
                                std::optional<int> axis, const Options& options,
                                const Segments& segments);
  [[nodiscard]] static Piece of(const Recurrence& recurrence);
};

}  // namespace surewarp::scan
