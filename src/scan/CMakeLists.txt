surewarp_layer(
  SOURCES
    plan/arguments.cpp arrays.cpp check/check.cpp cpu/scan.cpp device_arrays.cpp files.cpp files/fortran.cpp plan/heads.cpp
    in_place.cpp plan/plan.cpp plan/scanner.cpp files/segment_files.cpp cpu/simd.cpp files/sink.cpp files/source.cpp files/table.cpp
    files/text_source.cpp plan/types.cpp gpu/workspace.cpp
  CUDA_KERNELS gpu/scan.cu
  WITHOUT_CUDA gpu/absent.cpp)
