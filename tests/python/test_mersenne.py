"""Mersenne numbers beside Python's own arithmetic."""

import surewarp


def test_mersenne_tests_resume_and_find_factors(tmp_path):
    assert surewarp.mersenne(521, "LL").prime is True
    stopped = surewarp.mersenne(1277, folder=tmp_path, iterations=100)
    assert (stopped.finished, stopped.prime) == (False, None)
    assert stopped.res64 == pow(3, 2**100, 2**1277 - 1) % 2**64
    done = surewarp.mersenne(1277, folder=tmp_path)
    assert (done.prime, done.res64) == (False, pow(3, 2**1277 - 2, 2**1277 - 1) % 2**64)
    assert surewarp.mersenne(11, known_factors=[23]).prime
    assert surewarp.mersenne(11, known_factors="23").prime
    assert surewarp.mersenne(20023, "pm1", b1=1000, b2=20000).factor == 1235434157297
