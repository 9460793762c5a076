surewarp_tests(index EMULATED)
