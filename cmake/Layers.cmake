# A layer is plain C++ plus a CUDA backend. The tests link the same plain objects a second time,
# with the backend's kernels compiled by g++ for the emulator.

find_package(Threads REQUIRED)
surewarp_find_package(PkgConfig)
surewarp_stop_if_missing()
surewarp_find_package(fmt)
find_path(SUREWARP_OPENCL_HEADERS CL/cl_icd.h)
if(NOT SUREWARP_OPENCL_HEADERS)
  surewarp_missing(OpenCL)
endif()

add_library(surewarp_internals INTERFACE)
target_include_directories(surewarp_internals INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/embedded)
target_include_directories(surewarp_internals SYSTEM INTERFACE ${SUREWARP_OPENCL_HEADERS})
target_link_libraries(surewarp_internals INTERFACE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS}
  $<$<PLATFORM_ID:Linux>:atomic>)

# Turns src/LAYER/some_name.cl into the header "LAYER/some_name.cl.hpp", which defines the
# string_view surewarp::embedded::kSomeName.
function(surewarp_embed source)
  file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR}/src ${source})
  get_filename_component(stem ${source} NAME_WE)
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

# Sets `result` to one source that includes the .cu files given, if there are any. Each unit costs
# nvcc ten seconds for the headers alone, and CMake 3.25 makes no unity builds of CUDA.
function(surewarp_join_kernels result)
  if(ARGN)
    list(TRANSFORM ARGN REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE lines)
    string(JOIN "" text ${lines})
    file(CONFIGURE OUTPUT kernels.cu CONTENT "@text@" @ONLY)
    set(${result} ${CMAKE_CURRENT_BINARY_DIR}/kernels.cu PARENT_SCOPE)
  endif()
endfunction()

# Makes the static library surewarp_NAME of the current folder, and embeds its .cl and .lua files.
# The backend has the .cu files, or without a toolkit the *absent.cpp files that stand in for them.
#   USES       the layers below it
#   PACKAGES   pkg-config names of the libraries that it needs
#   BACKEND    sources that the emulator replaces with its own
#   WITH_CUDA  the same, where they need the toolkit
#   WITHOUT    a folder that is not for this system
function(surewarp_layer name)
  cmake_parse_arguments(ARG "" "WITHOUT" "USES;PACKAGES;BACKEND;WITH_CUDA" ${ARGN})
  set(layer surewarp_${name})
  list(TRANSFORM ARG_USES PREPEND surewarp_)
  list(TRANSFORM ARG_BACKEND PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(TRANSFORM ARG_WITH_CUDA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  file(GLOB_RECURSE plain CONFIGURE_DEPENDS *.cpp)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cu)
  file(GLOB_RECURSE stand_ins CONFIGURE_DEPENDS *absent.cpp)
  file(GLOB_RECURSE texts CONFIGURE_DEPENDS *.cl *.lua)
  list(REMOVE_ITEM plain ${stand_ins} ${ARG_BACKEND} ${ARG_WITH_CUDA})
  if(ARG_WITHOUT)
    list(FILTER plain EXCLUDE REGEX "/${ARG_WITHOUT}/[^/]+$")
  endif()
  list(REMOVE_ITEM kernels ${ARG_WITH_CUDA})
  foreach(text ${texts})
    surewarp_embed(${text})
  endforeach()

  set(packages)
  foreach(package ${ARG_PACKAGES})
    surewarp_find_library(${package})
    list(APPEND packages PkgConfig::${package})
  endforeach()

  add_library(${layer}_plain OBJECT ${plain})
  target_link_libraries(${layer}_plain PRIVATE surewarp_internals ${packages})
  set_target_properties(${layer}_plain PROPERTIES UNITY_BUILD ON) # which compiles quicker
  set(objects $<TARGET_OBJECTS:${layer}_plain>)

  if(SUREWARP_HAS_CUDA)
    surewarp_join_kernels(joined ${kernels})
    set(backend ${ARG_BACKEND} ${ARG_WITH_CUDA} ${joined})
    set(runtime CUDA::cudart_static)
  else()
    set(backend ${ARG_BACKEND} ${stand_ins})
    set(runtime "")
  endif()
  if(backend)
    add_library(${layer}_backend OBJECT ${backend})
    target_link_libraries(${layer}_backend PRIVATE surewarp_internals ${runtime})
    list(APPEND objects $<TARGET_OBJECTS:${layer}_backend>)
    list(APPEND packages ${runtime})
  endif()

  add_library(${layer} STATIC ${objects})
  target_include_directories(${layer} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_compile_features(${layer} PUBLIC cxx_std_20)
  target_link_libraries(${layer} PRIVATE ${ARG_USES} surewarp_internals ${packages})
  set_target_properties(${layer} PROPERTIES
    SUREWARP_OBJECTS "${objects}" SUREWARP_PACKAGES "${packages}" SUREWARP_KERNELS "${kernels}")
endfunction()

# For inner loops, since the compiler inlines less in a large unit.
function(surewarp_compile_apart)
  set_property(SOURCE ${ARGN} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Sets `result` to what the library's layers hold together of SUREWARP_`what`.
function(surewarp_gather result what)
  set(all)
  foreach(name ${SUREWARP_LAYERS})
    get_target_property(some surewarp_${name} SUREWARP_${what})
    list(APPEND all ${some})
  endforeach()
  set(${result} ${all} PARENT_SCOPE)
endfunction()

# Gives a binary its INSTALL_RPATH at once. To change it when installing, CMake would pad it with
# empty entries, which make the loader search the working folder. The older kind of search path
# also serves the libraries that those libraries load.
function(surewarp_search_path target)
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  set_property(TARGET ${target} APPEND PROPERTY
    LINK_OPTIONS $<$<PLATFORM_ID:Linux>:LINKER:--disable-new-dtags>)
endfunction()

# Installs the libraries of a RUNTIME_DEPENDENCY_SET, but for the C and C++ runtimes.
function(surewarp_bundle dependencies destination component)
  install(RUNTIME_DEPENDENCY_SET ${dependencies}
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc..)[.]so"
    LIBRARY DESTINATION ${destination} COMPONENT ${component} EXCLUDE_FROM_ALL)
endfunction()

# Drops from a binary that was installed in `folder` what a toolchain added to its search path.
function(surewarp_forget_toolchain target folder component)
  get_target_property(path ${target} INSTALL_RPATH)
  list(JOIN path : path)
  install(CODE "file(RPATH_SET NEW_RPATH [[${path}]]
    FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/$<TARGET_FILE_NAME:${target}>\")"
    COMPONENT ${component} EXCLUDE_FROM_ALL)
endfunction()
