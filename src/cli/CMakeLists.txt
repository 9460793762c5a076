surewarp_find_package(CLI11)
surewarp_find_package(nlohmann_json)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
foreach(job ${SUREWARP_ALL_JOBS})
  string(TOUPPER ${job} upper)
  if(job IN_LIST SUREWARP_JOBS)
    list(APPEND jobs SUREWARP_WITH_${upper})
  else()
    list(FILTER sources EXCLUDE REGEX ^${job})
  endif()
endforeach()
if(NOT mersenne IN_LIST SUREWARP_JOBS)
  list(FILTER sources EXCLUDE REGEX ^gimps/)
endif()

list(REMOVE_ITEM sources entry.cpp)
add_library(surewarp_cli STATIC ${sources})
set_target_properties(surewarp_cli PROPERTIES UNITY_BUILD ON)
target_compile_definitions(surewarp_cli PRIVATE ${jobs})
target_link_libraries(surewarp_cli PRIVATE
  surewarp surewarp_boinc surewarp_internals nlohmann_json::nlohmann_json)
# Little time is spent here, and optimising CLI11 and JSON takes minutes. As one unit, their
# templates are compiled once.
target_compile_options(surewarp_cli PRIVATE $<IF:$<BOOL:${SUREWARP_SANITIZE}>,-O0,-O1>)

if(SUREWARP_PROGRAM)
  add_executable(surewarp_program entry.cpp ${SUREWARP_MANIFEST})
  set_target_properties(surewarp_program PROPERTIES OUTPUT_NAME surewarp)
  target_link_libraries(surewarp_program PRIVATE surewarp_cli surewarp_internals)
endif()
