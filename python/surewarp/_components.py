from dataclasses import dataclass
from typing import Any, Literal, Unpack, overload

import numpy as np

from . import _gpu, _native
from ._reports import FileName, InputError, RunOptions, choose


@dataclass(frozen=True)
class Components:
    count: int
    labels: Any
    """One for each vertex. Components are numbered in the order of their lowest vertices."""
    edges: int
    device: str


def _label_type(vertices: int) -> str:
    return "int32" if vertices <= 2**31 else "uint32"


def _result(fields: dict[str, Any]) -> Components:
    labels = fields["labels"].view(_label_type(len(fields["labels"])))
    return Components(fields["count"], labels, fields["edges"], fields["device"])


def _host_indices(values: Any) -> Any:
    array = np.asarray(values)
    if array.ndim != 1 or (array.dtype.kind not in "iu" and array.size > 0):
        raise InputError(f"indices must be a row of integers, not {array.dtype} {array.shape}")
    usable = array.dtype.kind in "iu" and array.itemsize >= 4 and array.dtype.isnative
    if usable and array.strides[0] > 0 and array.strides[0] % array.itemsize == 0:
        return array
    return array.astype(np.int64)


def _label(
    first: Any,
    second: Any,
    vertices: int | None,
    switches: tuple[bool, bool, bool],
    run: RunOptions,
) -> Components:
    """Of offsets and columns, or of sources and targets if there is a count of `vertices`."""
    if type(first) is np.ndarray or not _gpu.holds(first):
        first, second = _host_indices(first), _host_indices(second)
        return _result(_native.components(first, second, vertices, *switches, run))
    size = len(first) - 1 if vertices is None else vertices
    labels = _gpu.empty_beside(first, (size,), _label_type(size))
    stream, (a, b, out) = _gpu.borrow(first, second, labels)
    count = _native.device_components(a, b, vertices, *switches, run, out, stream)
    return Components(count, labels, len(second), f"cuda:{first.__dlpack_device__()[1]}")


def _dense_edges(graph: Any) -> Any:
    """As for SciPy: masked entries are no edges; nor, without a mask, NaN, infinity and near 0."""
    if isinstance(graph, np.ma.MaskedArray):
        return np.nonzero(~np.ma.getmaskarray(graph))
    size = abs(graph * 1.0)
    edges = ((size > 1e-8) & (size < np.inf)).nonzero()
    return edges if isinstance(edges, tuple) else edges.T


def _arrays_of(graph: Any) -> tuple[Any, Any, int | None]:
    """The graph's own index arrays where it has them, as `_label` takes them."""
    vertices = graph.shape[0]
    layout = getattr(graph, "format", None) or str(getattr(graph, "layout", ""))
    if layout == "coo":
        return graph.row, graph.col, vertices
    if hasattr(graph, "tocsr"):
        graph = graph if layout in ("csr", "csc") else graph.tocsr(copy=True)
        if layout == "bsr":  # zeros fill its blocks
            graph.eliminate_zeros()
        return graph.indptr, graph.indices[: graph.nnz], None
    if layout == "torch.sparse_coo":
        sources, targets = graph._indices()
    elif layout.startswith("torch.sparse"):
        graph = graph.to_sparse_csr()
        return graph.crow_indices(), graph.col_indices(), None
    else:
        sources, targets = _dense_edges(graph)
    return sources, targets, vertices


@overload
def connected_components(
    csgraph: Any,
    directed: bool = ...,
    connection: str = ...,
    return_labels: Literal[True] = ...,
    *,
    symmetric: bool = ...,
    verify: bool = ...,
    **run: Unpack[RunOptions],
) -> tuple[int, Any]: ...
@overload
def connected_components(
    csgraph: Any,
    directed: bool = ...,
    connection: str = ...,
    return_labels: bool = ...,
    *,
    symmetric: bool = ...,
    verify: bool = ...,
    **run: Unpack[RunOptions],
) -> Any: ...
def connected_components(
    csgraph: Any,
    directed: bool = True,
    connection: str = "weak",
    return_labels: bool = True,
    *,
    symmetric: bool = False,
    verify: bool = False,
    **run: Unpack[RunOptions],
) -> Any:
    """As `scipy.sparse.csgraph.connected_components`, also for CuPy and PyTorch matrices.

    Weak labels are SciPy's; strong ones are the same partition, in the order of lowest vertices.
    `symmetric` promises that a CSR or CSC matrix stores every edge both ways, which is faster.
    """
    if connection.lower() not in ("weak", "strong"):
        raise InputError("connection must be 'weak' or 'strong'")
    if isinstance(csgraph, np.matrix) or not hasattr(csgraph, "nonzero"):
        csgraph = csgraph if hasattr(csgraph, "tocsr") else np.asarray(csgraph)
    if len(csgraph.shape) != 2 or csgraph.shape[0] != csgraph.shape[1]:
        raise InputError(f"the graph must be a square matrix, not of shape {tuple(csgraph.shape)}")
    strong = bool(directed) and connection.lower() == "strong"
    found = _label(*_arrays_of(csgraph), (symmetric, strong, verify), run)
    return (found.count, found.labels) if return_labels else found.count


def components_of_edges(
    sources: Any,
    targets: Any,
    vertices: int,
    *,
    strong: bool = False,
    verify: bool = False,
    **run: Unpack[RunOptions],
) -> Components:
    """Edge i runs from `sources[i]` to `targets[i]`. Both count from 0, on the host or a card."""
    if vertices < 0:
        raise InputError(f"a graph cannot have {vertices} vertices")
    return _label(sources, targets, vertices, (False, strong, verify), run)


def components_of_file(
    path: FileName,
    *,
    strong: bool = False,
    verify: bool = False,
    format: str = "auto",
    drop_zeros: bool = False,
    bipartite: bool = False,
    all_ids: bool = False,
    names: bool = False,
    header: bool | None = None,
    separator: str | None = None,
    columns: tuple[str | int, str | int] | None = None,
    labels_file: FileName | None = None,
    largest_file: FileName | None = None,
    **run: Unpack[RunOptions],
) -> Components:
    """As `surewarp components`, with the options of those names; `columns` count from 1.

    A `labels_file` of text or CSV says which of an edge list's ids has which label.
    """
    graph = choose(_native.GraphFormat, format), drop_zeros, bipartite
    table = all_ids, names, header, separator, [str(column) for column in columns or ()]
    options = *graph, *table, labels_file or "", largest_file or ""
    return _result(_native.file_components(path, strong, verify, *options, run))
