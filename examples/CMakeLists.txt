# Each example sees only the public API, checks its own result, and is run as a test. One that
# needs a card and finds none exits with 77.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(SUREWARP_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS *.cu)
endif()
foreach(source ${sources} ${cuda_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE surewarp::surewarp)
  add_test(NAME example.${name} COMMAND example_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(example.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
