surewarp_layer(index USES scan device io core)
surewarp_compile_apart(check/on_cpu.cpp fasta/fasta_chunk.cpp sort/bucket_sorter.cpp
  sort/buckets.cpp sort/cpu.cpp sort/word_sort.cpp)
