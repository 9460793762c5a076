"""Scan beside NumPy."""

import array
import contextlib
import sys
import types

import numpy as np
import pytest
import scipy.sparse
import surewarp
from conftest import Library, assert_same, need

TYPES = ["bool", "int8", "int16", "int32", "int64", "float32", "float64"]
UFUNCS = {"sum": np.add, "min": np.minimum, "max": np.maximum, "xor": np.bitwise_xor}


@pytest.mark.parametrize("dtype", TYPES)
def test_scan_is_numpys(dtype, library):
    values = np.random.default_rng(1).integers(-9, 10, (30, 1000)).astype(dtype)
    for op, ufunc in UFUNCS.items():
        if op == "xor" and "float" in dtype:
            continue
        ours = library.array(values)
        assert_same(library.fetch(surewarp.scan(ours, op)), ufunc.accumulate(values.ravel()))
        assert_same(library.fetch(surewarp.scan(ours, op, axis=-1)), ufunc.accumulate(values, -1))


def test_scan_takes_what_numpy_takes():
    cube = np.arange(60, dtype="uint8").reshape(3, 4, 5)
    frozen = np.broadcast_to(np.int32(2), 9)
    for values in (cube, cube.T, cube[:, ::-2], cube.astype(">i4"), frozen, [1, 2.5], [], 7):
        assert_same(surewarp.scan(values), np.cumsum(values))
    assert_same(surewarp.scan(array.array("f", [1, 2])), np.array([1, 3], "float32"))
    for axis in range(-3, 3):
        assert_same(surewarp.scan(cube, axis=axis), np.cumsum(cube, axis))
    assert surewarp.scan(np.zeros((3, 0)), axis=1).shape == (3, 0)


def test_scan_in_place_in_segments_and_from_an_initial_value(library):
    def scan(**options):
        marks = {key: library.array(np.array(each)) for key, each in options.items()}
        values = library.array(np.array([3, 1, 4, 1, 5], "int32"))
        first = np.int64(10)
        assert surewarp.scan(values, out=values, exclusive=True, initial=first, **marks) is values
        return library.fetch(values).tolist()

    assert scan() == [10, 13, 14, 18, 19]
    expected = [10, 13, 10, 14, 15]
    assert scan(flags=[True, False, True, False, False]) == expected
    assert scan(keys=[7, 7, 2, 2, 2]) == scan(offsets=[0, 2, 5]) == expected


def test_any_axis_and_any_out(library):
    values = np.random.default_rng(2).integers(-9, 10, (40, 40, 3))
    for axis in range(3):
        ours = library.array(values.copy())
        assert_same(
            library.fetch(surewarp.scan(ours[:, ::2], axis=axis)), values[:, ::2].cumsum(axis)
        )
        out = ours.swapaxes(0, 1)
        assert surewarp.scan(ours, axis=axis, out=out) is out
        assert_same(library.fetch(out), values.cumsum(axis))


def test_what_cannot_be_served_is_named_and_leaves_out_untouched(library):
    values, out = (library.array(np.full((3, 3), each)) for each in (2**62, 7))
    for given, options, words in (
        (values, {"axis": 2}, r"\(3, 3\) has no axis 2"),
        (values * 1j, {"axis": 1}, "imaginary part in int64"),
        (values, {"op": "logsumexp"}, "floats, not int64"),
    ):
        with pytest.raises(surewarp.InputError, match=words):
            surewarp.scan(given, out=out, **options)
    assert (library.fetch(out) == 7).all()
    kept = "" if library.name == "numpy" else ".*overwritten"
    with pytest.raises(surewarp.ScanOverflowError, match=r"\(0, 1\)" + kept):
        surewarp.scan(values, axis=1, out=values)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64", "complex128"])
def test_floats_are_as_in_double_and_rounded_once(dtype, library):
    random = np.random.default_rng(3)
    values = 1 + random.standard_normal((700, 5)) / 50
    values = (
        values + (1j * random.standard_normal(values.shape) / 50 if "complex" in dtype else 0)
    ).astype(dtype)
    ufuncs = {"sum": np.add, "product": np.multiply} | (
        {} if "complex" in dtype else {"logsumexp": np.logaddexp}
    )
    for op, ufunc in ufuncs.items():
        expected = ufunc.accumulate(values.astype(np.promote_types(dtype, "f8")))
        ours = library.fetch(surewarp.scan(library.array(values), op, axis=0))
        assert ours.dtype == dtype
        units = 4 if op == "logsumexp" else 0.51
        np.testing.assert_allclose(ours, expected, units * float(np.finfo(dtype).eps) + 1e-13)


def test_floats_behave_as_in_a_serial_loop():
    assert np.diff(surewarp.scan([0.1] * 26 + [0.0] * 20)).min() == 0
    values = np.zeros(50)
    values[[0, 22, 23]] = 1e17, -1e17, 1
    assert surewarp.scan(values)[[23, -1]].tolist() == [1, 1]
    values[[0, 22, 23]] = -1.5e308, 1e308, 1e308
    assert surewarp.scan(values)[-1] == values.cumsum()[-1]
    rows = np.tile(np.random.default_rng(0).random(100), (50, 1))
    assert len(np.unique(surewarp.scan(rows, axis=1), axis=0)) == 1
    assert surewarp.scan([1j, 2], initial=1 - 2j).tolist() == [1 - 1j, 3 - 1j]


@pytest.mark.parametrize("reverse", [False, True])
def test_a_recurrence_follows_a_loop(library, reverse):
    random = np.random.default_rng(4)
    a, b, first = random.random(3), random.random((2, 500, 3)), random.random((2, 1))
    expected, state = np.empty_like(b), first
    for i in range(500)[:: -1 if reverse else 1]:
        expected[:, i] = state = a * state + b[:, i]
    factors, terms, initial = map(library.array, (a, b, first))
    for out in (None, library.array(0 * b), terms):
        states = surewarp.linear_recurrence(
            factors, terms, axis=1, initial=initial, reverse=reverse, out=out
        )
        assert out is None or states is out
        np.testing.assert_allclose(library.fetch(states), expected, 1e-13)


def test_a_recurrence_takes_numbers_and_names_what_it_cannot_take():
    assert surewarp.linear_recurrence(0.5, [4, 0, 1], reverse=True).tolist() == [4.25, 0.5, 1]
    assert surewarp.linear_recurrence([2, 3], 1, initial=1).tolist() == [3, 10]
    halves = surewarp.linear_recurrence(0.999, np.ones(20_000, "float16"))
    assert (halves.dtype, halves[-1]) == ("float16", 1000)
    for arguments, options, words in (
        (([1, 2], [1, 2, 3]), {}, r"\(2,\) and \(3,\)"),
        ((1, [1j]), {}, "complex"),
        ((1, [1]), {"axis": 1}, "no axis 1"),
        ((1, [[1, 2]]), {"initial": [1, 2]}, r"`initial` has shape \(2,\)"),
        ((1, 2), {}, "must be an array"),
    ):
        with pytest.raises(surewarp.InputError, match=words):
            surewarp.linear_recurrence(*arguments, **options)


def test_overflow_names_its_index(library):
    values = library.array(np.full(5, 2**30, "int32"))
    with pytest.raises(OverflowError) as caught:
        surewarp.scan(values, dtype="int32")
    assert caught.value.index == 1
    assert library.fetch(surewarp.scan(values, dtype="int32", wrap=True))[3] == 0


def test_work_still_queued_on_the_callers_stream_comes_first(library):
    with library.side_stream():
        values = library.array(np.zeros(1 << (10 if library.name == "numpy" else 26), "int64"))
        for _ in range(200):
            values += 1
        sums = surewarp.scan(values)
        assert int(sums[-1]) == 200 * len(values)
        assert type(sums) is type(values)


def test_arrays_on_a_card_are_asked_for_on_the_callers_stream(monkeypatch):
    """A stand-in for CuPy whose memory is the host's, which the library must then refuse."""
    asked = []

    class Array:
        device = contextlib.nullcontext()

        def __init__(self, shape, dtype):
            self.shape, self.dtype, self.memory = shape, np.dtype(dtype), np.zeros(shape, dtype)

        def __len__(self):
            return self.shape[0]

        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, stream):
            asked.append((self.dtype.name, stream))
            return self.memory.__dlpack__()

    cuda = types.SimpleNamespace(get_current_stream=lambda: types.SimpleNamespace(ptr=77))
    cupy = types.SimpleNamespace(ndarray=Array, empty=Array, cuda=cuda)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    values = Array((5,), "int32")
    with pytest.raises(surewarp.Error):
        surewarp.scan(values)
    with pytest.raises(surewarp.Error):
        surewarp.components_of_edges(values, values, 3)
    assert asked == [("int64", 77), ("int32", 77)] + [("int32", 77)] * 3
    with pytest.raises(ValueError, match="others are not"):
        surewarp.scan(values, keys=np.zeros(5))


@pytest.mark.parametrize(
    ("values", "options", "words"),
    [
        (["1"], {}, "cannot be scanned"),
        ([1j], {"op": "max"}, "complex128 takes only sum and product"),
        ([1], {"dtype": "bfloat16"}, "NumPy has no bfloat16"),
        (np.ma.masked_equal([1, 2], 2), {}, "masked"),
        ([1], {"op": "mean"}, "mean"),
        ([1], {"axis": 1}, "no axis 1"),
        ([1], {"axis": 0, "keys": [1]}, "only one"),
        ([1, 2], {"out": np.zeros(3, int)}, "shape"),
        ([1], {"exclusive": True, "include_initial": True}, "`include_initial=True`, not both"),
        ([1], {"keys": [1], "include_initial": True}, "segments take `exclusive=True`"),
        ([1, 2], {"out": np.broadcast_to(0, 2)}, "written"),
        ([1, 2], {"dtype": ">i8"}, "cannot be of type"),
        (scipy.sparse.eye(2), {}, "indptr"),
    ],
)
def test_bad_scans_are_refused(values, options, words):
    with pytest.raises(surewarp.InputError, match=words):
        surewarp.scan(values, **options)


@pytest.mark.parametrize("axis", range(3))
def test_overflow_along_an_axis_names_its_place_and_advice_that_works(axis):
    values, place = np.zeros((2, 3, 4), "int64"), (1, 2, 3)
    values[place] = values[tuple(p - (k == axis) for k, p in enumerate(place))] = 2**62
    with pytest.raises(surewarp.ScanOverflowError, match=r"\(1, 2, 3\).*`wrap=True`") as caught:
        surewarp.scan(values, axis=axis)
    assert caught.value.index == 23
    assert_same(surewarp.scan(values, axis=axis, wrap=True), np.cumsum(values, axis))
    with pytest.raises(surewarp.ScanOverflowError, match=r"\(1, 1\)") as caught:
        surewarp.scan([[1, 2**62], [1, 2**62], [0, 0]], axis=0)
    assert caught.value.index == 3


@pytest.mark.parametrize("dtype", ["i4", "f8", ">i8"])
def test_unaligned_arrays_are_copied(dtype):
    values = np.frombuffer(b"x" + np.array([3, 3, 4], dtype).tobytes(), dtype, offset=1)
    assert surewarp.scan(values).tolist() == [3, 6, 10]
    assert surewarp.scan([1, 1, 1], keys=values).tolist() == [1, 2, 1]


def test_an_initial_value_is_never_rounded_to_fit():
    with pytest.raises(surewarp.InputError, match="does not fit"):
        surewarp.scan([0], initial=-(2**63) - 1)
    assert surewarp.scan([0], initial=np.array(2**53 + 1)).tolist() == [2**53 + 1]
    assert surewarp.scan([0.0], initial=2**70).tolist() == [2.0**70]


def test_a_long_scan_which_gets_a_thread_is_right_and_reports_overflow():
    values = np.ones(1 << 22, "int8")
    assert_same(surewarp.scan(values, device="cpu"), np.cumsum(values))
    with pytest.raises(surewarp.ScanOverflowError) as caught:
        surewarp.scan(values, dtype="int16", device="cpu")
    assert caught.value.index == 2**15 - 1


def test_a_table_is_scanned_down_each_column():
    columns = {"a": [1, 2**53 + 1], "b": [10, 20]}
    makers = need("pandas").DataFrame, need("polars").DataFrame, need("pyarrow").table
    for make in (*makers, need("astropy.table").Table, dict):
        assert surewarp.scan(make(columns)).tolist() == [[1, 10], [2**53 + 2, 30]]
        assert surewarp.scan(make(columns), axis=1).tolist() == [[1, 11], [2**53 + 1, 2**53 + 21]]
        with pytest.raises(surewarp.InputError, match="one at a time"):
            surewarp.scan(make(columns | {"c": [0.5, 1]}))
        with pytest.raises(surewarp.InputError, match="one column"):
            surewarp.scan(make(columns), keys=[1, 1, 2, 2])
    twice = need("pandas").DataFrame([[1, 10], [2, 20]], columns=["a", "a"])
    assert surewarp.scan(twice).tolist() == [[1, 10], [3, 30]]


def test_pytorchs_negative_views_keep_their_sign():
    torch = Library("torch").module
    values = torch.tensor([1.0, 2.0, 3.0], device="cuda")
    assert surewarp.scan(torch._neg_view(values)).tolist() == [-1, -3, -6]
    assert surewarp.scan(torch._neg_view(values.cpu())).tolist() == [-1, -3, -6]
    with pytest.raises(surewarp.InputError, match="negative view"):
        surewarp.scan(values, out=torch._neg_view(torch.empty_like(values)))


def test_autograd_learns_that_a_saved_tensor_was_overwritten():
    torch = Library("torch").module
    values = torch.ones(3, device="cuda")
    loss = (torch.ones(3, device="cuda", requires_grad=True) * values).sum()
    assert surewarp.scan(values, out=values).tolist() == [1, 2, 3]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        values = torch.ones(3, device="cuda")
        assert surewarp.scan(values, out=values).tolist() == [1, 2, 3]
