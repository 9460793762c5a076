surewarp_layer(
  SOURCES
    bundle.cpp checkpoint.cpp convolution.cpp cpu_engine.cpp evaluator.cpp fit.cpp format.cpp
    forms.cpp gauss_rule.cpp gpu_engine.cpp grid.cpp integrals.cpp legacy_form.cpp lua_form.cpp
    model.cpp parameters.cpp search_space.cpp simd.cpp simulate.cpp sky.cpp stars.cpp
  KERNEL_TEXTS density_kernels.cl rays.cl sandbox.lua
  PACKAGES libhwy lua5.4 nlopt)
