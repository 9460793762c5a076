cmake_minimum_required(VERSION 3.25)
project(surewarp VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Genome indexing, components, scan, Mersenne testing and separation on GPUs")

option(SUREWARP_CUDA "Compile the CUDA kernels if a toolkit is found" ON)
option(SUREWARP_EVERY_CARD "Machine code for every generation that the toolkit knows" OFF)
option(SUREWARP_TESTS "Build the tests, examples, tools and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SUREWARP_PYTHON_MODULE "Build the Python module, which needs nanobind" OFF)
option(SUREWARP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/Compilers.cmake)
include(cmake/Layers.cmake)

add_subdirectory(src)
add_subdirectory(packaging)
if(SUREWARP_PYTHON_MODULE)
  add_subdirectory(python)
endif()

if(SUREWARP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(tools)
  if(NOT SUREWARP_SANITIZE)
    add_subdirectory(bench)
  endif()
endif()
