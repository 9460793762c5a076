"""`surewarp scan` against NumPy."""

import gzip
import io
import itertools
import resource
import subprocess

import numpy as np
import pytest
from conftest import PROGRAM, run, run_json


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
    groups = np.pad(values, (0, -len(values) % (32 * 32 * 4 * 32))).reshape(-1, 32, 32, 4, 32)
    outputs = groups.cumsum(-1)
    for level in (3, 2, 1, 0):  # runs, strips, units and groups
        parts = outputs.reshape(*groups.shape[: level + 1], -1)
        before = np.insert(parts[..., :-1, -1].cumsum(-1), 0, 0, axis=-1)
        outputs = before[..., None] + parts
    return outputs.ravel()[: len(values)]


UFUNCS = {
    "sum": np.add,
    "product": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_integers_get_numpys_types_and_values(scan, device, dtype):
    bits = np.random.default_rng(2).integers(0, 2**64, 3000, "u8")
    values = (bits % 9 > 0 if dtype == "?" else bits | 1).astype(dtype)
    for op, ufunc in UFUNCS.items():
        for flags, expected in [
            ([], ufunc.accumulate(values)),
            (["--keep-type"], ufunc.accumulate(values, dtype=dtype)),
        ]:
            output = scan(values, "--op", op, "--wrap", "--verify", "--device", device, *flags)[1]
            assert (output.dtype, output.tobytes()) == (expected.dtype, expected.tobytes()), op


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("op", ["sum", "product", "min", "max"])
def test_floats_are_close_to_long_double(scan, device, dtype, op):
    values = np.random.default_rng(3).lognormal(0, 0.01, 20_000).astype(dtype)
    values[-5] = np.nan
    expected = UFUNCS[op].accumulate(np.insert(values, 0, 0.5).astype(np.longdouble))[1:]
    output = scan(values, "--op", op, "--initial", ".5", "--verify", "--device", device)[1]
    np.testing.assert_allclose(output, expected, rtol=1e-7 if dtype == "f4" else 1e-12)


@pytest.mark.parametrize("kind", ["flags", "keys", "offsets"])
def test_segments_cross_pieces(scan, tmp_path, device, kind):
    piece = 12 * 180_224
    values = np.random.default_rng(4).integers(-99, 99, 2 * piece + 9, "i1")
    offsets = np.array([0, 0, 1, 5, 5, *range(9, 300_000, 3), piece, 2 * piece + 1, len(values)])
    lengths = np.diff(offsets)
    keys = np.repeat(np.arange(len(lengths)), lengths)
    marks = {"flags": np.diff(keys, prepend=0) > 0, "keys": keys, "offsets": offsets}
    np.save(tmp_path / "marks.npy", marks[kind].astype("?" if kind == "flags" else ">i4"))
    before = np.cumsum(values) - values
    flags = [f"--{kind}", tmp_path / "marks.npy", "--exclusive", "--initial", "-7"]
    output = scan(values, *flags, "--device", device)[1]
    assert np.array_equal(output, before - np.repeat(before[offsets[:-1]], lengths) - 7)


@pytest.mark.parametrize("shape", [(3, 4), (2, 1, 700_001), (3, 0), (5,), ()])
@pytest.mark.parametrize("order", "CF")
def test_rows_keep_the_shape(scan, shape, order):
    values = np.asarray(np.random.default_rng(5).integers(0, 99, shape), "u1", order=order)
    output = scan(values, "--rows")[1]
    assert np.array_equal(output, values.cumsum(-1).reshape(shape))


@pytest.mark.parametrize("shape", [(3, 9, 4), (4, 0, 2), (2, 0), (5,), (3, 2, 400_000)])
@pytest.mark.parametrize(
    "flags", ["", "--reverse", "--include-initial", "--reverse --include-initial"]
)
def test_any_axis_either_way_round(scan, shape, flags):
    values = np.random.default_rng(7).integers(0, 99, shape, "u1")
    values = np.asfortranarray(values) if values.size < 1000 else values
    for axis in (None, *range(-1, len(shape) - 1)):
        lines, along = (values.ravel(), 0) if axis is None else (values, axis)
        turned = (along,) * ("reverse" in flags)
        lines = np.flip(lines, turned)
        lines = np.insert(lines, 0, 0, along) if "initial" in flags else lines
        words = [*flags.split(), *([] if axis is None else ["--axis", axis])]
        report, output = scan(values, *words, "--type", "int32")
        assert np.array_equal(output, np.flip(lines.cumsum(along, "i4"), turned))
        assert report["count"] == values.size


def test_overflow_in_a_later_slab_names_its_place():
    values = np.zeros((3, 2, 600_000), "i1")
    values[2, :, 5] = 100
    done = run(
        "scan", "-", "-o", "/dev/null", "--axis=1", "--keep-type", stdin=npy(values), status=2
    )
    assert "int8 at index (2, 1, 5);" in done.stderr


def test_a_slab_beyond_memory_is_refused_at_once(tmp_path):
    np.lib.format.open_memmap(tmp_path / "in.npy", "w+", "i8", (4_000_000, 4))
    for flags in (["--axis", 0], ["--reverse"]):
        command = ["scan", tmp_path / "in.npy", "-o", tmp_path / "out.npy", "--memory", "100M"]
        assert "of memory, but only" in run(*command, *flags, status=3).stderr
        assert not (tmp_path / "out.npy").exists()


def test_text_in_reverse_and_into_a_narrower_type():
    def sums(text, *flags, status=0):
        return run("scan", "-", "-o", "-", *flags, stdin=text, status=status)

    table = b"shop,sold\nA,1\nA,2\nB,4\n"
    assert sums(table, "--column=sold", "--key-column=shop", "--reverse").stdout == "3\n2\n4\n"
    assert sums(b"-100\n200\n", "--type=int8", "--include-initial").stdout == "0\n-100\n100\n"
    assert "int8 at index 1;" in sums(b"100\n28\n", "--type=int8", status=2).stderr
    ones = sums(b"\1" * 200_000, "--raw", "--input-type=uint8", "--reverse", "--type=int32")
    assert ones.stdout_bytes == np.arange(200_000, 0, -1, "i4").tobytes()


@pytest.mark.parametrize(
    ("flag", "marks", "words"),
    [
        ("--flags", "1\n0\n", "has 3 elements, but"),
        ("--offsets", "2\n1\n", "offset 1 is 1"),
        ("--offsets", "-1\n", "offset 0 is -1"),
        ("--offsets", "0\n4\n", "only 3 elements"),
        ("--offsets", "0.5\n", "must be integers"),
    ],
)
def test_bad_segments(tmp_path, flag, marks, words):
    (tmp_path / "marks").write_text(marks)
    command = ["scan", "-", "-o", tmp_path / "out", flag, tmp_path / "marks"]
    assert words in run(*command, stdin=npy([1, 2, 3]), status=2).stderr
    assert not (tmp_path / "out").exists()


def test_raw_pipe_gets_its_header_last(tmp_path):
    values = np.frombuffer(b"\x1f\x8b" * 3, "u2")  # which only looks like gzip
    command = ["scan", "-", "--raw", "--input-type", "UInt16", "-o"]
    run(*command, tmp_path / "out.npy", stdin=values.tobytes())
    assert (tmp_path / "out.npy").read_bytes() == npy(values.cumsum())
    assert run(*command, "-", stdin=values.tobytes()).stdout_bytes == values.cumsum().tobytes()
    assert "whole elements" in run(*command, "-", stdin=b"abc", status=2).stderr
    assert "is a .npy file" in run(*command, "-", stdin=npy(values), status=2).stderr
    assert "needs the count" in run(*command, "-", "--format", "npy", stdin=b"", status=2).stderr


def test_damaged_header_is_refused_or_read_as_numpy_reads_it(tmp_path):
    random = np.random.default_rng(6)
    whole = npy(np.arange(24, dtype="i2").reshape(2, 12)) + bytes(2000)
    accepted = 0
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[random.integers(6, 75)] = random.choice(list(b"(),' 01248<>|iu"))
        done = subprocess.run(
            [PROGRAM, "scan", "-", "-o", "-", "--wrap"],
            input=damaged,
            capture_output=True,
            check=False,
        )
        assert done.returncode in (0, 2), done.stderr
        if done.returncode == 0:
            accepted += 1
            expected = np.load(io.BytesIO(damaged)).cumsum()
            assert np.array_equal(np.load(io.BytesIO(done.stdout)), expected), damaged[:128]
    assert accepted > 10


@pytest.mark.parametrize(
    "values",
    [
        np.arange(12, dtype=">i4"),
        np.arange(12, dtype=">f8"),
        np.arange(12).reshape(3, 4),
        np.asfortranarray(np.arange(24, dtype=">u2").reshape(2, 3, 4)),
        np.array(5),
        np.zeros(0),
    ],
)
@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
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


@pytest.mark.parametrize("order", "CF")
def test_second_array_in_the_file_is_a_warning(scan, order):
    first = npy(np.ones((2, 3), "i1", order))
    assert scan(first)[0]["warnings"] == []
    report, output = scan(first + npy([7]), "--quiet")
    assert output.tolist() == [1, 2, 3, 4, 5, 6]
    assert [f"{len(npy([7]))} bytes after" in text for text in report["warnings"]] == [True]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ([5, 5, -1, 0, 3], None),
        ([1.5, np.nan, 2, np.nan, 0], None),
        ([-1, 0, 0, -1, 0], "key -1 at index 3 comes back"),
        (np.append(np.arange(2_500_000), 999_999), "key 999999 at index 2500000 comes back"),
        (np.arange(2_500_000) // 1000, None),
    ],
)
def test_key_that_comes_back_is_a_warning(scan, tmp_path, keys, words):
    np.save(tmp_path / "keys.npy", keys)
    report, _ = scan(np.ones(len(keys), "i1"), "--keys", tmp_path / "keys.npy", "--quiet")
    assert [words in text for text in report["warnings"]] == [True] * bool(words)


@pytest.mark.parametrize("flag", ["--key-column", "--keys"])
def test_text_key_that_comes_back_is_one_warning(tmp_path, flag):
    (tmp_path / "sales.csv").write_text("shop,sold\nA,1\nB,2\nA,4\nB,8\n")
    (tmp_path / "keys.txt").write_text("shop\n1\n2\n1\n2\n")
    keys = "shop" if flag == "--key-column" else tmp_path / "keys.txt"
    command = ["scan", tmp_path / "sales.csv", "--column", "sold", "-o", tmp_path / "out.txt"]
    (warning,) = run_json(*command, flag, keys)["warnings"]
    assert ":4: the key" in warning
    assert (tmp_path / "out.txt").read_text() == "1\n2\n4\n8\n"


def test_text_keys_are_not_merged_as_numbers(scan, tmp_path):
    keys = tmp_path / "keys.txt"
    keys.write_text("shop\n007\n007\n8\n")
    assert scan([1, 2, 4], "--keys", keys)[1].tolist() == [1, 3, 4]
    for text in ("0\n007\n7\n", f"0.5\n{2**53}\n{2**53 + 1}\n"):
        keys.write_text(text)
        done = run("scan", "-", "-o", "-", "--keys", keys, stdin=npy([1, 2, 4]), status=2)
        assert "index 2 equals the one before" in done.stderr


@pytest.mark.parametrize(
    ("before", "flags", "after"),
    [
        (b"\xef\xbb\xbf1\r\n+2\r\n", [], b"1\n3\n"),
        (b"1,5\n2\n", ["--decimal-comma"], b"1.5\n3.5\n"),
        (b"\1\2", ["--raw", "--input-type", "int8", "--keep-type"], b"\1\3"),
        (npy([[1, 2], [3, 4]]), ["--rows"], npy([[1, 3], [3, 7]])),
        (b"shop,sold\nA,1\nB,2\n", ["--column", "sold"], None),
        (b"1,5\n2,6\n", ["--column", "1"], None),
        (b"sold\n1\n2\n", [], None),
        (b"2023\n1\n2\n", ["--header"], None),
        (b"1\n2\n# counted twice\n", [], None),
        (gzip.compress(b"1\n2\n"), [], None),
        (gzip.compress(npy([1, 2])), [], None),
        (npy([[1, 2], [3, 4]]), [], None),
        (npy([1, 2]) + npy([3]), [], None),
        (npy([1, 2]), ["--format", "raw"], None),
    ],
    ids=itertools.count(),
)
def test_input_is_replaced_only_if_nothing_is_lost(tmp_path, before, flags, after):
    (tmp_path / "in").write_bytes(before)
    (tmp_path / "link").symlink_to("in")
    done = run("scan", tmp_path / "link", "-o", tmp_path / "in", *flags, status=0 if after else 2)
    assert (tmp_path / "in").read_bytes() == (after or before)
    assert after or "would lose" in done.stderr


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_table_behind_standard_input_is_not_replaced(tmp_path, name):
    table = tmp_path / "table.csv"
    table.write_text("sold\n1\n2\n")
    with table.open() as stdin:
        done = subprocess.run([PROGRAM, "scan", name, "-o", table], stdin=stdin, check=False)
    assert (done.returncode, table.read_text()) == (2, "sold\n1\n2\n")


@pytest.mark.parametrize("flag", ["--flags", "--keys", "--offsets"])
def test_segment_file_is_never_replaced(tmp_path, flag):
    marks = tmp_path / "marks.txt"
    marks.write_text("0\n1\n")
    run("scan", "-", "-o", marks, flag, marks, stdin=npy([5, 6]), status=2)
    assert marks.read_text() == "0\n1\n"


def test_output_may_be_the_input_and_survives_an_overflow(tmp_path, device):
    path = tmp_path / "a.npy"
    np.save(path, np.array([2_000_000_000, 2_000_000_000, 5], "i4"))
    before = path.read_bytes()
    command = ["scan", path, "-o", path, "--keep-type", "--device", device]
    assert "overflows int32 at index 1" in run(*command, status=2).stderr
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
        (npy(np.ones(3, "M8[s]")), "not numbers"),
        (npy(np.ones((2, 3), order="F")), "Fortran order"),
        (gzip.compress(npy(np.arange(10)))[:-8] + bytes(8), "damaged"),
        (bytes(16), "pass --raw"),
        (b"", "is empty"),
        (b"PAR1\x15\4\x15\0", "a Parquet file"),
    ],
    ids=["short", "pickled", "dates", "fortran", "bad-checksum", "binary", "empty", "parquet"],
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
        (["-o", "-", "--op", "mean"], 2, "sum, product, min"),
        (["-o", "-", "--axis", "1"], 2, "shape (1,) has no axis 1"),
        (["-o", "-", "--axis", "x"], 2, "not the number of an axis"),
        (["-o", "-", "--axis", "0", "--rows"], 2, "only one of"),
        (["-o", "-", "--include-initial", "--exclusive"], 2, "not both"),
        (["-o", "-", "--include-initial", "--row-length", "1"], 2, "segments take --exclusive"),
        (["-o", "-", "--initial", "1e30"], 2, "does not fit"),
        (["-o", "-", "--initial", str(-(2**63) - 1)], 2, "does not fit"),
        (["-o", "out.npy.gz"], 2, "would not be compressed"),
        (["-o", "-", "--raw"], 2, "needs --input-type"),
        (["-o", "-", "--input-type", "float64"], 2, "pass --type"),
        (["-o", "-", "--column", "1"], 2, "not text"),
        (["-o", "-", "--row-length", "2"], 2, "not whole rows"),
        (["-o", "-", "--rows", "--row-length", "1"], 2, "only one of"),
        (["-o", "-", "--keys", "-"], 2, "share standard input"),
        (["-o", "-", "--json"], 2, "standard output"),
        (["-o", "-", "--device", "99"], 3, "99"),
    ],
)
def test_bad_usage(flags, status, words):
    done = run("scan", "-", *flags, stdin=npy([1]), status=status)
    assert words in done.stderr
    assert not done.stdout
