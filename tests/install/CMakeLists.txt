if(NOT SUREWARP_SANITIZE)
  foreach(way cmake archive deb one-job)
    add_test(NAME install.${way} COMMAND env SUREWARP_BUILD=${PROJECT_BINARY_DIR}
      ${CMAKE_CURRENT_SOURCE_DIR}/try.sh ${way})
    set_tests_properties(install.${way} PROPERTIES RESOURCE_LOCK man_page)
  endforeach()
endif()
