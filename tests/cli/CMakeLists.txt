file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME cli.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND env ${environment} SUREWARP_BUILD=${PROJECT_BINARY_DIR}
            SUREWARP_SANITIZED=${SUREWARP_SANITIZE} ${SUREWARP_PYTHON} -m pytest -q -rs ${script})
  set_tests_properties(cli.${name} PROPERTIES TIMEOUT 1200 COST 10)
endforeach()
