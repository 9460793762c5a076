import sys
from typing import Any, Unpack

import numpy as np

from . import _gpu, _native
from ._call import RunOptions, call
from ._errors import InputError, wrong_type
from ._scan import check_out, is_writable_as_it_lies, on_host, with_few_axes


def _shape_of_lines(shapes: list[Any], axis: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """That of the states, and that without the axis."""
    try:
        shape = np.broadcast_shapes(*map(tuple, shapes))
    except ValueError:
        sizes = " and ".join(str(tuple(each)) for each in shapes)
        raise InputError(f"`a` and `b` have shapes {sizes}, which do not broadcast") from None
    if not isinstance(axis, int | np.integer):
        raise wrong_type("axis", axis, "a whole number")
    if not -len(shape) <= axis < len(shape):
        raise InputError(f"an array of shape {shape} has no axis {axis}")
    return shape, shape[:axis] + shape[axis:][1:]


def broadcast_operands(library: Any, a: Any, b: Any, initial: Any, axis: Any) -> tuple[Any, ...]:
    """All three in one floating type and their full shapes, without copies of those that have that
    type. Then the type of the result. `library` is NumPy, CuPy or PyTorch."""
    arrays = [each for each in (a, b, initial) if hasattr(each, "dtype")]
    is_torch = library.__name__ == "torch"
    result = arrays[0].dtype
    for each in arrays:
        result = library.promote_types(result, each.dtype)
    if "complex" in str(result):
        raise InputError(f"a recurrence takes real numbers, not {result}")
    if "float" not in str(result):
        result = library.get_default_dtype() if is_torch else np.dtype("float64")
    # A discount of 0.99 would be 0.988 in bfloat16.
    dtype = library.float32 if result.itemsize == 2 and not hasattr(a, "dtype") else result

    def spread(values: Any, shape: Any, name: str) -> Any:
        if not hasattr(values, "dtype"):
            place = {"device": arrays[0].device} if is_torch else {}
            values = library.full((), values, dtype=dtype, **place)
        values = values.to(dtype) if is_torch else values.astype(dtype, copy=False)
        try:
            return library.broadcast_to(values, shape)
        except (ValueError, RuntimeError):
            given = tuple(values.shape)
            raise InputError(f"`{name}` has shape {given}, which does not fit {shape}") from None

    if is_torch:  # whose sizes may be symbols while it compiles
        shape = tuple(library.broadcast_shapes(*(getattr(each, "shape", ()) for each in (a, b))))
        lines = shape[:axis] + shape[axis:][1:]
    else:
        shape, lines = _shape_of_lines([getattr(each, "shape", ()) for each in (a, b)], axis)
    first = None if initial is None else spread(initial, lines, "initial")
    return spread(a, shape, "a"), spread(b, shape, "b"), first, result


def run_recurrence(arrays: list[Any], axis: int, reverse: Any, run: RunOptions, wait: bool) -> None:
    """The arrays are the result, b, a and perhaps the initial state, all of one library."""
    stream, results = None, arrays[0]
    if not isinstance(results, np.ndarray):
        stream, arrays = _gpu.borrow(*arrays)
    names = dict(zip(("out", "b", "a", "initial"), arrays, strict=False))
    call("scan", _native.recurrence, run, stream=stream, axis=axis, reverse=reverse, **names)
    if wait and stream is not None:
        _gpu.wait_for(results)


def linear_recurrence(
    a: Any,
    b: Any,
    *,
    axis: int = -1,
    initial: Any = None,
    reverse: bool = False,
    out: Any = None,
    **run: Unpack[RunOptions],
) -> Any:
    """h[i] = a[i] * h[i - 1] + b[i] along `axis`, in an array of the library and device of `b`.

    `a` and `b` are broadcast together, so `a` may be one number. `initial` is the state before the
    first, 0 by default; it is a number, or has the shape of the result without the axis. With
    `reverse`, h[i] = a[i] * h[i + 1] + b[i], as for discounted returns. `out` may be `a` or `b`.
    """
    given = {"a": a, "b": b, "initial": initial}
    arrays = {
        name: each for name, each in given.items() if not isinstance(each, int | float | None)
    }
    for name in ("a", "b"):
        if given[name] is None:
            raise wrong_type(name, None, "a number or an array")
    if "a" not in arrays and "b" not in arrays:
        raise InputError("`a` or `b` must be an array")
    libraries = {
        _gpu.library_of(each) for each in arrays.values() if not isinstance(each, np.generic)
    }
    if len(libraries) > 1:
        raise InputError(
            "some of the arrays are on a card or of another library, and others are not"
        )
    library = libraries.pop() if libraries else np
    for name, each in arrays.items():
        if library is np or isinstance(each, np.generic):
            given[name] = (
                each.item() if isinstance(each, np.generic) else on_host(each, f"`{name}`", 0)
            )
    shape, _ = _shape_of_lines([getattr(given[name], "shape", ()) for name in ("a", "b")], axis)
    a, b, initial, dtype = broadcast_operands(
        library, given["a"], given["b"], given["initial"], axis
    )
    inputs = [with_few_axes(each) for each in (b, a, initial) if each is not None]
    if out is not None:
        check_out(out, [shape], _gpu.type_name(dtype), library is not np)
    results = out
    if library is not np:
        if out is None or not (out is given["a"] or out is given["b"]) or b.dtype != dtype:
            results = _gpu.empty_beside(b, shape, _gpu.type_name(b.dtype))
    elif out is None or b.dtype != dtype or not is_writable_as_it_lies(out, inputs[:2], initial):
        results = np.empty(shape, b.dtype)
    run_recurrence([results, *inputs], axis, reverse, run, wait=True)
    if out is None:
        return (
            results.to(dtype)
            if library is sys.modules.get("torch")
            else results.astype(dtype, copy=False)
        )
    if results is not out:
        out[...] = results
    _gpu.announce_write(out)
    return out
