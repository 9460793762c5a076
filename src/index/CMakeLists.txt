surewarp_layer(
  SOURCES
    bwa_files.cpp bwt_blocks.cpp cover.cpp cpu.cpp fasta_chunk.cpp index.cpp plan.cpp
    reference.cpp strands.cpp verify.cpp
  CUDA_KERNELS gpu.cu
  WITHOUT_CUDA gpu_absent.cpp)
