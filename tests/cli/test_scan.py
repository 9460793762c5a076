"""`surewarp scan` against NumPy."""

import gzip
import io
import resource

import numpy as np
import pytest
from conftest import run, run_json


def npy(values, **options):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, np.asanyarray(values), **options)
    return buffer.getvalue()


@pytest.fixture
def scan(tmp_path):
    """Scans an array, or a file's bytes, and returns the report and the output."""

    def scan(values, *flags):
        (tmp_path / "in.npy").write_bytes(values if isinstance(values, bytes) else npy(values))
        report = run_json("scan", tmp_path / "in.npy", "-o", tmp_path / "out.npy", *flags)
        return report, np.load(tmp_path / "out.npy")

    return scan


@pytest.mark.parametrize("dtype", ["i4", "i8", "f4", "f8"])
@pytest.mark.parametrize("exclusive", [False, True])
def test_matches_numpy_over_several_pieces(scan, device, dtype, exclusive):
    # Whole numbers, so that every order of adding them in double precision is exact.
    values = np.random.default_rng(1).integers(-(2**20), 2**21, 4_500_001).astype(dtype)
    sums = np.cumsum(np.insert(values, 0, 0), dtype=dtype[0] + "8")
    sums = sums.astype("f4") if dtype == "f4" else sums
    report, output = scan(values, "--device", device, "--verify", *["--exclusive"] * exclusive)
    assert output.dtype == sums.dtype
    assert np.array_equal(output, sums[:-1] if exclusive else sums[1:])
    assert (report["count"], report["total"]) == (len(values), sums[-1].item())
    assert (report["device"] == "cpu") == (device == "cpu")


def test_float_bits_never_change(scan, device):
    values = np.arange(1, 400_001) ** 2 % 1009 / 7
    order = documented_order(values)
    assert scan(values, "--device", device)[1].tobytes() == order.tobytes()


def documented_order(values):
    """The order of additions in docs/scan.md, for doubles."""

    def doubled(totals):
        for step in (1, 2, 4, 8, 16):
            totals[..., step:] = totals[..., :-step] + totals[..., step:]
        return totals

    def shifted(through):
        return np.insert(through[..., :-1], 0, 0, axis=-1)

    runs = np.pad(values, (0, -len(values) % (32 * 8 * 32 * 22))).reshape(-1, 32, 8, 32, 22)
    in_warp = doubled(runs.cumsum(-1)[..., -1])
    in_tile = shifted(in_warp[..., -1].cumsum(-1))[..., None] + in_warp
    in_group = doubled(in_tile[..., -1, -1].copy())
    after_tile = shifted(in_group[:, -1].cumsum())[:, None] + in_group
    after_run = shifted(after_tile.ravel()).reshape(-1, 32, 1, 1) + in_tile
    after_run[..., -1, -1] = after_tile
    runs[..., 0] += shifted(after_run.ravel()).reshape(after_run.shape)
    outputs = runs.cumsum(-1)
    outputs[..., -1] = after_run
    return outputs.ravel()[: len(values)]


@pytest.mark.parametrize(("op", "oracle"), [("min", np.minimum), ("max", np.maximum)])
def test_extremes_keep_the_type(scan, device, op, oracle):
    values = np.random.default_rng(2).integers(-(2**31), 2**31, 1000).astype("i4")
    output = scan(values, "--op", op, "--device", device)[1]
    assert output.dtype == "i4"
    assert np.array_equal(output, oracle.accumulate(values))


@pytest.mark.parametrize(
    "values",
    [
        np.arange(12, dtype=">i4"),
        np.arange(12, dtype=">f8"),
        np.arange(12).reshape(3, 4),
        np.array(5),
        np.zeros(0),
    ],
)
@pytest.mark.parametrize("version", [(1, 0), (3, 0)])
def test_reads_what_numpy_writes(scan, values, version):
    assert np.array_equal(scan(npy(values, version=version))[1], np.cumsum(values))


def test_total_that_json_has_no_number_for(scan):
    assert scan(np.array([1, np.inf]))[0]["total"] == "inf"
    assert scan(np.array([2**62, 2**62]), "--exclusive")[0]["total"] is None


def test_pipes():
    done = run("scan", "-", "-o", "-", stdin=gzip.compress(npy([3, 1, 4]) + b"more"))
    assert done.stdout_bytes == npy([3, 4, 8])
    assert "4 bytes after the array" in done.stderr
    assert "total 8" in done.stderr


def test_output_may_be_the_input_and_survives_an_overflow(tmp_path, device):
    path = tmp_path / "a.npy"
    np.save(path, np.array([2_000_000_000, 2_000_000_000, 5], "i4"))
    before = path.read_bytes()
    command = ["scan", path, "-o", path, "--keep-type", "--device", device]
    assert "overflows 32 bits at index 1" in run(*command, status=2).stderr
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]
    run(*command, "--wrap")
    assert np.load(path).tolist() == [2_000_000_000, -294967296, -294967291]


def test_memory_is_constant(tmp_path):
    np.lib.format.open_memmap(tmp_path / "in.npy", "w+", "i8", (64_000_000,))
    command = ["scan", tmp_path / "in.npy", "-o", "/dev/null", "--threads", 2]
    assert run_json(*command, limits={resource.RLIMIT_AS: 400 << 20})["count"] == 64_000_000


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (npy(np.arange(10))[:-9], "holds 8 of its 10 elements"),
        (npy(np.array([{}])), "pickled"),
        (npy(np.ones(3, "c8")), "type c8"),
        (npy(np.ones((2, 3), order="F")), "Fortran order"),
        (gzip.compress(npy(np.arange(10)))[:-8] + bytes(8), "damaged"),
        (b"1\n2\n", "not a .npy file"),
    ],
    ids=["short", "pickled", "complex", "fortran", "bad-checksum", "text"],
)
def test_bad_input_leaves_no_output(tmp_path, content, words):
    assert words in run("scan", "-", "-o", tmp_path / "out.npy", stdin=content, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_full_disk_leaves_no_output(tmp_path):
    limits = {resource.RLIMIT_FSIZE: 4096}
    done = run("scan", "-", "-o", tmp_path / "o", stdin=npy(np.ones(9999)), limits=limits, status=3)
    assert "cannot write" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ([], 2, "-o OUT"),
        (["-o", "-", "--op", "mean"], 2, "sum, min, max"),
        (["-o", "-", "--json"], 2, "standard output"),
        (["-o", "-", "--device", "99"], 3, "99"),
    ],
)
def test_bad_usage(flags, status, words):
    done = run("scan", "-", *flags, stdin=npy([1]), status=status)
    assert words in done.stderr
    assert not done.stdout
