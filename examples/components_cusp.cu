// For users of CUSP: a stand-in for cusp::graph::connected_components. Unlike that, it is right on
// a directed graph, takes any number of components, and gives the same labels on every run.

#include <cuda_runtime.h>

#include <cstdint>
#include <iostream>
#include <memory>
#include <stdexcept>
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

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// As much of cusp::array1d and cusp::csr_matrix as matters, so that this builds without CUSP.
class DeviceArray {
 public:
  DeviceArray(const std::vector<int>& values, cudaStream_t stream) : size_(values.size()) {
    int* memory = nullptr;
    check(cudaMalloc(&memory, size_ * sizeof(int)));
    memory_.reset(memory, cudaFree);
    check(cudaMemcpyAsync(memory, values.data(), size_ * sizeof(int), cudaMemcpyDefault, stream));
  }

  [[nodiscard]] const std::shared_ptr<int>& data() const { return memory_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::size_t size_;
  std::shared_ptr<int> memory_;
};

struct CsrMatrix {
  DeviceArray row_offsets;
  DeviceArray column_indices;
};

int main() try {
  if (int cards = 0; cudaGetDeviceCount(&cards) != cudaSuccess || cards == 0) {
    std::cout << "this example needs an NVIDIA card\n";
    return 77;
  }
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  // Four vertices point at vertex 0, and vertex 5 stands alone.
  const CsrMatrix matrix{{{0, 0, 1, 2, 3, 4, 4}, stream}, {{0, 0, 0, 0}, stream}};
  std::vector<int> labels(6);
  DeviceArray components(labels, stream);

  // Before: cusp::graph::connected_components(matrix, components)
  const std::size_t count = connected_components(matrix, components, stream);

  check(cudaMemcpy(labels.data(), components.data().get(), labels.size() * sizeof(int),
                   cudaMemcpyDefault));
  check(cudaStreamDestroy(stream));
  std::cout << count << " components\n";
  return count == 2 && labels == std::vector{0, 0, 0, 0, 0, 1} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
