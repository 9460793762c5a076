import functools
import math
from typing import Any, Unpack

import numpy as np

from . import _gpu, _native
from ._arrays import exact_array, titles_of
from ._call import RunOptions, call
from ._errors import InputError, wrong_type

_MOST_AXES = 8


def _is_addressable(array: Any) -> bool:
    """Whether the library can reach the elements where they lie."""
    flags = array.flags
    if not (array.dtype.isnative and flags.aligned):
        return False
    if flags.c_contiguous:
        return True
    return array.ndim <= _MOST_AXES and all(step % array.itemsize == 0 for step in array.strides)


def with_few_axes(array: Any) -> Any:
    """The library follows the strides of only so many."""
    if getattr(array, "ndim", 0) <= _MOST_AXES:
        return array
    return array.contiguous() if hasattr(array, "contiguous") else array.copy("C")


def _is_scannable(dtype: Any) -> bool:
    return bool(dtype.kind in "biufc" and dtype.itemsize <= (16 if dtype.kind == "c" else 8))


def on_host(values: Any, name: str, fewest_axes: int = 1) -> Any:
    array = exact_array(values, name)
    if not _is_scannable(array.dtype):
        raise InputError(f"{name} of type {array.dtype} cannot be scanned")
    if array.ndim >= fewest_axes and _is_addressable(array):
        return array
    return np.array(array, array.dtype.name, order="C", ndmin=fewest_axes)


def _may_overlap_itself(array: Any) -> bool:
    spanned = array.itemsize
    for step, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if size > 1 and step < spanned:
            return bool(array.size)
        spanned += (size - 1) * step
    return False


def is_writable_as_it_lies(out: Any, inputs: list[Any], marks: Any) -> bool:
    """Otherwise the results are formed apart, and then copied."""
    if not _is_addressable(out) or (not out.flags.forc and _may_overlap_itself(out)):
        return False
    if marks is not None and np.may_share_memory(out, marks):
        return False

    def place(array: Any) -> tuple[object, ...]:
        return array.ctypes.data, array.shape, array.strides, array.itemsize

    return all(
        out is each or not np.may_share_memory(out, each) or place(out) == place(each)
        for each in inputs
    )


@functools.cache
def _default_type(dtype: object, op: str) -> Any:
    return call("scan", _native.default_type, {}, dtype=_gpu.type_name(dtype), op=op)


def _type_name(dtype: Any) -> str:
    if str(dtype).startswith("torch.") or str(dtype) == "bfloat16":
        return _gpu.type_name(dtype)
    try:
        known = np.dtype(dtype)
    except TypeError:
        raise wrong_type("dtype", dtype, "a type of NumPy's or PyTorch's") from None
    if not known.isnative or not _is_scannable(known):
        raise InputError(f"the results cannot be of type {known}")
    return known.name


_known_type_name = functools.cache(_type_name)  # NumPy takes microseconds to name a type


def _initial_number(initial: Any, dtype: Any) -> Any:
    number = initial.item() if getattr(initial, "ndim", None) == 0 else initial
    if not isinstance(number, int | float | complex) or np.ma.is_masked(initial):
        raise wrong_type("initial", initial, "a number")
    if isinstance(number, int) and not -(2**63) <= number < 2**64:
        if not ("float" in str(dtype) or "complex" in str(dtype)) or number.bit_length() > 1023:
            raise InputError(f"the initial value {number} does not fit the output's type, {dtype}")
        return float(number)
    return number


def _shape_along(axis: Any, shape: tuple[int, ...], include_initial: Any) -> tuple[int, ...]:
    if axis is None:
        axis, shape = 0, (math.prod(shape),)
    elif not isinstance(axis, int | np.integer):
        raise wrong_type("axis", axis, "a whole number")
    elif not -len(shape) <= axis < len(shape):
        raise InputError(f"an array of shape {shape} has no axis {axis}")
    if include_initial is False:
        return shape
    if not isinstance(include_initial, int | np.bool_ | np.integer):
        raise wrong_type("include_initial", include_initial, "True or False")
    sizes = list(shape)
    sizes[axis] += bool(include_initial)
    return tuple(sizes)


def check_out(out: Any, shapes: list[Any], dtype: str | None, on_gpu: bool) -> None:
    if not on_gpu and not (isinstance(out, np.ndarray) and out.flags.writeable):
        raise InputError("`out` is not a NumPy array that can be written")
    if not hasattr(out, "shape"):
        raise wrong_type("out", out, "an array on the card")
    if tuple(out.shape) not in shapes:
        raise InputError(f"`out` has shape {tuple(out.shape)}, not {shapes[0]}")
    if dtype or not on_gpu:
        held = _known_type_name(out.dtype if on_gpu else out.dtype.newbyteorder("="))
        if dtype not in (held, None):
            raise InputError(f"`out` holds {out.dtype}, not {dtype}")


def _marks_on_host(marks: Any, kind: str) -> Any:
    array = on_host(marks, f"`{kind}`")
    return np.ascontiguousarray(array, "float32" if array.dtype.char == "e" else None)


def _empty(values: Any, shape: tuple[int, ...], dtype: str) -> Any:
    if not isinstance(values, np.ndarray):
        return _gpu.empty_beside(values, shape, dtype)
    if dtype == "bfloat16":
        raise InputError("NumPy has no bfloat16; pass a PyTorch tensor of that type")
    is_fortran = values.flags.fnc and values.ndim <= _MOST_AXES
    return np.empty(shape, dtype, "F" if is_fortran else "C")


def _scan_into(results: Any, values: Any, marks: Any, run: RunOptions, **options: Any) -> None:
    stream = None
    if not isinstance(values, np.ndarray):
        arrays = [with_few_axes(values), *([] if marks is None else [marks])]
        stream, (results, values, *rest) = _gpu.borrow(results, *arrays)
        marks = rest[0] if rest else None
    call(
        "scan", _native.scan, run, values=values, out=results, marks=marks, stream=stream, **options
    )


def scan(
    values: Any,
    op: str = "sum",
    *,
    axis: int | None = None,
    dtype: Any = None,
    out: Any = None,
    exclusive: bool = False,
    initial: complex | None = None,
    flags: Any = None,
    keys: Any = None,
    offsets: Any = None,
    wrap: bool = False,
    verify: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    **run: Unpack[RunOptions],
) -> Any:
    """Running totals, as `numpy.cumsum`, in an array of the library and device of `values`.

    `op` is sum, product, min, max, and, or, xor or logsumexp. Without `axis` the array is taken as
    flat; the scan then starts afresh at each non-zero of `flags`, each change of `keys` or each
    index in `offsets`. Integers widen as NumPy's do unless `dtype` or `out` says otherwise, and
    raise `ScanOverflowError` unless they may `wrap`. `reverse` scans from the end, and
    `include_initial` puts the initial value in front. `out` may be `values`. A table is scanned
    down each column, and gives an array. Nulls are refused.
    """
    if not isinstance(op, str):
        raise wrong_type("op", op, "a name, such as 'sum' or 'max'")
    kind, marks = "", None
    for name, given in (("flags", flags), ("keys", keys), ("offsets", offsets)):
        if given is not None:
            if kind or axis is not None:
                raise InputError("give only one of axis, flags, keys and offsets")
            kind, marks = name, given
    # Such an array is passed on as it is.
    on_gpu = type(values) is not np.ndarray and (
        _gpu.holds(values) or _gpu.is_tensor_beyond_numpy(values)
    )
    if hasattr(values, "tocsr"):
        raise InputError("to scan the rows of a CSR matrix m, pass m.data and offsets=m.indptr")
    if not on_gpu:
        if axis is None and type(values) is not np.ndarray and titles_of(values) is not None:
            if kind:
                raise InputError(f"with `{kind}`, scan one column of the table at a time")
            axis = 0
        values = on_host(values, "`values`")
        marks = _marks_on_host(marks, kind) if kind else None
    shape = _shape_along(axis, tuple(values.shape), include_initial)
    dtype = None if dtype is None else _type_name(dtype)
    if out is not None:
        shapes = [shape] if include_initial else [shape, tuple(values.shape)]
        check_out(out, shapes, dtype, on_gpu)
        dtype = None if on_gpu else _known_type_name(out.dtype.newbyteorder("="))

    def scan_into(results: Any) -> Any:
        first = None if initial is None else _initial_number(initial, getattr(results, "dtype", ""))
        _scan_into(
            results,
            values,
            marks,
            run,
            makes_out=results is not out,
            axis=axis,
            op=op,
            exclusive=exclusive,
            initial=None if first is None else first.real,
            initial_imaginary=0 if first is None else first.imag,
            wrap=wrap,
            verify=verify,
            reverse=reverse,
            include_initial=include_initial,
            mark_kind=kind,
        )
        return results

    if out is None:
        return scan_into(_empty(values, shape, dtype or _default_type(values.dtype, op)))
    if on_gpu:
        _gpu.announce_write(out)
        try:
            return scan_into(out)
        except InputError as error:  # raised before anything is written
            if "overlap" not in str(error) and "strides of their own" not in str(error):
                raise
    elif is_writable_as_it_lies(out, [values], marks):
        return scan_into(out)
    results = scan_into(_empty(values, shape, dtype or _gpu.type_name(out.dtype)))
    out[...] = results.reshape(out.shape)
    return out
