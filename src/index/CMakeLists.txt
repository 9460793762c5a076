surewarp_layer(
  SOURCES
    batch_queue.cpp cover.cpp cpu.cpp fasta_chunk.cpp in_memory.cpp index.cpp input_files.cpp
    plan.cpp reference.cpp reference_files.cpp row_files.cpp sorters.cpp strands.cpp verify.cpp
    writer.cpp
  CUDA_KERNELS gpu.cu
  WITHOUT_CUDA gpu_absent.cpp)
