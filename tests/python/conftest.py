"""Tests of the Python package, which must be importable."""

import contextlib
import importlib
import os
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

import numpy as np
import pytest
import surewarp

ROOT = Path(__file__).resolve().parents[2]
UNIT = ROOT / "tests" / "data" / "separation" / "small-86-cut.txt"
STRIPE = UNIT.with_name("stripe.lua")


def need(name):
    """A library of requirements.txt, which ctest does not let a test go without."""
    required = "SUREWARP_REQUIRE_LIBRARIES" in os.environ
    return importlib.import_module(name) if required else pytest.importorskip(name)


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(actual, expected)


def clusters_by_search(sources, targets):
    """The rows of id and smallest id of its component, in order. None is no id."""
    neighbours = {end: [] for end in (*sources, *targets) if end is not None}
    for source, target in zip(sources, targets, strict=True):
        if source is not None and target is not None:
            neighbours[source].append(target)
            neighbours[target].append(source)
    smallest = {}
    for start in sorted(neighbours):
        reached = [start]
        while reached:
            if (vertex := reached.pop()) not in smallest:
                smallest[vertex] = start
                reached += neighbours[vertex]
    return sorted(smallest.items())


def run_script(script, *arguments):
    """What a fresh interpreter prints. It must end with status 0, and complain of nothing."""
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(autouse=True)
def unexpected_warnings_fail():
    with warnings.catch_warnings():
        warnings.simplefilter("error", surewarp.SurewarpWarning)
        yield


class Library:
    """One array library, so that one test body serves them all."""

    def __init__(self, name):
        self.name = name
        self.module = np
        if name == "numpy":
            return
        if "SUREWARP_REQUIRE_GPU" not in os.environ and not surewarp.cards():
            pytest.skip(f"no GPU for {name}")
        self.module = pytest.importorskip(name)

    def array(self, values):
        if self.name == "torch":
            return self.module.from_numpy(values).cuda()
        return self.module.asarray(values)

    def matrix(self, csr):
        if self.name == "torch":
            parts = map(self.array, (csr.indptr, csr.indices, csr.data))
            return self.module.sparse_csr_tensor(*parts, csr.shape)
        if self.name == "cupy":
            return importlib.import_module("cupyx.scipy.sparse").csr_matrix(csr.astype(float))
        return csr

    def fetch(self, array):
        if self.name == "torch":
            return array.cpu().numpy()
        return array.get() if self.name == "cupy" else array

    def side_stream(self):
        if self.name == "torch":
            return self.module.cuda.stream(self.module.cuda.Stream())
        if self.name == "cupy":
            return self.module.cuda.Stream(non_blocking=True)
        return contextlib.nullcontext()


@pytest.fixture(params=["numpy", "cupy", "torch"])
def library(request):
    return Library(request.param)
