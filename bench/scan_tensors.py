#!/usr/bin/env python3
"""Times whole calls that scan tensors on the card, beside PyTorch, CuPy and a copy."""

import statistics
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cupy
import harness
import torch

sys.path.insert(0, str(harness.BUILD / "python"))
import surewarp.torch

Case = tuple[tuple[int, ...], int, str]

TUNED: list[Case] = [
    ((2**24, 2), 0, "float32"),
    ((2**21, 128), 0, "float32"),
    ((2**24, 16), 1, "float32"),
    ((16384, 16384), 0, "float32"),
    ((16384, 16384), 1, "float32"),
    ((2048, 131072), 1, "float32"),
    ((64, 4096, 1024), 1, "bfloat16"),
    ((2**28,), 0, "bfloat16"),
]
OTHERS: list[Case] = [
    ((4, 40_000_000), 0, "float32"),
    ((300, 500_001), 0, "float32"),
    ((512, 48, 4096), 1, "float32"),
    ((32, 12, 512, 512), 2, "float16"),
    ((32, 12, 512, 512), 3, "float16"),
    ((3000, 32000), 1, "float32"),
    ((600_000, 197), 1, "float32"),
    ((9_000_000, 7), 1, "float64"),
    ((2_000_000, 24), 0, "float64"),
    ((8192, 8192), 1, "bool"),
    ((8192, 8192), 0, "int64"),
    ((40, 3000, 700), 1, "complex64"),
    ((200_000_003,), 0, "float32"),
    ((64, 1000), 1, "float32"),
]


def milliseconds(work: Callable[[], Any]) -> float:
    """The median of 9 runs after a first, or one run if that is slow."""
    times: list[float] = []
    while len(times) < 10 and (len(times) < 2 or times[-1] < 30):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        work()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop))
    return statistics.median(times[1:])


def random_tensor(shape: tuple[int, ...], dtype: str) -> Any:
    """Of small whole numbers, whose sums are exact in any order."""
    return torch.randint(-1, 2, shape, device="cuda", dtype=torch.int8).to(getattr(torch, dtype))


def sum_rows(cases: list[Case]) -> Iterator[list[str]]:
    for shape, dim, dtype in cases:
        x = random_tensor(shape, dtype)
        sums = surewarp.torch.cumsum(x, dim)
        exact = torch.promote_types(sums.dtype, torch.float32) if sums.itemsize == 2 else sums.dtype
        lines = x.movedim(dim, -1)
        expected = torch.cumsum(
            lines if lines.ndim == 1 else lines[-1].contiguous(), -1, dtype=exact
        )
        found = sums.movedim(dim, -1)
        if not torch.equal(found if lines.ndim == 1 else found[-1], expected.to(sums.dtype)):
            raise SystemExit(f"the sums of {shape} differ from PyTorch's")
        source = torch.empty((x.nbytes + sums.nbytes) // 2, dtype=torch.uint8, device="cuda")
        copy = milliseconds(partial(torch.empty_like(source).copy_, source))
        ours = milliseconds(partial(surewarp.torch.cumsum, x, dim))
        peers = [milliseconds(partial(torch.cumsum, x, dim))]
        if dtype != "bfloat16":
            peers.append(milliseconds(partial(cupy.cumsum, cupy.from_dlpack(x), dim)))
        case = [" by ".join(f"{size:,}" for size in shape), str(dim), dtype]
        times = [*map(harness.figure, (copy, ours, *peers)), ""][:4]
        yield [*case, *times, f"{copy / ours:.2f}", f"{min(peers) / ours:.2f}"]


def other_rows() -> Iterator[list[str]]:
    x = torch.randn(64, 4096, 512, device="cuda")
    a = torch.rand_like(x)
    for dim in (1, 2):
        ours = milliseconds(partial(surewarp.torch.logcumsumexp, x, dim))
        its = milliseconds(partial(torch.logcumsumexp, x, dim))
        recurrence = milliseconds(partial(surewarp.torch.linear_recurrence, a, x, dim))
        yield [str(dim), *map(harness.figure, (ours, its, recurrence))]


def main() -> None:
    harness.parser(__doc__).parse_args()
    print(f"{torch.cuda.get_device_name()}\n")
    peers = [f"PyTorch {torch.__version__.split('+')[0]}, ms", f"CuPy {cupy.__version__}, ms"]
    header = ["Shape", "Axis", "Type", "Copy, ms", "surewarp, ms", *peers, "Of a copy's rate"]
    for cases in (TUNED, OTHERS):
        harness.print_table([*header, harness.RATIO], sum_rows(cases))
    header = ["Axis", "`logcumsumexp`, ms", "In PyTorch, ms", "`linear_recurrence`, ms"]
    harness.print_table(header, other_rows())


if __name__ == "__main__":
    main()
