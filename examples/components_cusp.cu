// For users of CUSP: a stand-in for cusp::graph::connected_components. Unlike that, it is right on
// a directed graph, takes any number of components, and gives the same labels on every run.

#include <cuda_runtime.h>
#include <thrust/device_vector.h>

#include <cstdint>
#include <iostream>
#include <surewarp/components.hpp>
#include <vector>

/// For a cusp::csr_matrix and a cusp::array1d of int in cusp::device_memory. Nothing is copied.
/// If the matrix is known to be symmetric, adding `.symmetric = true` makes it faster.
template <class Matrix, class Array>
std::size_t connected_components(const Matrix& matrix, Array& components,
                                 cudaStream_t stream = nullptr) {
  const surewarp::components::Csr graph{
      .offsets = {matrix.row_offsets.data().get(), matrix.row_offsets.size()},
      .columns = {matrix.column_indices.data().get(), matrix.column_indices.size()}};
  auto* labels = reinterpret_cast<std::uint32_t*>(components.data().get());
  return surewarp::components::of_device_csr(graph, labels, stream);
}

/// The two members of cusp::csr_matrix that matter, so that this builds without CUSP.
struct CsrMatrix {
  thrust::device_vector<int> row_offsets;
  thrust::device_vector<int> column_indices;
};

int main() try {
  if (int cards = 0; cudaGetDeviceCount(&cards) != cudaSuccess || cards == 0) {
    std::cout << "this example needs an NVIDIA card\n";
    return 77;
  }
  // Four vertices point at vertex 0, and vertex 5 stands alone.
  const CsrMatrix matrix{std::vector{0, 0, 1, 2, 3, 4, 4}, std::vector{0, 0, 0, 0}};
  thrust::device_vector<int> components = std::vector<int>(6);

  // Before: cusp::graph::connected_components(matrix, components)
  const std::size_t count = connected_components(matrix, components);

  std::vector<int> labels(components.size());
  thrust::copy(components.begin(), components.end(), labels.begin());
  std::cout << count << " components\n";
  return count == 2 && labels == std::vector{0, 0, 0, 0, 0, 1} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
