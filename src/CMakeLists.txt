# Ninja starts units in this order, and the program's is the longest.
if(SUREWARP_PROGRAM OR SUREWARP_PYTHON_MODULE)
  add_subdirectory(cli)
  add_subdirectory(boinc)
endif()
foreach(layer ${SUREWARP_LAYERS})
  add_subdirectory(${layer})
endforeach()
foreach(job ${SUREWARP_JOBS})
  add_library(surewarp::${job} ALIAS surewarp_${job})
endforeach()

# The program, the Python module and the tests link the static libraries.
add_library(surewarp INTERFACE)
list(TRANSFORM SUREWARP_LAYERS PREPEND surewarp_ OUTPUT_VARIABLE libraries)
target_link_libraries(surewarp INTERFACE ${libraries})

# The shared library shows only the public API. Windows gets the program alone.
if(WIN32)
  return()
endif()
surewarp_gather(objects OBJECTS)
surewarp_gather(packages PACKAGES)
add_library(surewarp_shared SHARED ${objects})
add_library(surewarp::surewarp ALIAS surewarp_shared)
target_include_directories(surewarp_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(surewarp_shared PUBLIC cxx_std_20)
target_link_libraries(surewarp_shared PRIVATE surewarp_internals ${packages})
set_target_properties(surewarp_shared PROPERTIES OUTPUT_NAME surewarp EXPORT_NAME surewarp
  LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_options(surewarp_shared PRIVATE
  $<$<PLATFORM_ID:Linux>:LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map>)
