surewarp_tests(scan EMULATED)
