add_executable(other_program other_program.cpp ${SUREWARP_MANIFEST})

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME windows.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND env ${environment} SUREWARP_BUILD=${linux_build} SUREWARP_WINDOWS=${PROJECT_BINARY_DIR}
            PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli ${SUREWARP_PYTHON} -m pytest -q -rs ${script})
  set_tests_properties(windows.${name} PROPERTIES TIMEOUT 1200)
endforeach()
