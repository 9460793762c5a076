surewarp_tests(separation OCLGRIND)
