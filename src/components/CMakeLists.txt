surewarp_layer(
  SOURCES
    check.cpp components.cpp engine.cpp labels_file.cpp matrix_entries.cpp matrix_header.cpp
    sizes.cpp
  CUDA_KERNELS gpu_forest.cu
  WITHOUT_CUDA gpu_absent.cpp)
