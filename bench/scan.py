#!/usr/bin/env python3
"""Times the scan on the card beside CUB, in memory beside a copy, and of files beside NumPy."""

import sys
from collections.abc import Iterator
from pathlib import Path

import harness

MAKE = "import sys, numpy as np; np.save(sys.argv[1], np.random.randint(-999, 999, 1 << 27))"
NUMPY = "import sys, numpy as np; np.save(sys.argv[2], np.load(sys.argv[1]).cumsum())"


def file_rows(folder: Path) -> Iterator[list[str]]:
    source, ours, theirs = (folder / name for name in ("in.npy", "ours.npy", "theirs.npy"))
    harness.timed([sys.executable, "-c", MAKE, source])  # a child inherits its parent's peak memory
    yield harness.process_row(
        "NumPy", harness.timed([sys.executable, "-c", NUMPY, source, theirs], 3)
    )
    for device in ("cpu", "gpu"):
        command = [harness.PROGRAM, "scan", source, "-o", ours, "--device", device, "--quiet"]
        yield harness.process_row(f"surewarp, {device}", harness.timed(command, 3))
        harness.timed(["cmp", ours, theirs])


def main() -> None:
    options = harness.parser(__doc__).parse_args()
    harness.print_machine()
    harness.print_table(
        [
            "Elements",
            "Type",
            "surewarp, ms",
            "CUB, ms",
            "Copy, ms",
            "surewarp / copy",
            "CUB / copy",
        ],
        harness.program_rows("scan_kernel"),
    )
    harness.print_table(
        ["Type", "surewarp, GB/s", "memcpy, GB/s", "Ratio"], harness.program_rows("scan_host")
    )
    with harness.scratch_folder(options) as folder:
        harness.print_table(["1 GiB of i64", "Seconds", "Peak MB"], file_rows(Path(folder)))


if __name__ == "__main__":
    main()
