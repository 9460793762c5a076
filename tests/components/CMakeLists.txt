surewarp_tests(components EMULATED)
