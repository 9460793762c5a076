"""Scan and components beside NumPy and SciPy."""

import contextlib
import sys
import types

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import surewarp
from scipy.sparse import csgraph

TYPES = ["bool", "int8", "int16", "int32", "int64", "float32", "float64"]
UFUNCS = {"sum": np.add, "min": np.minimum, "max": np.maximum, "xor": np.bitwise_xor}


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(actual, expected)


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
    assert asked == [("int32", 77), ("int64", 77)] + [("int32", 77)] * 3
    with pytest.raises(ValueError, match="others are not"):
        surewarp.scan(values, keys=np.zeros(5))


@pytest.mark.parametrize(
    ("values", "options", "words"),
    [
        (["1"], {}, "cannot be scanned"),
        ([1j], {}, "cannot be scanned"),
        (np.ones(2, "float16"), {}, "float16"),
        (np.ma.masked_equal([1, 2], 2), {}, "masked"),
        ([1], {"op": "mean"}, "mean"),
        ([1], {"axis": 1}, "no axis 1"),
        ([1], {"axis": 0, "keys": [1]}, "only one"),
        ([1, 2], {"out": np.zeros(3, int)}, "shape"),
        ([1, 2], {"out": np.zeros(4, int)[::2]}, "contiguous"),
        ([1, 2], {"out": np.broadcast_to(0, 2)}, "written"),
        ([1, 2], {"dtype": ">i8"}, "cannot be of type"),
        (scipy.sparse.eye(2), {}, "indptr"),
    ],
)
def test_bad_scans_are_refused(values, options, words):
    with pytest.raises(surewarp.InputError, match=words):
        surewarp.scan(values, **options)


def random_graph(seed, vertices=300):
    return scipy.sparse.random(vertices, vertices, 1.2 / vertices, "csr", random_state=seed)


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


@pytest.mark.parametrize("seed", range(5))
def test_components_are_scipys(seed, library):
    graph = random_graph(seed)
    for arguments in ((), (False, "strong"), (True, "Strong")):
        count, labels = surewarp.connected_components(library.matrix(graph), *arguments)
        expected = csgraph.connected_components(graph, *arguments)
        assert count == expected[0]
        if arguments[:1] == (True,):
            assert same_partition(library.fetch(labels), expected[1])
        else:
            assert_same(library.fetch(labels), expected[1])
    both_ways = library.matrix(graph + graph.T)
    labels = surewarp.connected_components(both_ways, symmetric=True)[1]
    assert_same(library.fetch(labels), csgraph.connected_components(graph)[1])
    dense = library.array(graph.toarray())
    assert_same(library.fetch(surewarp.connected_components(dense)[1]), library.fetch(labels))


def test_components_take_every_form_that_scipy_takes():
    graph = random_graph(9, 60)
    graph.data[::5] = 0  # stored zeros are edges
    dense = graph.toarray()
    dense.flat[[1, 63, 125, 187]] = np.nan, np.inf, 1e-9, -2
    forms = [graph.asformat(name) for name in ("csr", "csc", "coo", "lil", "dok", "dia")]
    forms += [scipy.sparse.csr_array(graph), dense, dense > 0.5, np.zeros((1, 1))]
    forms += [graph.todense(), np.ma.masked_array(np.zeros((60, 60)), graph.toarray() == 0)]
    for form in forms:
        count, labels = csgraph.connected_components(form)
        assert_same(surewarp.connected_components(form)[1], labels)
        assert surewarp.connected_components(form, return_labels=False) == count
    blocks = scipy.sparse.eye(4).tobsr((2, 2))  # older SciPy takes the filling for edges
    assert surewarp.connected_components(blocks)[0] == 4
    for bad, options in ((np.ones((2, 3)), {}), (dense, {"connection": "both"})):
        with pytest.raises(ValueError):
            surewarp.connected_components(bad, **options)


def test_components_of_edges_and_of_a_file(tmp_path):
    graph = random_graph(3).tocoo()
    expected = csgraph.connected_components(graph)[1]
    pairs = np.transpose([graph.row, graph.col]).copy()
    for edges in (pairs, pairs[::-1], pairs.astype("uint16"), pairs.astype("uint64")):
        assert_same(surewarp.components_of_edges(edges[:, 0], edges[:, 1], 300).labels, expected)
    assert surewarp.components_of_edges([], [], 4).count == 4
    with pytest.raises(surewarp.InputError, match="-1"):
        surewarp.components_of_edges([0], [-1], 4)
    scipy.io.mmwrite(tmp_path / "graph.mtx", graph)
    assert_same(surewarp.components_of_file(tmp_path / "graph.mtx", verify=True).labels, expected)


def test_a_files_reading_can_be_overruled_and_its_ids_written(tmp_path):
    path, labels = tmp_path / "graph", tmp_path / "labels.csv"
    path.write_text("n:left:right\n1:7:07\n2:8:9\n")
    options = {"separator": ":", "header": True, "columns": ("left", 3), "names": True}
    found = surewarp.components_of_file(path, format="csv", labels_file=labels, **options)
    assert found.count == 2
    assert labels.read_text() == "vertex,component\n7,0\n07,0\n8,1\n9,1\n"
