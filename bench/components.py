#!/usr/bin/env python3
"""Times components of graphs on the card, and of files as a whole process, beside the peers."""

import argparse
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import harness
import numpy as np
import numpy.typing as npt
import scipy.sparse
from scipy.sparse.csgraph import connected_components

Words = npt.NDArray[np.int32]

SCIPY = (
    "import sys, scipy.io, scipy.sparse.csgraph as g;"
    "print(g.connected_components(scipy.io.mmread(sys.argv[1]))[0])"
)
COUNTS = {"kron 22 16": 1_798_991, "tiny 30000000 4": 30_000_000}
# For each graph, the best of 20 to 30 variants on an H100.
GCONN_VARIANTS = {
    "kron 24 16": "SAMPLE REMCAS_NAIVE_SPLIT_ONE",
    "uniform 24 16": "SAMPLE ASYNC_A_SPLIT",
    "grid 5000 70": "SAMPLE REMCAS_NAIVE_SPLIT_ONE",
    "tiny 30000000 4": "CSR REMCAS_NAIVE_SPLIT_ONE",
    "path 20000000 0": "IHOOK REMCAS_NAIVE_SPLIT_ONE",
    "path 20000000 1": "SAMPLE REMCAS_NAIVE_SPLIT_ONE",
}
OURS = ["Vertices", "To roots, ms", "To canonical labels, ms", "Whole call, ms"]


def make_graph(graph: str, path: Path) -> Path:
    harness.timed([harness.BUILD / "make-graph", *graph.split(), path])
    return path


def card_rows(*arguments: object) -> list[list[str]]:
    return harness.program_rows("components_kernel", *arguments)


def edge_rows() -> Iterator[list[str]]:
    yield from card_rows("edges")


def read_csr(graph: str, folder: Path) -> tuple[Words, Words]:
    """The columns and the offsets, which `card_rows` left in the folder."""
    columns, offsets = (folder / f"{graph}.{part}" for part in ("columns", "offsets"))
    return np.memmap(columns, np.int32), np.memmap(offsets, np.int32)


def write_for_gconn(graph: str, folder: Path) -> Path:
    """It takes the size from the file that is named, and the sorted arcs from two beside it."""
    columns, offsets = read_csr(graph, folder)
    vertices = len(offsets) - 1
    sources = np.repeat(np.arange(vertices, dtype=np.int32), np.diff(offsets))
    np.stack([sources, columns], axis=1).tofile(folder / "peer.mtx.sorted")
    (folder / "peer.mtx.sorted_e").write_text(str(len(columns)))
    banner = "%%MatrixMarket matrix coordinate pattern symmetric"
    (folder / "peer.mtx").write_text(f"{banner}\n{vertices} {vertices} {len(columns) // 2}\n")
    return folder / "peer.mtx"


def symmetric_rows(folder: Path, gconn: str | None) -> Iterator[list[str]]:
    """GConn prints the milliseconds that its kernels took."""
    if gconn is None:
        yield from ([*row, "", ""] for row in card_rows("symmetric"))
        return
    ratios = []
    for row in card_rows("symmetric", folder):
        if row[0] not in GCONN_VARIANTS:
            yield [*row, "", ""]
            continue
        command = [gconn, write_for_gconn(row[0], folder), "SYM", *GCONN_VARIANTS[row[0]].split()]
        peer = float(harness.timed(command).stdout.split(",")[0])
        ratio = peer / float(row[2])
        ratios += [] if row[0].startswith("path") else [ratio]
        yield [*row, f"{peer:.2f}", f"{ratio:.2f}"]
    yield ["geometric mean, without paths", *[""] * 5, f"{statistics.geometric_mean(ratios):.2f}"]


def scipy_strong_milliseconds(graph: str, folder: Path) -> float:
    columns, offsets = map(np.array, read_csr(graph, folder))
    shape = (len(offsets) - 1,) * 2
    matrix = scipy.sparse.csr_matrix((np.ones(len(columns)), columns, offsets), shape)
    start = time.perf_counter()
    connected_components(matrix, connection="strong")
    return 1000 * (time.perf_counter() - start)


def strong_rows(folder: Path, with_scipy: bool) -> Iterator[list[str]]:
    for row in card_rows("strong", *([folder] if with_scipy else [])):
        if with_scipy and row[0].startswith(("kron", "path", "ring")):
            peer = scipy_strong_milliseconds(row[0], folder)
            yield [*row, f"{peer:.0f}", f"{peer / float(row[3]):.1f}"]
        else:
            yield [*row, "", ""]


def file_rows(folder: Path, options: argparse.Namespace) -> Iterator[list[str]]:
    for graph, count in COUNTS.items():
        path = make_graph(graph, folder / "graph.mtx")
        for device in ["cpu"] if options.cpu_only else ["cpu", "gpu"]:
            command = [harness.PROGRAM, "components", path, "--device", device, "--json", "--quiet"]
            timing = harness.timed(command, 5 if device == "cpu" else 3)
            if timing.json()["components"] != count:
                raise SystemExit(f"wrong count for {graph} on {device}")
            yield [graph, *harness.process_row(f"surewarp, {device}", timing)]
            timing = harness.timed([*command, "--strong"])
            yield [graph, *harness.process_row(f"surewarp --strong, {device}", timing)]
        if options.scipy and graph.startswith("kron"):
            timing = harness.timed([sys.executable, "-c", SCIPY, path])
            yield [graph, *harness.process_row("SciPy", timing)]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--scipy", action="store_true", help="time SciPy too, which takes minutes")
    parser.add_argument("--gconn", help="the path of GConn's program `scc`")
    parser.add_argument("--cpu-only", action="store_true", help="time only files, on the CPU")
    parser.add_argument(
        "--table", action="append", choices=["files", "edges", "symmetric", "strong"]
    )
    options = parser.parse_args()
    harness.print_machine()
    with harness.scratch_folder(options) as name:
        folder = Path(name)
        # Files first, since a child's peak memory counts what this process holds when it starts.
        tables = {
            "files": (["File", "Program", "Seconds", "Peak MB"], file_rows(folder, options)),
            "edges": (["Edge list", *OURS, "As CSR, ms"], edge_rows()),
            "symmetric": (
                ["Symmetric CSR", *OURS, "GConn, ms", "Ratio"],
                symmetric_rows(folder, options.gconn),
            ),
            "strong": (
                ["Strong", "Vertices", "Edge list, ms", "CSR, ms", "SciPy, ms", "Ratio"],
                strong_rows(folder, options.scipy),
            ),
        }
        for table in ["files"] if options.cpu_only else options.table or tables:
            harness.print_table(*tables[table])


if __name__ == "__main__":
    main()
