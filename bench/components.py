#!/usr/bin/env python3
"""Times components of edge lists on the card, and of files as a whole process."""

import sys
from collections.abc import Iterator
from pathlib import Path

import harness

SCIPY = (
    "import sys, scipy.io, scipy.sparse.csgraph as g;"
    "print(g.connected_components(scipy.io.mmread(sys.argv[1]))[0])"
)
COUNTS = {"kron 22 16": 1_798_991, "tiny 30000000 4": 30_000_000}


def file_rows(path: Path, with_scipy: bool) -> Iterator[list[str]]:
    for graph, count in COUNTS.items():
        harness.timed([harness.BUILD / "make-graph", *graph.split(), path])
        for device in ("cpu", "gpu"):
            command = [harness.PROGRAM, "components", path, "--device", device, "--json", "--quiet"]
            timing = harness.timed(command, 5 if device == "cpu" else 3)
            if timing.json()["components"] != count:
                raise SystemExit(f"wrong count for {graph} on {device}")
            yield [graph, *harness.process_row(f"surewarp, {device}", timing)]
        if with_scipy:
            timing = harness.timed([sys.executable, "-c", SCIPY, path])
            yield [graph, *harness.process_row("SciPy", timing)]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--scipy", action="store_true", help="time SciPy too, which takes a minute")
    options = parser.parse_args()
    harness.print_machine()
    harness.print_table(
        ["Graph", "Vertices", "Edges", "Components", "To roots, ms", "To canonical labels, ms"],
        harness.program_rows("components_kernel"),
    )
    with harness.scratch_folder(options) as folder:
        rows = file_rows(Path(folder) / "graph.mtx", options.scipy)
        harness.print_table(["File", "Program", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main()
