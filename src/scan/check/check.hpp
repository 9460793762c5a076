#pragma once

#include <memory>

#include "core/interface.hpp"
#include "scan/plan/piece.hpp"

namespace surewarp::scan {

/// Checks a scan, piece after piece, against one serial pass in wider arithmetic, and throws
/// `ErrorKind::check`. It shares no arithmetic with the scan. Only floats that are rounded have
/// a tolerance: the bound on their error. The pieces have adjacent elements.
class Checker : public Interface {
 public:
  static std::unique_ptr<Checker> create(const Plan& plan);

  virtual void check(const Piece& piece) = 0;
  virtual void check_total(const Result& result) const = 0;
};

}  // namespace surewarp::scan
