#!/usr/bin/env python3
"""Times the scan on the card beside CUB, in memory beside a copy, and of files beside NumPy."""

import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import harness

MAKE = """
import sys, numpy as np
values = np.random.default_rng(0).integers(-99, 100, int(sys.argv[2]))
np.save(sys.argv[1], values.astype(sys.argv[3]))
"""
FILES = [
    (1 << 27, "int64"),
    (100_000_000, "float32"),
    (60_000_000, "int16"),
    (5_000_000, "float64"),
]
NUMPY = "import sys, numpy as np; np.save(sys.argv[2], np.load(sys.argv[1]).cumsum())"

NUMPY_IN_MEMORY = """
import sys, timeit, numpy as np
kind = np.dtype(sys.argv[1])
values = np.resize(np.arange(-127, 128, dtype=kind), (1 << 30) // kind.itemsize)
sums = values.copy()
seconds = timeit.repeat(lambda: values.cumsum(dtype=kind, out=sums), number=1, repeat=3)
print(f"{values.nbytes / sorted(seconds)[1] / 1e9:.1f}", end="")
"""


def print_card_table() -> None:
    [peer], *rows = harness.program_rows("scan_kernel")
    harness.print_table(
        ["Elements", "Operator", "Type", "Copy, ms", "surewarp, ms", f"{peer}, ms", harness.RATIO],
        (
            [*case, harness.figure(float(copy)), *harness.comparison(float(ours), float(theirs))]
            for *case, copy, ours, theirs in rows
        ),
    )


def host_rows() -> Iterator[list[str]]:
    for row in harness.program_rows("scan_host"):
        kind = f"{row[0][0]}{int(row[0][1:]) // 8}"
        yield [*row, harness.timed([sys.executable, "-c", NUMPY_IN_MEMORY, kind]).stdout]


def file_rows(folder: Path) -> Iterator[list[str]]:
    source, our_sums, its_sums = (folder / name for name in ("in.npy", "ours.npy", "theirs.npy"))
    for count, kind in FILES:
        # In another process, since a child inherits its parent's peak memory.
        harness.timed([sys.executable, "-c", MAKE, source, count, kind])
        peer = harness.timed([sys.executable, "-c", NUMPY, source, its_sums], 3)
        ours = harness.timed([harness.PROGRAM, "scan", source, "-o", our_sums, "--quiet"], 3)
        harness.timed(["cmp", our_sums, its_sums])
        memory = f"{harness.megabytes(ours)}; {harness.megabytes(peer)}"
        yield [f"{count:,} of {kind}", *harness.comparison(ours.seconds, peer.seconds), memory]


def main() -> None:
    options = harness.parser(__doc__).parse_args()
    harness.print_machine()
    if harness.inventory()["cuda"]:
        print_card_table()
    harness.print_table(
        ["Type", "surewarp, GB/s", "memcpy, GB/s", "Ratio", "NumPy, GB/s"], host_rows()
    )
    with harness.scratch_folder(options) as folder:
        peer = [f"NumPy {version('numpy')}, s", harness.RATIO]
        header = ["File", "surewarp, s", *peer, "Peak MB of each"]
        harness.print_table(header, file_rows(Path(folder)))


if __name__ == "__main__":
    main()
