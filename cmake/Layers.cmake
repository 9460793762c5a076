# The library is plain C++ plus a CUDA backend. The tests link the same plain objects a second
# time, with the backend's kernels compiled by g++ for the emulator.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)

add_library(surewarp_internals INTERFACE)
target_include_directories(surewarp_internals INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/embedded)
target_link_libraries(surewarp_internals INTERFACE fmt::fmt Threads::Threads atomic ${CMAKE_DL_LIBS})

add_library(surewarp_plain OBJECT)
add_library(surewarp_backend OBJECT)
target_link_libraries(surewarp_plain PRIVATE surewarp_internals)
target_link_libraries(surewarp_backend PRIVATE surewarp_internals)

# Turns src/LAYER/some_name.cl into the header "LAYER/some_name.cl.hpp", which defines the
# string_view surewarp::embedded::kSomeName.
function(surewarp_embed file)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR}/src ${source})
  get_filename_component(stem ${file} NAME_WE)
  string(REPLACE "_" ";" words ${stem})
  set(name k)
  foreach(word ${words})
    string(SUBSTRING ${word} 0 1 initial)
    string(SUBSTRING ${word} 1 -1 rest)
    string(TOUPPER ${initial} initial)
    string(APPEND name ${initial}${rest})
  endforeach()
  file(READ ${source} text)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.hpp.in
    ${PROJECT_BINARY_DIR}/embedded/${relative}.hpp @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
endfunction()

# Adds the current folder to the library.
#   SOURCES       plain C++
#   CUDA_KERNELS  .cu files, which the emulator compiles too
#   WITH_CUDA     what only the real backend has; the emulator brings its own
#   WITHOUT_CUDA  what stands in for both when there is no toolkit
#   KERNEL_TEXTS  portable kernels, to embed
#   PACKAGES      pkg-config names of the libraries it uses
function(surewarp_layer)
  cmake_parse_arguments(ARG "" ""
    "SOURCES;CUDA_KERNELS;WITH_CUDA;WITHOUT_CUDA;KERNEL_TEXTS;PACKAGES" ${ARGN})
  target_sources(surewarp_plain PRIVATE ${ARG_SOURCES})
  if(SUREWARP_HAS_CUDA)
    target_sources(surewarp_backend PRIVATE ${ARG_CUDA_KERNELS} ${ARG_WITH_CUDA})
  else()
    target_sources(surewarp_backend PRIVATE ${ARG_WITHOUT_CUDA})
  endif()
  list(TRANSFORM ARG_CUDA_KERNELS PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  set_property(GLOBAL APPEND PROPERTY SUREWARP_CUDA_KERNELS ${ARG_CUDA_KERNELS})
  foreach(file ${ARG_KERNEL_TEXTS})
    surewarp_embed(${file})
  endforeach()
  foreach(package ${ARG_PACKAGES})
    pkg_check_modules(${package} REQUIRED QUIET IMPORTED_TARGET GLOBAL ${package})
    set_property(GLOBAL APPEND PROPERTY SUREWARP_PACKAGES PkgConfig::${package})
    # Per folder, so that a new dependency does not recompile the other layers.
    set_property(SOURCE ${ARG_SOURCES} TARGET_DIRECTORY surewarp_plain
      APPEND PROPERTY COMPILE_OPTIONS ${${package}_CFLAGS})
  endforeach()
endfunction()

# What a relocatable package leaves to the machine: the C and C++ runtimes.
set(SUREWARP_HOST_LIBRARIES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc..)[.]so")
