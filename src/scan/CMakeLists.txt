surewarp_layer(scan USES device io core)
surewarp_compile_apart(cpu/exact_arithmetic.cpp cpu/ordered_arithmetic.cpp files/text_source.cpp)
