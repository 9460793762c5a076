surewarp_layer(device USES core
  BACKEND cuda/inventory.cpp
  WITH_CUDA cuda/primitives.cu cuda/runtime.cpp)
set_property(SOURCE cuda/runtime.cpp
  PROPERTY COMPILE_DEFINITIONS SUREWARP_OLDEST_ARCHITECTURE=${SUREWARP_OLDEST_ARCHITECTURE})
