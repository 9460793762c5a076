"""Components beside SciPy."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import surewarp
from conftest import assert_same
from scipy.sparse import csgraph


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
    for bad in (np.ones((2, 3)), [[0, None], [1, 0]], [np.ma.masked_all(1)], [["a"]]):
        with pytest.raises(surewarp.InputError):
            surewarp.connected_components(bad)
    with pytest.raises(surewarp.InputError, match="`connection`"):
        surewarp.connected_components(dense, connection="both")


def test_components_of_edges_and_of_a_file(tmp_path):
    graph = random_graph(3).tocoo()
    expected = csgraph.connected_components(graph)[1]
    pairs = np.transpose([graph.row, graph.col]).copy()
    unaligned = np.frombuffer(b"x" + pairs.tobytes(), pairs.dtype, offset=1).reshape(-1, 2)
    for edges in (pairs, pairs[::-1], pairs.astype("uint16"), pairs.astype("uint64"), unaligned):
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
