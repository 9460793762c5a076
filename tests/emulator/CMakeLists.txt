find_package(Boost REQUIRED COMPONENTS context)

# A wrapper for each kernel file, since CMake would hand a .cu file to nvcc.
get_property(kernels GLOBAL PROPERTY SUREWARP_CUDA_KERNELS)
foreach(kernel ${kernels})
  file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR}/src ${kernel})
  file(CONFIGURE OUTPUT ${relative}.cpp CONTENT "#include \"${relative}\"\n")
  list(APPEND wrappers ${CMAKE_CURRENT_BINARY_DIR}/${relative}.cpp)
endforeach()

get_property(packages GLOBAL PROPERTY SUREWARP_PACKAGES)
add_library(surewarp_emulated STATIC
  $<TARGET_OBJECTS:surewarp_plain> backend.cpp scheduler.cpp ${wrappers})
target_include_directories(surewarp_emulated BEFORE PRIVATE . ..)
target_compile_options(surewarp_emulated PRIVATE -O1 -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_libraries(surewarp_emulated PRIVATE surewarp_internals Boost::context ${packages})
