# The formats' files use the same private names.
surewarp_layer(index BY_FILE USES scan device io core)
surewarp_compile_apart(fasta/fasta_chunk.cpp sort/cpu.cpp)
