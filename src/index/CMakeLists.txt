surewarp_layer(
  SOURCES
    sort/batch_queue.cpp sort/cover.cpp sort/cpu.cpp fasta/fasta_chunk.cpp in_memory.cpp index.cpp fasta/input_files.cpp
    sort/plan.cpp fasta/reference.cpp formats/reference_files.cpp formats/row_files.cpp sort/sorters.cpp fasta/strands.cpp check/verify.cpp
    formats/writer.cpp
  CUDA_KERNELS sort/gpu.cu
  WITHOUT_CUDA sort/gpu_absent.cpp)
