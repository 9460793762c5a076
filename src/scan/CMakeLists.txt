surewarp_layer(scan USES device io core)
surewarp_compile_apart(cpu/arithmetic.cpp files/text_source.cpp)
