surewarp_layer(device USES core
  BACKEND cuda/load_driver.cpp
  WITH_CUDA cuda/primitives.cu cuda/runtime.cpp)
list(JOIN CMAKE_CUDA_ARCHITECTURES , architectures)
set_property(SOURCE cuda/runtime.cpp
  PROPERTY COMPILE_DEFINITIONS SUREWARP_CUDA_ARCHITECTURES="${architectures}")
surewarp_compile_apart(cpu_executor.cpp)
