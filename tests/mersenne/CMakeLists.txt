surewarp_tests(mersenne OCLGRIND)
