"""`surewarp components` against SciPy."""

import bz2
import csv
import gzip
import hashlib
import lzma
import resource
import subprocess

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from conftest import BUILD, DATA, extra_data, run, run_json
from scipy.sparse.csgraph import connected_components

FOLDER = DATA / "components"
ROWS = list(csv.DictReader((FOLDER / "expected.tsv").read_text().splitlines(), delimiter="\t"))
MATRIX_ROWS = [row for row in ROWS if ".mtx" in row["file"] or ".tar" in row["file"]]
READINGS = {"": [], "(bipartite)": ["--bipartite"], "(zeros dropped)": ["--drop-zeros"]}
BANNER = b"%%MatrixMarket matrix coordinate pattern general\n"
RANDOM = gzip.decompress((FOLDER / "made/random.mtx.gz").read_bytes())


def checksum(labels):
    return int((np.arange(1, len(labels) + 1, dtype="u8") * (labels.astype("u8") + 1)).sum())


def make_graph(path, *arguments):
    subprocess.run([BUILD / "make-graph", *map(str, arguments), path], check=True)
    return path


@pytest.mark.parametrize("row", MATRIX_ROWS, ids=lambda row: row["file"])
def test_gives_scipys_labels(row, device, tmp_path):
    name, _, reading = row["file"].partition(" ")
    path = FOLDER / name if name.startswith("made/") else extra_data(f"components/{name}")
    flags = ["--device", device, "--verify", "--labels", tmp_path / "l.npy", *READINGS[reading]]
    report = run_json("components", path, *flags)
    labels = np.load(tmp_path / "l.npy")
    found = [report[key] for key in ("vertices", "edges", "components", "largest")]
    assert found == [int(row[key]) for key in ("vertices", "entries", "weak", "weak_largest")]
    assert checksum(labels) == int(row["weak_checksum"])
    assert report["singletons"] == np.sum(np.bincount(labels) == 1)
    assert (report["device"] == "cpu") == (device == "cpu")


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric", "hermitian"])
def test_reads_what_scipy_writes(tmp_path, dense, symmetry):
    half = scipy.sparse.random(300, 300, 0.002, random_state=3) * (1j if "h" in symmetry else 1)
    mirror = {"general": 0, "symmetric": 1}.get(symmetry, -1)
    matrix = half + mirror * half.T
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix.toarray() if dense else matrix, symmetry=symmetry)
    run("components", tmp_path / "a.mtx", "--labels", tmp_path / "l.npy")
    labels = np.load(tmp_path / "l.npy")
    assert labels.dtype == "i4"
    assert np.array_equal(labels, connected_components(abs(matrix))[1])


def test_many_chunks_give_the_same_labels_on_any_threads(tmp_path, device):
    path = make_graph(tmp_path / "kron.mtx", "kron", 16, 16)
    assert hashlib.sha256(path.read_bytes()).hexdigest().startswith("94e0f0ce4f6f5a6c")
    for threads in (1, 7):
        flags = ["--threads", threads, "--device", device, "--labels", tmp_path / "l.npy"]
        run("components", path, *flags)
        assert checksum(np.load(tmp_path / "l.npy")) == 7787659492036


def test_thirty_million_components(tmp_path, device):
    if device == "cpu":
        pytest.skip("the file takes 800 MB, so this runs on a GPU host, on both devices")
    path = make_graph(tmp_path / "tiny.mtx", "tiny", 30_000_000, 4)
    for flag in (device, "cpu", device, "cpu"):
        report = run_json("components", path, "--device", flag, "--labels", tmp_path / "l.npy")
        assert report["components"] == 30_000_000
        assert checksum(np.load(tmp_path / "l.npy")) == 2590166230884119974


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_reads_pipes(pack):
    assert run_json("components", "-", stdin=pack(RANDOM))["components"] == 16


def test_text_labels_and_the_notice_on_direction():
    done = run("components", "-", "--labels", "-", stdin=BANNER + b"3 3 1\n3 1\n")
    assert done.stdout == "1\t0\n2\t1\n3\t0\n"
    assert "weak components" in done.stderr
    assert "weak components" not in run("components", FOLDER / "made/skew.mtx").stderr


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("bad/cut-line.mtx", ":4: the column index is missing"),
        ("bad/fraction.mtx", ":3: the column index '2.5' is not a whole number"),
        ("bad/index-high.mtx", ":4: the column index '5' is outside the declared range 1..4"),
        ("bad/index-wraps.mtx", ":3: the column index '4294967298' is outside"),
        ("bad/index-zero.mtx", ":4: the row index '0' is outside"),
        ("bad/too-few.mtx", ":4: too few entries"),
        ("bad/too-many.mtx", ":4: too many entries"),
        ("bad/vector.mtx", ":1: the file holds a 'vector'"),
        ("made/road.gr", "DIMACS"),
        ("made/weights-011.graph", "METIS"),
        ("made/names.csv", "CSV"),
        ("made/wide-ids.txt", "an edge list"),
        ("made/random-csr.npz", "SciPy .npz"),
    ],
)
def test_refuses_with_no_count_and_no_labels(name, words, device, tmp_path):
    flags = ["--device", device, "--labels", tmp_path / "l.npy"]
    done = run("components", FOLDER / name, *flags, status=2)
    assert words in done.stderr
    assert not done.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["bundle.tar.gz", "random.mtx.gz"])
@pytest.mark.parametrize("lost", [3, 200])
def test_refuses_a_cut_download(name, lost):
    cut = (FOLDER / "made" / name).read_bytes()[:-lost]
    assert "cut short" in run("components", "-", stdin=cut, status=2).stderr


def test_refuses_more_vertices_than_memory_holds():
    text = BANNER + b"4000000000 4000000000 0\n"
    done = run("components", "-", stdin=text, limits={resource.RLIMIT_AS: 1 << 30}, status=3)
    assert "needs 29.8 GiB" in done.stderr


def test_full_disk_leaves_no_labels(tmp_path):
    options = {"stdin": RANDOM, "limits": {resource.RLIMIT_FSIZE: 512}, "status": 3}
    done = run("components", "-", "--labels", tmp_path / "l.npy", **options)
    assert "cannot write" in done.stderr
    assert not done.stdout
    assert not list(tmp_path.iterdir())


def test_refuses_a_missing_device():
    assert not run("components", "-", "--device", 99, stdin=RANDOM, status=3).stdout
