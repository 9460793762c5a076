#!/usr/bin/env python3
"""Times the scan on the card beside CUB, in memory beside a copy, and of files beside NumPy."""

import sys
from collections.abc import Iterator
from pathlib import Path

import harness

MAKE = "import sys, numpy as np; np.save(sys.argv[1], np.random.randint(-999, 999, 1 << 27))"
NUMPY = "import sys, numpy as np; np.save(sys.argv[2], np.load(sys.argv[1]).cumsum())"

NUMPY_IN_MEMORY = """
import sys, timeit, numpy as np
kind = np.dtype(sys.argv[1])
values = np.resize(np.arange(-127, 128, dtype=kind), (1 << 30) // kind.itemsize)
sums = values.copy()
seconds = timeit.repeat(lambda: values.cumsum(dtype=kind, out=sums), number=1, repeat=3)
print(f"{values.nbytes / sorted(seconds)[1] / 1e9:.1f}", end="")
"""
KERNEL_HEADER = [
    "Elements",
    "Type",
    "Whole call, wrapping, ms",
    "Kernel, checked, ms",
    "CUB, ms",
    "Copy, ms",
    "surewarp / copy",
    "CUB / copy",
]


def host_rows() -> Iterator[list[str]]:
    for row in harness.program_rows("scan_host"):
        kind = f"{row[0][0]}{int(row[0][1:]) // 8}"
        yield [*row, harness.timed([sys.executable, "-c", NUMPY_IN_MEMORY, kind]).stdout]


def file_rows(folder: Path, devices: list[str]) -> Iterator[list[str]]:
    source, ours, theirs = (folder / name for name in ("in.npy", "ours.npy", "theirs.npy"))
    harness.timed([sys.executable, "-c", MAKE, source])  # a child inherits its parent's peak memory
    yield harness.process_row(
        "NumPy", harness.timed([sys.executable, "-c", NUMPY, source, theirs], 3)
    )
    for device in devices:
        command = [harness.PROGRAM, "scan", source, "-o", ours, "--device", device, "--quiet"]
        yield harness.process_row(f"surewarp, {device}", harness.timed(command, 3))
        harness.timed(["cmp", ours, theirs])


def main() -> None:
    options = harness.parser(__doc__).parse_args()
    harness.print_machine()
    devices = ["cpu", "gpu"] if harness.inventory()["cuda"] else ["cpu"]
    if "gpu" in devices:
        harness.print_table(KERNEL_HEADER, harness.program_rows("scan_kernel"))
    harness.print_table(
        ["Type", "surewarp, GB/s", "memcpy, GB/s", "Ratio", "NumPy, GB/s"], host_rows()
    )
    with harness.scratch_folder(options) as folder:
        harness.print_table(
            ["1 GiB of i64", "Seconds", "Peak MB"], file_rows(Path(folder), devices)
        )


if __name__ == "__main__":
    main()
