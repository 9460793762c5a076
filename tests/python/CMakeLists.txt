if(SUREWARP_PYTHON_MODULE)
  add_test(NAME python WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND env ${environment} MPLBACKEND=agg SUREWARP_REQUIRE_LIBRARIES=1
            PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_BINARY_DIR}/unpacked/python
            ${Python_EXECUTABLE} -m pytest -q -rs tests/python)
endif()
