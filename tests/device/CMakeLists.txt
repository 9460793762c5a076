surewarp_tests(device EMULATED)
