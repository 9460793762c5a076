"""Every job keeps to --memory, or refuses with the amounts."""

import gzip
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from conftest import PROGRAM, run
from jobs import JOBS, OUT, UNIT

MIB = 2**20
# A child's peak starts from its parent's size, so a small parent stands between.
MEASURE = """import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(status, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def fits(words, mebibytes, folder):
    """Whether the run was done. Either way it must have kept to the cap."""
    if os.environ.get("SUREWARP_SANITIZED") == "ON":
        pytest.skip("AddressSanitizer fills memory of its own")
    line = [PROGRAM, *map(str, words), "--memory", f"{mebibytes}M", "--threads", "16"]
    measured = [sys.executable, "-S", "-c", MEASURE, *line, "--device", "cpu"]
    done = subprocess.run(measured, cwd=folder, capture_output=True, text=True, check=True)
    status, peak_kibibytes = map(int, done.stdout.split())
    assert peak_kibibytes <= 1024 * mebibytes, done.stderr
    refusal = rf"needs .* only .* of the {mebibytes}\.0 MiB of --memory; raise that to"
    assert status == 0 or (status == 3 and re.search(refusal, done.stderr)), done.stderr
    return status == 0


@pytest.mark.parametrize("job", JOBS)
def test_a_cap_below_the_programs_own_size_is_refused(job, tmp_path):
    (tmp_path / "in.txt").write_bytes(JOBS[job].text())
    done = run(*JOBS[job].words(), "--memory", "1M", cwd=tmp_path, status=3)
    assert "of the 1.0 MiB of --memory" in done.stderr
    assert not (tmp_path / OUT).exists()


@pytest.mark.parametrize("order", "CF")
def test_scan_takes_smaller_pieces(order, tmp_path):
    values = np.arange(6_000_000).reshape(2000, -1) % 1000
    np.save(tmp_path / "in.npy", np.asarray(values, order=order))
    assert fits(["scan", "in.npy", "-o", "out.npy", "--verify"], 32, tmp_path)
    assert np.array_equal(np.load(tmp_path / "out.npy"), values.cumsum())


def test_scan_plans_for_the_rows_and_keys_that_it_holds(tmp_path):
    (tmp_path / "in.csv").write_text("k,v\n" + "".join(f"{i // 3},1\n" for i in range(1_100_000)))
    words = ["scan", "in.csv", "--column", "v", "--key-column", "k", "-o", "out.npy"]
    assert [fits(words, cap, tmp_path) for cap in (32, 80)] == [False, True]


def test_a_dictionary_and_a_long_line_count(tmp_path):
    packed = subprocess.check_output(["zstd", "--long=26", "-c"], input=b"1 2\n" * (12 * MIB))
    (tmp_path / "far.zst").write_bytes(packed)
    (tmp_path / "wide.gz").write_bytes(gzip.compress(b"1" * (40 * MIB), 1))
    assert not fits(["components", "far.zst"], 40, tmp_path)
    for job in (["components"], ["index"], ["scan", "-o", "out.npy"]):
        (tmp_path / "in.gz").write_bytes(
            gzip.compress(b">a\n" * (job == ["index"])) + (tmp_path / "wide.gz").read_bytes()
        )
        assert not fits([*job, "in.gz"], 40, tmp_path)


def test_the_words_of_a_long_metis_line_count(tmp_path):
    (tmp_path / "in.graph").write_text("2 500000\n" + "2 " * 1_000_000 + "\n\n")
    done = [fits(["components", "in.graph"], cap, tmp_path) for cap in (16, 20, 24, 28, 48)]
    assert (done[0], done[-1]) == (False, True)


def test_components_reads_with_fewer_threads(tmp_path):
    lines = "".join(f"{i} {i * 7919 % 100_000}\n" for i in range(100_000)).encode()
    (tmp_path / "in.gz").write_bytes(gzip.compress(lines, 1) * 30)
    assert fits(["components", "in.gz", "--labels", "out.txt"], 40, tmp_path)


def test_components_plans_for_its_outputs(tmp_path):
    head = "%%MatrixMarket matrix coordinate pattern general\n4000000 4000000 2\n"
    (tmp_path / "in.mtx").write_text(head + "1 2\n2 3\n")
    assert fits(["components", "in.mtx", "--labels", "out.txt"], 56, tmp_path)
    for cap in (56, 72, 88):
        fits(["components", "in.mtx", "--largest", "out.mtx"], cap, tmp_path)


def test_large_work_is_refused_before_it_starts(tmp_path):
    for words in (
        ["mersenne", "-prp", 136279841, "-iters", 1],
        ["separation", "simulate", "-a", UNIT, "--stars", 5_000_000, "-o", "stars.txt"],
    ):
        assert not fits(words, 100, tmp_path)
