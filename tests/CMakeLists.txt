surewarp_find_package(GTest)
surewarp_find_package(rapidcheck)
if(WIN32)
  set(system windows)
  set(linux_build ${PROJECT_SOURCE_DIR}/build) # with a program to compare, and kernels in its cache
else()
  set(system linux)
  set(linux_build ${PROJECT_BINARY_DIR})
  surewarp_find_package(Boost CONFIG COMPONENTS context)
  find_library(OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
endif()
surewarp_stop_if_missing()
# The system's Python, for which the distribution packages NumPy, SciPy and pytest.
find_program(SUREWARP_PYTHON python3 HINTS /usr/bin REQUIRED)
include(GoogleTest)

if(NOT WIN32)
  add_subdirectory(emulator)
endif()

add_library(test_support OBJECT support/support.cpp support/${system}/system.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC
  surewarp_internals GTest::gmock GTest::gtest_main rapidcheck)
# Tests compile far longer than they run. But the time of mingw-w64's linker grows steeply with the
# functions in a unit, of which a little inlining leaves a third.
set(optimisation $<IF:$<PLATFORM_ID:Windows>,-Og,-O0>)
target_compile_options(test_support PRIVATE ${optimisation})
target_precompile_headers(test_support PRIVATE <algorithm> <filesystem> <functional> <future>
  <memory> <optional> <random> <span> <string> <vector> <fmt/format.h>
  <gmock/gmock.h> <gtest/gtest.h> <rapidcheck.h>)
add_library(test_real_devices OBJECT support/real_devices.cpp)
target_include_directories(test_real_devices PRIVATE .)

# A fixed seed makes property tests repeatable. PoCL's compiler leaks by design, and it replaces
# the signal stack of a thread, which ASan would try to unmap as its own when that thread ends.
# Up to GCC 13, the leak check also now and then misjudges where a loaded library keeps its
# thread-local data, and crashes there.
set(environment RC_PARAMS=seed=20261225 XDG_CACHE_HOME=${linux_build}/cache
  ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0
  LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp:print_suppressions=0)

# The first two make thousands of files, which is slow there, and test nothing of the system's. The
# last traps on a thread of PoCL's, which Wine may take for a clean exit.
set(not_under_wine */Verify.RejectsAFlippedBit*:ScanFuzz.*:*.TheBuildThatTrapsOnOverflowDoesTrap/*)

function(surewarp_test_program program objects library filter)
  add_executable(${program} $<TARGET_OBJECTS:${objects}> ${SUREWARP_MANIFEST})
  target_link_libraries(${program} PRIVATE test_support ${library} ${ARGN})
  if(WIN32) # where a process for each test would take longer than the tests
    foreach(shard 0 1 2) # or the longest suite would end on one core
      add_test(NAME ${program}.${shard} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
        COMMAND env ${environment} GTEST_TOTAL_SHARDS=3 GTEST_SHARD_INDEX=${shard}
          wine $<TARGET_FILE:${program}> --gtest_brief=1
          --gtest_filter=-*/cuda:*/opencl_gpu:${not_under_wine})
      set_tests_properties(${program}.${shard} PROPERTIES TIMEOUT 1200)
    endforeach()
    return()
  endif()
  set_target_properties(${program} PROPERTIES CROSSCOMPILING_EMULATOR "env;${environment}")
  gtest_discover_tests(${program} TEST_FILTER ${filter} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES TIMEOUT 900)
endfunction()

# Builds the .cpp files of the current folder, and of its folder for this system, as test_NAME.
#   EMULATED   link them again, as test_NAME_emulated, to run the tests that take a device
#   OCLGRIND   run the tests named *Races* again, under Oclgrind
#   LIBRARIES  oracles and the like
function(surewarp_tests name)
  cmake_parse_arguments(ARG "EMULATED;OCLGRIND" "" "LIBRARIES" ${ARGN})
  file(GLOB own CONFIGURE_DEPENDS ${system}/*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(test_${name}_objects OBJECT ${sources} ${own})
  target_link_libraries(test_${name}_objects PRIVATE test_support ${ARG_LIBRARIES})
  target_compile_options(test_${name}_objects PRIVATE ${optimisation})
  set_target_properties(test_${name}_objects PROPERTIES UNITY_BUILD ON)
  target_precompile_headers(test_${name}_objects REUSE_FROM test_support)
  surewarp_test_program(test_${name} test_${name}_objects surewarp "*"
    test_real_devices ${ARG_LIBRARIES})
  if(WIN32)
    return()
  endif()
  if(ARG_EMULATED)
    surewarp_test_program(test_${name}_emulated test_${name}_objects surewarp_emulated
      "*/emulator*" ${ARG_LIBRARIES})
  endif()
  if(ARG_OCLGRIND AND NOT SUREWARP_SANITIZE)
    add_test(NAME oclgrind.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      COMMAND tests/support/under-oclgrind.sh $<TARGET_FILE:test_${name}> ${OCLGRIND_ICD})
    if(NOT OCLGRIND_ICD)
      set_tests_properties(oclgrind.${name} PROPERTIES DISABLED ON)
    endif()
  endif()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM suites REPLACE "/.*" "")
list(REMOVE_ITEM suites emulator)
if(WIN32)
  list(REMOVE_ITEM suites cli install ports python)
else()
  list(REMOVE_ITEM suites windows)
endif()
foreach(suite ${suites})
  add_subdirectory(${suite})
endforeach()
