import math
from typing import Any, Unpack

import numpy as np

from . import _gpu, _native
from ._reports import InputError, RunOptions


def _on_host(values: Any) -> Any:
    if np.ma.is_masked(values):
        raise InputError("some values are masked; choose what they count as with `filled`")
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise InputError(f"values of type {array.dtype} cannot be scanned")
    return np.ascontiguousarray(array, None if array.dtype.isnative else array.dtype.name)


def _type_name(dtype: Any) -> str:
    return _gpu.type_name(dtype) if str(dtype).startswith("torch.") else np.dtype(dtype).name


def scan(
    values: Any,
    op: str = "sum",
    *,
    axis: int | None = None,
    dtype: Any = None,
    out: Any = None,
    exclusive: bool = False,
    initial: float | None = None,
    flags: Any = None,
    keys: Any = None,
    offsets: Any = None,
    wrap: bool = False,
    verify: bool = False,
    **run: Unpack[RunOptions],
) -> Any:
    """Running totals, as `numpy.cumsum`, in an array of the library and device of `values`.

    `op` is sum, product, min, max, and, or or xor. Without `axis` the array is taken as flat; the
    scan then starts afresh at each non-zero of `flags`, each change of `keys` or each index in
    `offsets`. Integers widen as NumPy's do unless `dtype` or `out` says otherwise, and raise
    `ScanOverflowError` unless they may `wrap`. `out` may be `values`.
    """
    kind, marks = "", None
    for name, given in (("flags", flags), ("keys", keys), ("offsets", offsets)):
        if given is not None:
            if kind or axis is not None:
                raise InputError("give only one of axis, flags, keys and offsets")
            kind, marks = name, given
    if hasattr(values, "tocsr"):
        raise InputError("to scan the rows of a CSR matrix m, pass m.data and offsets=m.indptr")
    on_gpu = type(values) is not np.ndarray and _gpu.holds(values)
    if not on_gpu:
        values = _on_host(values)
    shape = (math.prod(values.shape),) if axis is None else tuple(values.shape)
    if axis is not None and not -len(shape) <= axis < len(shape):
        raise InputError(f"an array of shape {shape} has no axis {axis}")
    if out is not None and tuple(out.shape) not in (shape, tuple(values.shape)):
        raise InputError(f"`out` has shape {tuple(out.shape)}, not {shape}")
    if out is not None and dtype is not None and _type_name(out.dtype) != _type_name(dtype):
        raise InputError(f"`out` holds {out.dtype}, not {dtype}")

    if axis is not None and axis % len(shape) != len(shape) - 1:
        if on_gpu or out is not None:
            raise InputError("on a card, or with `out`, only the last axis can be scanned")
        options: dict[str, Any] = {"exclusive": exclusive, "initial": initial, "wrap": wrap, **run}
        rows = scan(values.swapaxes(axis, -1), op, axis=-1, dtype=dtype, verify=verify, **options)
        return rows.swapaxes(axis, -1)

    stream = None
    if on_gpu:
        if out is None:
            name = _native.default_type(_gpu.type_name(values.dtype), op)
            out = _gpu.empty_beside(values, shape, name if dtype is None else _type_name(dtype))
        stream, (values, results, *rest) = _gpu.borrow(values, out, *([marks] if kind else []))
        marks = rest[0] if kind else None
    else:
        if out is None:
            out = np.empty(shape, _native.default_type(values, op) if dtype is None else dtype)
        elif not (isinstance(out, np.ndarray) and out.flags.writeable):
            raise InputError("`out` is not a NumPy array that can be written")
        if not out.dtype.isnative or out.dtype.kind not in "biuf":
            raise InputError(f"the results cannot be of type {out.dtype}")
        results, marks = out, _on_host(marks) if kind else None
    first = initial.item() if isinstance(initial, np.generic) else initial
    row = 0 if axis is None else shape[-1]
    _native.scan(values, results, stream, op, exclusive, first, wrap, verify, kind, marks, row, run)
    return out
