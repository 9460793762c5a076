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

SCIPY = (
    "import sys, scipy.io, scipy.sparse.csgraph as g;"
    "print(g.connected_components(scipy.io.mmread(sys.argv[1]))[0])"
)
COUNTS = {"kron 22 16": 1_798_991, "tiny 30000000 4": 30_000_000}
GCONN_VARIANTS = [
    f"{sampling} {union}"
    for sampling in ("SAMPLE", "CSR")
    for union in ("REMCAS_NAIVE_SPLIT_ONE", "REMCAS_SPLIT_SPLIT_ONE", "ASYNC_A_HALVE")
]
OURS = ["Vertices", "To roots, ms", "To canonical labels, ms", "Whole call, ms"]


def make_graph(graph: str, path: Path) -> Path:
    harness.timed([harness.BUILD / "make-graph", *graph.split(), path])
    return path


def card_rows(table: str) -> list[list[str]]:
    lines = harness.timed([harness.BUILD / "bench_components_kernel", table]).stdout.splitlines()
    return [line.split("\t") for line in lines]


def read_edges(graph: str, folder: Path) -> npt.NDArray[np.int32]:
    ends = np.fromfile(make_graph(graph.replace("ring", "path"), folder / "graph.bin"), np.int32)
    closing = ends[[-1, 0]] if graph.startswith("ring") else ends[:0]
    return np.concatenate([ends, closing]).reshape(-1, 2)


def write_for_gconn(graph: str, vertices: str, folder: Path) -> Path:
    """It takes the size from the file that is named, and the sorted arcs from two beside it."""
    ends = read_edges(graph, folder)
    ends = ends[ends[:, 0] != ends[:, 1]]
    arcs = np.unique(np.vstack([ends, ends[:, ::-1]]).view(np.int64))
    # Little-endian words sort by their second half, which thus is the source.
    np.ascontiguousarray(arcs.view(np.int32).reshape(-1, 2)[:, ::-1]).tofile(
        folder / "peer.mtx.sorted"
    )
    (folder / "peer.mtx.sorted_e").write_text(str(len(arcs)))
    banner = "%%MatrixMarket matrix coordinate pattern symmetric"
    (folder / "peer.mtx").write_text(f"{banner}\n{vertices} {vertices} {len(arcs) // 2}\n")
    return folder / "peer.mtx"


def symmetric_rows(folder: Path, options: argparse.Namespace) -> Iterator[list[str]]:
    """GConn prints the milliseconds that its kernels took."""
    ratios = []
    for row in card_rows("symmetric"):
        if not options.gconn:
            yield [*row, "", ""]
            continue
        command = [options.gconn, write_for_gconn(row[0], row[1], folder), "SYM"]
        best = min(
            float(harness.timed([*command, *variant.split()]).stdout.split(",")[0])
            for variant in options.gconn_variant or GCONN_VARIANTS
        )
        ratio = best / float(row[2])
        ratios += [] if row[0].startswith("path") else [ratio]
        yield [*row, f"{best:.2f}", f"{ratio:.2f}"]
    if ratios:
        yield [
            "geometric mean, without paths",
            *[""] * 5,
            f"{statistics.geometric_mean(ratios):.2f}",
        ]


def scipy_strong_milliseconds(graph: str, folder: Path) -> float:
    ends = read_edges(graph, folder)
    matrix = scipy.sparse.csr_matrix((np.ones(len(ends)), tuple(ends.T)), (ends.max() + 1,) * 2)
    start = time.perf_counter()
    connected_components(matrix, connection="strong")
    return 1000 * (time.perf_counter() - start)


def strong_rows(folder: Path, with_scipy: bool) -> Iterator[list[str]]:
    for row in card_rows("strong"):
        peer = scipy_strong_milliseconds(row[0], folder) if with_scipy else 0
        yield [*row, *([f"{peer:.0f}", f"{peer / float(row[3]):.1f}"] if peer else ["", ""])]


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
        if options.scipy:
            timing = harness.timed([sys.executable, "-c", SCIPY, path])
            yield [graph, *harness.process_row("SciPy", timing)]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--scipy", action="store_true", help="time SciPy too, which takes minutes")
    parser.add_argument("--gconn", help="the path of GConn's program `scc`")
    parser.add_argument("--gconn-variant", action="append", help=f"default: {GCONN_VARIANTS}")
    parser.add_argument("--cpu-only", action="store_true", help="time only files, on the CPU")
    options = parser.parse_args()
    harness.print_machine()
    with harness.scratch_folder(options) as name:
        folder = Path(name)
        # First, since a child's peak memory counts whatever this process holds when it starts.
        harness.print_table(["File", "Program", "Seconds", "Peak MB"], file_rows(folder, options))
        if options.cpu_only:
            return
        harness.print_table(["Edge list", *OURS, "As CSR, ms"], card_rows("edges"))
        harness.print_table(
            ["Symmetric CSR", *OURS, "GConn, ms", "Ratio"], symmetric_rows(folder, options)
        )
        harness.print_table(
            ["Strong", "Vertices", "Edge list, ms", "CSR, ms", "SciPy, ms", "Ratio"],
            strong_rows(folder, options.scipy),
        )


if __name__ == "__main__":
    main()
