surewarp_tests(scan EMULATED)
if(WIN32)
  return()
endif()

# This test has kernels of its own, so each backend compiles it.
file(CONFIGURE OUTPUT custom_test.cu.cpp CONTENT "#include \"scan/custom_test.cu\"\n")
target_sources(test_scan_emulated PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/custom_test.cu.cpp)
target_include_directories(test_scan_emulated BEFORE PRIVATE ../emulator)
target_compile_options(test_scan_emulated PRIVATE -O1 -fno-strict-aliasing -Wno-unknown-pragmas)

if(SUREWARP_HAS_CUDA)
  target_sources(test_scan PRIVATE custom_test.cu)

  # A user of scan.cuh has only the include folder: no library, and none of our compiler flags.
  set(nvcc ${CMAKE_CUDA_COMPILER} -std=c++17 -arch=compute_75 -Werror all-warnings
    -I${PROJECT_SOURCE_DIR}/include)
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND nvcc -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  set(program ${PROJECT_BINARY_DIR}/test_scan_header)
  add_test(NAME ScanHeader.BuildsAlone
    COMMAND ${nvcc} ${CMAKE_CURRENT_SOURCE_DIR}/thrust_test.cu -o ${program})
  add_test(NAME ScanHeader.TakesThrustsIterators COMMAND ${program})
  set_tests_properties(ScanHeader.BuildsAlone PROPERTIES FIXTURES_SETUP scan_header)
  set_tests_properties(ScanHeader.TakesThrustsIterators PROPERTIES FIXTURES_REQUIRED scan_header
    SKIP_RETURN_CODE 77)

  set(manual ${PROJECT_SOURCE_DIR}/docs/scan.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
  file(READ ${manual} page)
  string(REGEX MATCH "```cuda\n([^`]+)```" block "${page}")
  file(CONFIGURE OUTPUT first_example.cu CONTENT "${CMAKE_MATCH_1}")
  add_test(NAME ScanHeader.ManualsExampleBuilds COMMAND ${nvcc} first_example.cu -o first_example)
endif()
