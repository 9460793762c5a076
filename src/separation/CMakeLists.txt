surewarp_layer(
  SOURCES
    engines/bundle.cpp files/checkpoint.cpp model/convolution.cpp engines/cpu_engine.cpp engines/evaluator.cpp fit/fit.cpp files/format.cpp
    files/forms.cpp quadrature/gauss_rule.cpp engines/gpu_engine.cpp quadrature/grid.cpp quadrature/integrals.cpp files/legacy_form.cpp files/lua_form.cpp
    model.cpp model/parameters.cpp fit/search_space.cpp engines/simd.cpp simulate.cpp model/sky.cpp files/stars.cpp
  KERNEL_TEXTS engines/density_kernels.cl model/rays.cl files/sandbox.lua
  PACKAGES libhwy lua5.4 nlopt)
