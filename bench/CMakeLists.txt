# Programs that time work on data already in place. The scripts beside them run these.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(SUREWARP_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS *.cu)
endif()
foreach(source ${sources} ${cuda_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} ${source})
  target_include_directories(bench_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(bench_${name} PRIVATE surewarp surewarp_internals)
endforeach()

if(SUREWARP_HAS_CUDA)
  set(SUREWARP_PEER_CCCL "" CACHE PATH "Headers of a newer CUB than the toolkit's, to time")
  target_include_directories(bench_scan_kernel BEFORE PRIVATE ${SUREWARP_PEER_CCCL})
  # It needs a large card, and CUB's kernels are slow to compile.
  list(GET CMAKE_CUDA_ARCHITECTURES -1 newest)
  set_property(TARGET bench_scan_kernel PROPERTY CUDA_ARCHITECTURES ${newest})
endif()
