#pragma once

#include "components/edges.hpp"
#include "io/input.hpp"
#include "io/text_chunks.hpp"
#include "surewarp/components.hpp"

namespace surewarp::components {

/// What is stored: everything, the lower triangle, or that without its diagonal.
enum class Symmetry { general, symmetric, skew };

/// What the head of a Matrix Market file says, and how its entries become edges.
struct Matrix {
  bool is_array = false;
  int value_fields = 0;
  Symmetry symmetry = Symmetry::general;
  u64 rows = 0;
  u64 columns = 0;
  u64 entries = 0;
  u64 vertices = 0;
  bool bipartite = false;
  bool drop_zeros = false;
};

/// Opens a file, or the main matrix of a SuiteSparse archive.
[[nodiscard]] io::Input open_matrix(const std::filesystem::path& path);

/// Reads the banner, the comments and the size line.
[[nodiscard]] Matrix read_matrix_header(io::Input& input, const Options& options);

/// Reads the rest on all threads, and returns the number of entries that were edges. An error
/// names the file's earliest bad line.
u64 read_entries(const Job& job, io::Input& input, const Matrix& matrix, const EdgeSink& sink,
                 const io::ChunkSizes& sizes = {});

}  // namespace surewarp::components
