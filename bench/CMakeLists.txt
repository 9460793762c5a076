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
  # Their own kernels and the peers' need only the newest of the architectures.
  list(GET CMAKE_CUDA_ARCHITECTURES -1 newest)
  set_target_properties(bench_components_kernel bench_scan_kernel
    PROPERTIES CUDA_ARCHITECTURES ${newest})
  set(SUREWARP_PEER_CCCL "" CACHE PATH "Headers of a newer CUB than the toolkit's, to time")
  target_include_directories(bench_scan_kernel BEFORE PRIVATE ${SUREWARP_PEER_CCCL})
endif()
