"""Tests of the Python package, which must be importable."""

import contextlib
import importlib
import os

import numpy as np
import pytest
import surewarp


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
