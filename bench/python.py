#!/usr/bin/env python3
"""Times calls from Python on inputs so small that only the cost of calling shows."""

import importlib
import sys
import timeit
from collections.abc import Callable
from functools import partial

import harness
import numpy as np
import scipy.sparse

sys.path.insert(0, str(harness.BUILD / "python"))
import surewarp

CALLS = 1000


def microseconds(call: Callable[[], object]) -> str:
    return f"{1e6 * min(timeit.repeat(call, number=CALLS, repeat=9)) / CALLS:.1f}"


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--library", action="append", default=[], choices=["cupy", "torch"])
    libraries = parser.parse_args().library
    harness.print_machine()
    from_cpp = dict(harness.program_rows("calls", *libraries))
    values, graph = np.arange(8), scipy.sparse.eye(8, format="csr")
    calls = [
        ("scan", "NumPy", partial(surewarp.scan, values)),
        ("connected_components", "SciPy", partial(surewarp.connected_components, graph)),
    ]
    for name in libraries:
        there = importlib.import_module(name).arange(8)
        there = there.cuda() if name == "torch" else there
        calls.append(("scan on a card", name, partial(surewarp.scan, there)))
    harness.print_table(
        ["Call", "Arrays", "From C++, µs", "From Python, µs"],
        ([name, kind, from_cpp[name], microseconds(call)] for name, kind, call in calls),
    )


if __name__ == "__main__":
    main()
