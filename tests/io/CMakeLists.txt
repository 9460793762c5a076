surewarp_tests(io)
