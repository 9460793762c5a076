"""The same command gives the same result on Windows as on Linux."""

import gzip
import random
import shutil

import numpy as np
import pytest
from conftest import device_flag, run, run_json
from stripes import BUNDLE, write_inputs
from wine import AWKWARD, files_in, run_exe, run_exe_json


@pytest.fixture
def folder(tmp_path):
    (tmp_path / AWKWARD).mkdir()
    return tmp_path / AWKWARD


def assert_same_files(folder, *arguments):
    """Runs both programs, each on its own copy of the folder."""
    given = files_in(folder)
    linux, windows = (shutil.copytree(folder, f"{folder} {system}") for system in "lw")
    run(*arguments, cwd=linux)
    run_exe(*arguments, cwd=windows)
    wanted, found = (files_in(folder.with_name(f"{AWKWARD} {system}")) for system in "lw")
    assert wanted != given
    assert sorted(found) == sorted(wanted)
    assert [name for name in wanted if found[name] != wanted[name]] == []


@pytest.mark.parametrize("formats", ["bwa,bwa-mem2,bowtie2", "minibwa", "nvbwt"])
def test_index(folder, formats):
    draw = random.Random(1)
    lines = ("".join(draw.choices("ACGTacgtN", k=60)) for _ in range(5000))
    text = "\r\n".join([">первая", *lines, ">b", "ACGT" * 9000, ""])
    (folder / f"{AWKWARD}.fa.gz").write_bytes(gzip.compress(text.encode()))
    assert_same_files(folder, "index", f"{AWKWARD}.fa.gz", "--format", formats, "--verify")


def test_a_dictionary_names_its_genome_by_a_url(tmp_path):
    (tmp_path / "ref.fa").write_text(">a\nGATTACA\n")
    run_exe("index", tmp_path / "ref.fa", "--format", "fai,dict", cwd=tmp_path)
    assert (tmp_path / "ref.fa.fai").read_bytes() == b"a\t7\t3\t7\t8\n"
    assert (tmp_path / "ref.dict").read_text().endswith(f"\tUR:file:///Z:{tmp_path}/ref.fa\n")


@pytest.mark.parametrize("kind", [[], ["--strong"]])
def test_components(folder, kind):
    pairs = np.random.default_rng(2).integers(0, 90_000, (100_000, 2))
    rows = "".join(f"ж{source},ж{target}\r\n" for source, target in pairs)
    (folder / "связи.csv").write_text("source,target\r\n" + rows, newline="")
    assert_same_files(folder, "components", "связи.csv", "--names", "--labels", "群.csv", *kind)


@pytest.mark.parametrize(
    ("kind", "op", "output"),
    [
        ("f4", "sum", "out.npy"),
        ("f8", "sum", "out.txt"),
        ("f2", "max", "out.npy"),
        ("f8", "product", "out.npy"),
        ("c16", "product", "out.npy"),
        ("f4", "logsumexp", "out.npy"),
        ("f8", "logsumexp", "out.npy"),
        ("i4", "sum", "in.npy"),
    ],
)
def test_scan(folder, kind, op, output):
    values = np.exp(np.random.default_rng(3).normal(0, 0.3, 300_000))
    np.save(folder / "in.npy", (values ** (1j if kind == "c16" else 1)).astype(kind))
    assert_same_files(folder, "scan", "in.npy", "--op", op, "-o", output, "--verify")


def test_standard_streams_keep_every_byte(tmp_path):
    data = bytes(range(256)) * 999 + b"\r\n\x1a\n"
    scan = ["scan", "-", "--raw", "--input-type", "uint8", "--op", "xor", "-o", "-"]
    assert run_exe(*scan, stdin=data, cwd=tmp_path).stdout == run(*scan, stdin=data).stdout_bytes


def test_a_file_beyond_4_gib(tmp_path):
    with open(tmp_path / "large", "wb") as file:
        file.seek(2**32 + 8)
        file.write(np.array([7, 5], "i8").tobytes())
    scan = ["scan", "large", "--raw", "--input-type", "int64", "-o", "NUL"]
    assert {"count": 2**29 + 3, "total": 12}.items() <= run_exe_json(*scan, cwd=tmp_path).items()


@pytest.mark.parametrize("device", ["cpu", "opencl_cpu"])
def test_separation(folder, device):
    write_inputs(folder, "short")
    evaluate = ["separation", *BUNDLE, "--device", device_flag(device)]
    found, wanted = (
        [each["search_likelihood"] for each in start(*evaluate, cwd=folder)["sets"]]
        for start in (run_exe_json, run_json)
    )
    assert found == pytest.approx(wanted, abs=1e-11)
