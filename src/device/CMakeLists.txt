surewarp_layer(
  SOURCES
    cards.cpp choice.cpp compute.cpp cpu_executor.cpp kernel_cache.cpp select.cpp
    cuda/compute_device.cpp cuda/driver.cpp cuda/gpu.cpp cuda/nvrtc.cpp
    opencl/compute_device.cpp opencl/platforms.cpp
  WITH_CUDA cuda/inventory.cpp cuda/primitives.cu cuda/runtime.cpp
  WITHOUT_CUDA cuda/inventory.cpp cuda/absent.cpp
  KERNEL_TEXTS dialect.cl)
set_property(SOURCE cuda/runtime.cpp TARGET_DIRECTORY surewarp_backend
  PROPERTY COMPILE_DEFINITIONS SUREWARP_OLDEST_ARCHITECTURE=${SUREWARP_OLDEST_ARCHITECTURE})
