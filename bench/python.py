#!/usr/bin/env python3
"""Times calls from Python on inputs so small that only the cost of calling shows."""

import sys
import timeit
from collections.abc import Callable

import harness
import numpy as np
import scipy.sparse

sys.path.insert(0, str(harness.BUILD / "python"))
import surewarp

CALLS = 5000


def main() -> None:
    harness.parser(__doc__).parse_args()
    harness.print_machine()
    values, graph = np.arange(8), scipy.sparse.eye(8, format="csr")
    calls: dict[str, Callable[[], object]] = {
        "scan": lambda: surewarp.scan(values),
        "connected_components": lambda: surewarp.connected_components(graph),
    }
    from_cpp = dict(harness.program_rows("calls"))
    rows = []
    for name, call in calls.items():
        microseconds = 1e6 * min(timeit.repeat(call, number=CALLS, repeat=9)) / CALLS
        rows.append([f"`{name}`", from_cpp[name], f"{microseconds:.1f}"])
    harness.print_table(["Call", "From C++, µs", "From Python, µs"], rows)


if __name__ == "__main__":
    main()
