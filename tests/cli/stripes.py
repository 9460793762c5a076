"""A work unit that is long enough to be cut short, for the tests of checkpoints and of BOINC."""

import contextlib
import re
import subprocess
import time

from conftest import DATA

SETS = [[0.99, q] + [-1.5, 180, 20, 1.1, -2.3, 1.8] * 4 for q in (0.6, 0.7, 0.8)]
BUNDLE = ["-f", "-np", 78, "-p", *(value for each in SETS for value in each)]
GRIDS = {"short": (20, 40, 4), "long": (70, 160, 30), "endless": (7000, 8000, 3200)}


def write_unit(path, length):
    """With --full-sum, a set takes a moment, some tenths of a second, or days."""
    text = (DATA / "separation" / "small-19.txt").read_text()
    for axis, steps in zip(("r", "mu", "nu"), GRIDS[length], strict=True):
        text = re.sub(rf"(?m)^({axis}\[min,max,steps\].*,).*$", rf"\g<1> {steps}", text)
    path.write_text(text)


def write_stars(path):
    path.write_bytes((DATA / "separation" / "simulated-19.txt").read_bytes())


def write_inputs(folder, length):
    write_unit(folder / "astronomy_parameters.txt", length)
    write_stars(folder / "stars.txt")


def likelihoods(log):
    """Each search_likelihood in a log, with the number of its set."""
    found = re.findall(r"<search_likelihood(\d*)> (\S+) </search_likelihood\1>", log)
    return [(int(number or 0), float(value)) for number, value in found]


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()
