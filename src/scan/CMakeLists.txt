surewarp_layer(
  SOURCES arrays.cpp files.cpp in_place.cpp scanner.cpp
  CUDA_KERNELS gpu.cu
  WITHOUT_CUDA gpu_absent.cpp)
