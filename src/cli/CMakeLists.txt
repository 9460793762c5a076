find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(surewarp_program ${sources})
set_target_properties(surewarp_program PROPERTIES OUTPUT_NAME surewarp)
target_link_libraries(surewarp_program PRIVATE
  surewarp surewarp_internals nlohmann_json::nlohmann_json)
if(SUREWARP_SANITIZE) # optimising instrumented CLI11 and JSON takes minutes
  target_compile_options(surewarp_program PRIVATE -O0)
endif()
