cmake_minimum_required(VERSION 3.25)
project(surewarp VERSION 0.1.0 LANGUAGES CXX)

option(SUREWARP_CUDA "Compile the CUDA kernels if a toolkit is found" ON)
option(SUREWARP_TESTS "Build the tests, examples, tools and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SUREWARP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/Compilers.cmake)
include(cmake/Layers.cmake)

add_subdirectory(src)

if(SUREWARP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(tools)
  add_subdirectory(bench)
endif()
