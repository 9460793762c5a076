surewarp_layer(scan USES device io core)
surewarp_compile_apart(cpu/scan.cpp cpu/simd.cpp files/text_source.cpp)
