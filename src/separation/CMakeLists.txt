surewarp_layer(separation USES device io core PACKAGES libhwy lua5.4 nlopt)
surewarp_compile_apart(engines/simd.cpp)
