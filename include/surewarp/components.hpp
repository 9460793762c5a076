#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "surewarp/run.hpp"

/// Weakly connected components: the direction of an edge does not matter.
namespace surewarp::components {

inline constexpr std::uint64_t kMaxVertices = 0xFFFFFFFF;

struct Options {
  /// Checks the result by a separate serial algorithm, and throws `ErrorKind::check` at a fault.
  bool verify = false;
  /// For files: an entry whose value is zero is no edge.
  bool drop_zeros = false;
  /// For files: the rows are the first vertices, and the columns are further ones.
  bool bipartite = false;
  /// Where to write the labels, if anywhere: as an array if it ends in ".npy", else as text.
  std::filesystem::path labels_file{};
  RunOptions run{};
};

struct Result {
  std::uint64_t vertices = 0;
  std::uint64_t edges = 0;  ///< as given, with loops and repeats
  std::uint64_t components = 0;
  std::uint64_t largest = 0;     ///< the vertices of the largest component
  std::uint64_t singletons = 0;  ///< the components of one vertex
  /// One for each vertex. Components are numbered from 0 in the order of their lowest vertices,
  /// so the labels depend on the graph alone.
  std::shared_ptr<const std::uint32_t[]> labels;
  std::string device;
};

/// Edge i joins `sources[i]` and `targets[i]`, which lie in host memory and count from 0.
Result of_edges(std::uint64_t vertices, std::span<const std::uint32_t> sources,
                std::span<const std::uint32_t> targets, const Options& options = {});
Result of_edges(std::uint64_t vertices, std::span<const std::int32_t> sources,
                std::span<const std::int32_t> targets, const Options& options = {});
Result of_edges(std::uint64_t vertices, std::span<const std::int64_t> sources,
                std::span<const std::int64_t> targets, const Options& options = {});

/// Reads a Matrix Market file: plain, compressed, or in a SuiteSparse archive. "-" is standard
/// input. Memory grows with the vertices, not the edges.
Result of_file(const std::filesystem::path& path, const Options& options = {});

}  // namespace surewarp::components
