surewarp_layer(separation USES device io core PACKAGES libhwy lua5.4 nlopt)
# Highway includes it once for each instruction set.
set_property(SOURCE engines/simd.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
