#pragma once

#include "components/read/readers.hpp"
#include "components/read/shape.hpp"

namespace surewarp::components {

/// What is stored: everything, the lower triangle, or that without its diagonal.
enum class Symmetry { general, symmetric, skew };

/// What the head of a Matrix Market file says.
struct Matrix : Shape {
  bool is_array = false;
  int value_fields = 0;
  Symmetry symmetry = Symmetry::general;
  u64 entries = 0;
  bool drop_zeros = false;
};

/// Reads what follows the size line, and returns the number of entries that were edges.
u64 read_entries(const TextFile& file, const Matrix& matrix, EdgeSink& sink);

}  // namespace surewarp::components
