surewarp_layer(
  SOURCES
    cover.cpp cpu.cpp fasta_chunk.cpp index.cpp plan.cpp reference.cpp reference_files.cpp
    row_files.cpp strands.cpp verify.cpp writer.cpp
  CUDA_KERNELS gpu.cu
  WITHOUT_CUDA gpu_absent.cpp)
