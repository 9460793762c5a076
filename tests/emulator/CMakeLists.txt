find_package(Boost REQUIRED COMPONENTS context)

# A wrapper for each kernel file, since CMake would hand a .cu file to nvcc.
surewarp_gather(kernels KERNELS)
foreach(kernel ${kernels})
  file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR}/src ${kernel})
  file(CONFIGURE OUTPUT ${relative}.cpp CONTENT "#include \"${relative}\"\n")
  list(APPEND wrappers ${CMAKE_CURRENT_BINARY_DIR}/${relative}.cpp)
endforeach()

surewarp_gather(packages PACKAGES)
list(FILTER packages EXCLUDE REGEX ^CUDA::)
surewarp_gather(objects OBJECTS)
list(FILTER objects INCLUDE REGEX _plain)
add_library(surewarp_emulated STATIC ${objects} backend.cpp scheduler.cpp ${wrappers})
target_include_directories(surewarp_emulated BEFORE PRIVATE . ..)
target_compile_options(surewarp_emulated PRIVATE -O1 -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_libraries(surewarp_emulated PRIVATE surewarp_internals Boost::context ${packages})
