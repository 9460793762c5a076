surewarp_tests(scan EMULATED)

# This test has kernels of its own, so each backend compiles it.
file(CONFIGURE OUTPUT custom_test.cu.cpp CONTENT "#include \"scan/custom_test.cu\"\n")
target_sources(test_scan_emulated PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/custom_test.cu.cpp)
target_include_directories(test_scan_emulated BEFORE PRIVATE ../emulator)
target_compile_options(test_scan_emulated PRIVATE -O1 -fno-strict-aliasing -Wno-unknown-pragmas)

if(SUREWARP_HAS_CUDA)
  target_sources(test_scan PRIVATE custom_test.cu)
  # A user has only the include folder, and none of our compiler flags.
  add_test(NAME ScanHeader.CompilesAlone WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 -Werror all-warnings -Wno-deprecated-gpu-targets
      -Iinclude -c examples/scan_custom.cu -o ${CMAKE_CURRENT_BINARY_DIR}/scan_custom.o)
endif()
