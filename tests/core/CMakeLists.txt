surewarp_tests(core)
