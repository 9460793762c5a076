#!/usr/bin/env python3
"""Times every operator and type on one core beside NumPy, and then scans along each axis."""

import sys
import time
import timeit
from collections.abc import Iterator
from functools import partial
from typing import Any

import harness
import numpy as np

sys.path.insert(0, str(harness.BUILD / "python"))
import surewarp

UFUNCS: dict[str, np.ufunc] = {
    "sum": np.add,
    "product": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
TYPES = ["bool", *INTEGERS, "float32", "float64"]
RANDOM = np.random.default_rng(0)


def values_for(op: str, dtype: str, count: int) -> Any:
    """Random, but with totals that stay in range, so that the check for overflow is timed too."""
    if "float" in dtype:
        return (1 + 1e-4 * RANDOM.standard_normal(count)).astype(dtype)
    if dtype == "bool" or op not in ("sum", "product"):
        return RANDOM.integers(0, 2 if dtype == "bool" else 100, count).astype(dtype)
    if dtype.startswith("u"):
        return np.full(count, op == "product", dtype)
    signs = RANDOM.choice([-1, 1], count)
    return (signs if op == "product" else np.diff(signs, prepend=0)).astype(dtype)


def times_as_fast(values: Any, op: str, dtype: Any, axis: int = 0) -> str:
    """By the best CPU time of each, into an array that exists."""
    expected = UFUNCS[op].accumulate(values, axis, dtype)
    out = np.empty_like(expected)
    ours = partial(surewarp.scan, values, op, axis=axis, out=out, threads=1)
    numpys = partial(UFUNCS[op].accumulate, values, axis, out.dtype, expected)
    our_seconds, its_seconds = (
        min(timeit.repeat(call, timer=time.process_time, number=1, repeat=5))
        for call in (ours, numpys)
    )
    if out.dtype == np.float32 and op in ("sum", "product"):
        expected = UFUNCS[op].accumulate(values, axis, np.float64)
    if not np.allclose(out, expected, rtol=1e-6, atol=0):
        raise SystemExit(f"the {op} of {values.dtype} differs from NumPy's")
    return f"{its_seconds / our_seconds:.1f}"


def operator_rows(count: int) -> Iterator[list[str]]:
    for dtype in TYPES:
        row = [dtype]
        for op in list(UFUNCS)[: 4 if "float" in dtype else None]:
            values = values_for(op, dtype, count)
            results = dict.fromkeys([values.dtype, UFUNCS[op].accumulate(values[:1]).dtype])
            row.append("; ".join(times_as_fast(values, op, result) for result in results))
        yield row + [""] * (1 + len(UFUNCS) - len(row))


def axis_rows(count: int) -> Iterator[list[str]]:
    cases = [("sum", "int32"), ("sum", "float32"), ("sum", "float64"), ("product", "float64")]
    for columns in (2, 16, 128, 2048, count // 16):
        for axis in (0, 1):
            row = [f"{count // columns:,} by {columns:,}", str(axis)]
            for op, dtype in [*cases, ("max", "float32")]:
                values = values_for(op, dtype, count // columns * columns).reshape(-1, columns)
                row.append(times_as_fast(values, op, dtype, axis))
            yield row


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--count", type=int, default=4_000_000, help="of each array's elements")
    count = parser.parse_args().count
    print(f"Times as fast as NumPy {np.__version__}, into the same type; and into 64 bits\n")
    harness.print_table(["Type", *UFUNCS], operator_rows(count))
    cases = ["sum, int32", "sum, float32", "sum, float64", "product, float64", "max, float32"]
    harness.print_table(["Shape", "Axis", *cases], axis_rows(count))


if __name__ == "__main__":
    main()
