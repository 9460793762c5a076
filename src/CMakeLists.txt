add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(device)
add_subdirectory(boinc)
add_subdirectory(scan)
add_subdirectory(components)
add_subdirectory(index)
add_subdirectory(mersenne)
add_subdirectory(separation)

# Users link the shared library, which shows only the public API. The program, the Python module
# and the tests link the static one.
get_property(packages GLOBAL PROPERTY SUREWARP_PACKAGES)
if(SUREWARP_HAS_CUDA)
  target_link_libraries(surewarp_backend PRIVATE CUDA::cudart_static)
  list(APPEND packages CUDA::cudart_static)
endif()
add_library(surewarp STATIC)
add_library(surewarp_shared SHARED)
add_library(surewarp::surewarp ALIAS surewarp_shared)
foreach(library surewarp surewarp_shared)
  target_sources(${library} PRIVATE
    $<TARGET_OBJECTS:surewarp_plain> $<TARGET_OBJECTS:surewarp_backend>)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${library} PUBLIC cxx_std_20)
  target_link_libraries(${library} PRIVATE surewarp_internals ${packages})
endforeach()
set_target_properties(surewarp_shared PROPERTIES OUTPUT_NAME surewarp EXPORT_NAME surewarp
  LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_options(surewarp_shared PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_subdirectory(cli)
