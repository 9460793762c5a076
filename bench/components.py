#!/usr/bin/env python3
"""Times components of graphs on the card, and of files as a whole process, beside the peers."""

import functools
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import harness
import numpy as np
import numpy.typing as npt
import scipy.sparse
from gzip_files import pack
from scipy.sparse.csgraph import connected_components

Words = npt.NDArray[np.int32]

SCIPY = (
    "import sys, scipy.io, scipy.sparse.csgraph as g;"
    "print(g.connected_components(scipy.io.mmread(sys.argv[1]))[0])"
)
FILES = ["kron 22 16", "uniform 20 7", "grid 700 55", "tiny 900000 30"]
STRONG_ON_HOST = ["road 3000 0", "road 3000 1", "grid 2000 100", "kron 21 16", "uniform 22 2"]
STRONG_ON_HOST += ["tiny 2000000 7", "path 10000000 0", "path 10000000 1"]
# Each was the best of 20 to 30 on some graph, on an H100.
GCONN_VARIANTS = [
    "SAMPLE REMCAS_NAIVE_SPLIT_ONE",
    "SAMPLE ASYNC_A_SPLIT",
    "CSR REMCAS_NAIVE_SPLIT_ONE",
    "IHOOK REMCAS_NAIVE_SPLIT_ONE",
]
# CUDA would otherwise load each of a peer's kernels within the one run that the peer times.
LOADED = ["env", "CUDA_MODULE_LOADING=EAGER"]


def make_graph(graph: str, path: Path) -> Path:
    kind, a, b, *seed = graph.split()
    harness.timed([harness.BUILD / "make-graph", kind, a, b, path, *seed])
    return path


def card_rows(table: str, graphs: list[str], folder: Path | None = None) -> list[list[str]]:
    return harness.program_rows("components_kernel", table, folder or "-", *graphs)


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
    command = [*LOADED, program, path, "SYM"]
    runs = (harness.timed([*command, *each.split()]) for each in GCONN_VARIANTS)
    return min(float(run.stdout.split(",")[0]) for run in runs)


def symmetric_rows(folder: Path, graphs: list[str], gconn: str | None) -> Iterator[list[str]]:
    for *cells, call in card_rows("symmetric", graphs, folder if gconn else None):
        peer = gconn_milliseconds(gconn, cells[0], folder) if gconn else None
        yield [*cells, *harness.comparison(float(call), peer)]


def fastest(call: Callable[[], Any]) -> tuple[float, Any]:
    """The milliseconds of the best of three calls, and the result."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        result = call()
        times.append(1000 * (time.perf_counter() - start))
    return min(times), result


def scipy_strong(matrix: Any) -> tuple[float, Any]:
    return fastest(lambda: connected_components(matrix, connection="strong")[0])


def ecl_scc_milliseconds(program: str, columns: Words, offsets: Words, folder: Path) -> float:
    """Its file has the two counts and then the CSR. It prints the time of its kernels."""
    counts = np.array([len(offsets) - 1, len(columns)], np.int32)
    np.concatenate([counts, offsets, columns]).tofile(folder / "peer.egr")
    printed = harness.timed([*LOADED, program, folder / "peer.egr"]).stdout
    return 1000 * float(re.findall(r"compute time: (\S+) s", printed)[0])


def strong_rows(
    folder: Path, graphs: list[str], with_scipy: bool, ecl_scc: str | None
) -> Iterator[list[str]]:
    for *cells, call in card_rows("strong", graphs, folder if with_scipy or ecl_scc else None):
        peers: list[float | None] = [None, None]
        if with_scipy or ecl_scc:
            columns, offsets = map(np.array, read_csr(cells[0], folder))
        if with_scipy:
            shape = (len(offsets) - 1,) * 2
            matrix = scipy.sparse.csr_matrix((np.ones(len(columns)), columns, offsets), shape)
            peers[0] = scipy_strong(matrix)[0]
        if ecl_scc and not cells[0].startswith(("path", "ring")):  # its rounds go with the depth
            peers[1] = ecl_scc_milliseconds(ecl_scc, columns, offsets, folder)
        best = min(filter(None, peers), default=None)
        ours, _, ratio = harness.comparison(float(call), best)
        yield [*cells, ours, *(harness.figure(peer) if peer else "" for peer in peers), ratio]


def host_strong_rows(folder: Path, graphs: list[str]) -> Iterator[list[str]]:
    sys.path.insert(0, str(harness.BUILD / "python"))
    import surewarp

    for graph in graphs:
        ends = np.fromfile(make_graph(graph, folder / "graph.bin"), np.int32).reshape(-1, 2).T
        shape = (ends.max() + 1,) * 2
        matrix = scipy.sparse.csr_matrix((np.ones(ends.shape[1]), tuple(ends)), shape)
        call = functools.partial(surewarp.connected_components, matrix, True, "strong", False)
        peer, expected = scipy_strong(matrix)
        one, on_one = fastest(functools.partial(call, device="cpu", threads=1))
        every, on_every = fastest(functools.partial(call, device="cpu"))
        if not on_one == on_every == expected:
            raise SystemExit(f"wrong count for {graph}")
        yield [graph, *harness.comparison(one, peer), harness.figure(every)]


def form_rows(folder: Path, graph: str) -> Iterator[list[str]]:
    """One graph as Matrix Market, as the same without its two first lines, and gzipped."""
    matrix, pairs = make_graph(graph, folder / "graph.mtx"), folder / "graph.txt"
    with matrix.open("rb") as source, pairs.open("wb") as copy:
        source.readline()
        source.readline()
        shutil.copyfileobj(source, copy)
    for path in (matrix, pairs, pack(matrix, 6)):
        ours = harness.timed([harness.PROGRAM, "components", path, "--json", "--quiet"], 7)
        name = f"{graph}, {path.name}, {path.stat().st_size / 1e6:.0f} MB"
        yield [
            name,
            *map(harness.figure, (ours.seconds, ours.cpu_seconds)),
            harness.megabytes(ours),
        ]
        path.unlink()


def file_rows(folder: Path, graphs: list[str]) -> Iterator[list[str]]:
    for graph in graphs:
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
    tables = ["files", "forms", "strong-cpu", "symmetric", "edges", "strong", "verify"]
    parser = harness.parser(__doc__)
    parser.add_argument("--scipy", action="store_true", help="time SciPy's strong components too")
    parser.add_argument("--gconn", help="GConn's program `scc`, built with a REPEAT of 3")
    parser.add_argument("--ecl-scc", help="the path of ECL-SCC's program")
    parser.add_argument("--graph", action="append", default=[], help='as "road 500 0"')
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
            harness.print_table(header, file_rows(folder, options.graph or FILES))
        if "forms" in tables:
            header = ["Form", "surewarp, s", "CPU seconds", "Peak MB"]
            harness.print_table(header, form_rows(folder, (options.graph or FILES)[0]))
        if "strong-cpu" in tables:
            peer = [f"SciPy {scipy.__version__}, ms", harness.RATIO]
            header = ["Strong, CSR on the host", "One core, ms", *peer, "All cores, ms"]
            harness.print_table(header, host_strong_rows(folder, options.graph or STRONG_ON_HOST))
        if "symmetric" in tables:
            header = ["Symmetric CSR", "Vertices", "Whole call, ms", "GConn, ms", harness.RATIO]
            harness.print_table(header, symmetric_rows(folder, options.graph, options.gconn))
        if "edges" in tables:
            header = ["Weak", "Vertices", "Edge list, ms", "CSR, ms"]
            harness.print_table(header, card_rows("edges", options.graph))
        if "strong" in tables:
            header = ["Strong", "Vertices", "Edge list, ms", "CSR, ms", "SciPy, ms", "ECL-SCC, ms"]
            rows = strong_rows(folder, options.graph, options.scipy, options.ecl_scc)
            harness.print_table([*header, harness.RATIO], rows)
        if "verify" in tables:
            header = ["With `verify`", "Vertices", "Edge list, ms", "Symmetric CSR, ms"]
            harness.print_table([*header, "Strong, ms"], card_rows("verify", options.graph))


if __name__ == "__main__":
    main()
