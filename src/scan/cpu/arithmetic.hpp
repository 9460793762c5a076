#pragma once

#include <memory>

#include "core/interface.hpp"
#include "scan/cpu/rows.hpp"
#include "scan/plan/piece.hpp"

namespace surewarp::scan {

/// How far one line has come.
struct LineState {
  std::array<Carry, 4> prefixes;
  u64 runs;  ///< that are finished
  bool is_at_start;
  Scalar seed;
  Scalar first_output;
  Scalar last;  ///< the last inclusive output
};

/// Adjacent values of one line, from the start of a run.
struct Values {
  const char* terms;
  const char* factors;  ///< of a recurrence
  const u8* heads;      ///< null, or a flag for each and then one more
  u64 count;
};

struct WholeLines {
  static constexpr u64 kMostLines = 512;

  RowHolds row;
  Rows terms;
  Rows factors;
  Rows results;
  u64 lines;
  u64 length;
};

struct UnitTotal {
  Carry total;
  bool has_head;
};

/// The plan's operator on the CPU, behind one interface so that the rest is compiled once.
class Arithmetic : public Interface {
 public:
  static constexpr u64 kMostValues = 4096;

  [[nodiscard]] static std::unique_ptr<Arithmetic> create(const Plan& plan) {
    if (auto exact = create_exact(plan)) return exact;
    return create_ordered(plan);
  }

  /// Without a carry it is the start of the line.
  virtual void start(LineState& line, const Carry* carry) const = 0;

  /// Writes the results apart from the values, and if they are exclusive one more. Returns the
  /// first element that overflows, or the count.
  virtual u64 scan(LineState& line, const Values& values, char* results) const = 0;

  /// Which `WholeLines` it takes: each as a row, or side by side with one in each lane of a vector.
  [[nodiscard]] virtual bool takes_rows(u64 length) const = 0;
  [[nodiscard]] virtual u64 longest_side_by_side() const = 0;

  /// Writes the inclusive results apart from the values. False if one overflows.
  [[nodiscard]] virtual bool scan(const WholeLines& block, Scalar seed) const = 0;

  /// Moves a line that was started with no prefixes past whole strips of one unit.
  virtual void reduce(LineState& line, const Values& values, UnitTotal& unit) const = 0;

  /// Moves a line past a whole unit.
  virtual void skip(LineState& line, const UnitTotal& unit) const = 0;

  /// After whole groups.
  [[nodiscard]] static Carry carry_of(const LineState& line) { return line.prefixes.back(); }

 private:
  /// Each gives null for an operator of the other kind.
  static std::unique_ptr<Arithmetic> create_exact(const Plan& plan);
  static std::unique_ptr<Arithmetic> create_ordered(const Plan& plan);
};

}  // namespace surewarp::scan
