if(SUREWARP_PYTHON_MODULE)
  add_test(NAME python WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND env ${environment} PYTHONPATH=${PROJECT_BINARY_DIR}/python MPLBACKEND=agg
            ${Python_EXECUTABLE} -m pytest -q -rs tests/python)
endif()
