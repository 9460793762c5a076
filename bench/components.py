#!/usr/bin/env python3
"""Times components of graphs on the card, and of files as a whole process, beside the peers."""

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
FILES = ["kron 22 16", "uniform 20 7", "grid 700 55", "tiny 900000 30"]
# Each was the best of 20 to 30 on some graph, on an H100.
GCONN_VARIANTS = [
    "SAMPLE REMCAS_NAIVE_SPLIT_ONE",
    "SAMPLE ASYNC_A_SPLIT",
    "CSR REMCAS_NAIVE_SPLIT_ONE",
    "IHOOK REMCAS_NAIVE_SPLIT_ONE",
]
OURS = ["Vertices", "To roots, ms", "To canonical labels, ms", "Whole call, ms"]


def make_graph(graph: str, path: Path) -> Path:
    harness.timed([harness.BUILD / "make-graph", *graph.split(), path])
    return path


def card_rows(*arguments: object) -> list[list[str]]:
    return harness.program_rows("components_kernel", *arguments)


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


def gconn_milliseconds(program: str, graph: str, folder: Path) -> float:
    """With the best variant. It prints the time that its kernels took."""
    path = write_for_gconn(graph, folder)
    runs = (harness.timed([program, path, "SYM", *each.split()]) for each in GCONN_VARIANTS)
    return min(float(run.stdout.split(",")[0]) for run in runs)


def symmetric_rows(folder: Path, gconn: str | None) -> Iterator[list[str]]:
    for *cells, call in card_rows("symmetric", *([folder] if gconn else [])):
        peer = gconn_milliseconds(gconn, cells[0], folder) if gconn else None
        yield [*cells, *harness.comparison(float(call), peer)]


def scipy_strong_milliseconds(graph: str, folder: Path) -> float:
    columns, offsets = map(np.array, read_csr(graph, folder))
    shape = (len(offsets) - 1,) * 2
    matrix = scipy.sparse.csr_matrix((np.ones(len(columns)), columns, offsets), shape)
    start = time.perf_counter()
    connected_components(matrix, connection="strong")
    return 1000 * (time.perf_counter() - start)


def strong_rows(folder: Path, with_scipy: bool) -> Iterator[list[str]]:
    for row in card_rows("strong", *([folder] if with_scipy else [])):
        timed = with_scipy and row[0].startswith(("kron", "path", "ring"))
        yield [*row, f"{scipy_strong_milliseconds(row[0], folder):.0f}" if timed else ""]


def file_rows(folder: Path) -> Iterator[list[str]]:
    for graph in FILES:
        path = make_graph(graph, folder / "graph.mtx")
        command = [harness.PROGRAM, "components", path, "--json", "--quiet"]
        ours = harness.timed(command, 7)
        strong = harness.timed([*command, "--strong"])
        peer = harness.timed([sys.executable, "-c", SCIPY, path])
        if ours.json()["components"] != int(peer.stdout):
            raise SystemExit(f"wrong count for {graph}")
        yield [
            f"{graph}, {path.stat().st_size / 1e6:.0f} MB",
            *harness.comparison(ours.seconds, peer.seconds),
            f"{harness.megabytes(ours)}; {harness.megabytes(peer)}",
            harness.figure(strong.seconds),
        ]


def main() -> None:
    tables = ["files", "symmetric", "edges", "strong"]
    parser = harness.parser(__doc__)
    parser.add_argument("--scipy", action="store_true", help="time SciPy's strong components too")
    parser.add_argument("--gconn", help="the path of GConn's program `scc`")
    parser.add_argument("--table", action="append", choices=tables, help="default: all")
    options = parser.parse_args()
    tables = options.table or tables
    harness.print_machine()
    with harness.scratch_folder(options) as name:
        folder = Path(name)
        # Files first, since a child's peak memory counts what this process holds when it starts.
        if "files" in tables:
            peer = [f"SciPy {scipy.__version__}, s", harness.RATIO]
            header = ["File", "surewarp, s", *peer, "Peak MB of each", "`--strong`, s"]
            harness.print_table(header, file_rows(folder))
        if "symmetric" in tables:
            header = ["Symmetric CSR", *OURS, "GConn, ms", harness.RATIO]
            harness.print_table(header, symmetric_rows(folder, options.gconn))
        if "edges" in tables:
            harness.print_table(["Edge list", *OURS, "As CSR, ms"], card_rows("edges"))
        if "strong" in tables:
            header = ["Strong", "Vertices", "Edge list, ms", "CSR, ms", "SciPy, ms"]
            harness.print_table(header, strong_rows(folder, options.scipy))


if __name__ == "__main__":
    main()
