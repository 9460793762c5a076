surewarp_layer(
  SOURCES
    arguments.cpp arrays.cpp check.cpp cpu.cpp device_arrays.cpp files.cpp fortran.cpp heads.cpp
    in_place.cpp plan.cpp scanner.cpp segment_files.cpp simd.cpp sink.cpp source.cpp table.cpp
    text_source.cpp types.cpp workspace.cpp
  CUDA_KERNELS gpu.cu
  WITHOUT_CUDA gpu_absent.cpp)
