"""Columns and tables of any library as NumPy arrays, exactly or not at all.

`numpy.asarray` drops masks, and makes floats of integers beside a null or a larger integer. The
libraries are recognised by their attributes, and never imported.
"""

import re
from collections import deque
from collections.abc import Mapping, Sequence
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from ._errors import InputError


def titles_of(table: Any) -> list[Any] | None:
    """Of a DataFrame, an Arrow or astropy table, a structured array or a dict; else None."""
    if isinstance(table, Mapping):
        return list(table)
    if names := getattr(getattr(table, "dtype", None), "names", None):
        return list(names)
    for attribute in ("column_names", "columns"):
        if hasattr(type(table), attribute):
            return list(getattr(table, attribute))
    return None


def column_of(table: Any, titles: list[Any], position: int) -> Any:
    """By position, since pandas and Arrow let columns share a title."""
    if hasattr(type(table), "iat"):
        return table.iloc[:, position]
    return table[position if hasattr(type(table), "column_names") else titles[position]]


def unit_of(values: Any) -> str:
    """As astropy, pint or xarray declares it; empty if there is none."""
    return str(getattr(values, "unit", None) or getattr(values, "units", None) or "")


def _nulls(name: str, how: str) -> InputError:
    return InputError(f"{name} has missing values; drop them, or fill them in {how}")


def _refuse_nulls(values: Any, name: str) -> None:
    if np.ma.is_masked(values) and not hasattr(values, "isna"):
        raise _nulls(name, "with `filled`, as they are masked")
    # pandas writes NaN for a null, in what was a column of integers too.
    if hasattr(values, "isna") and np.asarray(values.isna()).any():
        raise _nulls(name, "with `fillna`")
    nulls = getattr(values, "null_count", 0)  # a method in Polars, and a number in Arrow
    if nulls() if callable(nulls) else nulls:
        raise _nulls(name, "with `fill_null`")
    if hasattr(values, "null_count"):
        # Nested and encoded types hide their nulls, and NumPy has no integers of 128 bits.
        declared = str(getattr(values, "type", None) or values.dtype)
        if not re.fullmatch(r"u?int(8|16|32|64)|float\d*|double|bool(ean)?", declared.lower()):
            raise InputError(f"{name} is of type {declared}; cast it to plain integers or floats")


def _from_objects(objects: Any, name: str) -> Any:
    items = objects.ravel().tolist()
    whole = [int(item) for item in items if isinstance(item, Integral | np.bool_)]
    if len(whole) == len(items):
        low, high = min(whole, default=0), max(whole, default=0)
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
                return np.array(whole, dtype).reshape(objects.shape)
        raise InputError(f"no 64-bit type holds the integers of {name}, from {low} to {high}")
    for item in items:
        if item is None or type(item).__name__ == "NAType":
            raise _nulls(name, f"where it has {item}")
        if not isinstance(item, Integral | np.bool_ | float | np.floating):
            raise InputError(f"{name} must hold numbers, not {type(item).__name__}")
    for item in whole:
        if item.bit_length() > 1023 or float(item) != item:
            raise InputError(f"{name} has floats, and no float is {item}; give it one type")
    return objects.astype(np.float64)


def _from_sequence(items: Sequence[Any], name: str) -> Any:
    kinds = set(map(type, items))
    if kinds and kinds <= {list, tuple} and len(set(map(len, items))) == 1:
        flat = _from_sequence(list(chain.from_iterable(items)), name)
        return flat.reshape(len(items), len(items[0]), *flat.shape[1:])
    if not all(issubclass(kind, int | float | str | np.generic) for kind in kinds):
        if any(unit_of(item) for item in items):
            raise InputError(f"the items of {name} have units; gather them in columns")
        items = [exact_array(item, name) for item in items]
        if len({item.shape for item in items}) > 1:
            raise InputError(f"the rows of {name} differ in length")
        kinds = {item.dtype.type for item in items}
        items = [item[()] for item in items]
    array = np.asarray(items)
    floats = [issubclass(kind, float | np.floating) for kind in kinds]
    if array.dtype.kind == "f" and (all(floats) or (any(floats) and (abs(array) < 2**53).all())):
        return array
    return _from_objects(np.array(items, object), name) if array.dtype.kind in "fO" else array


def _from_table(table: Any, titles: list[Any], name: str) -> Any:
    columns = [
        exact_array(column_of(table, titles, position), f"column {title!r} of {name}")
        for position, title in enumerate(titles)
    ]
    if not columns or len({column.shape for column in columns}) > 1:
        raise InputError(f"{name} must have columns of one length")
    array = np.stack(columns, axis=-1)
    if array.dtype.kind == "f" and any(column.dtype.kind in "iu" for column in columns):
        raise InputError(f"no one type holds the columns of {name} exactly; pass one at a time")
    return array


def exact_array(values: Any, name: str) -> Any:
    """An array with the very numbers of `values`, which messages call `name`."""
    if type(values) is np.ndarray and values.dtype.kind != "O":
        return values
    if isinstance(values, list | tuple | range | deque):
        return _from_sequence(values, name)
    if (titles := titles_of(values)) is not None:
        return _from_table(values, titles, name)
    _refuse_nulls(values, name)
    array = np.asarray(
        values.resolve_neg().resolve_conj() if hasattr(values, "resolve_neg") else values
    )
    return _from_objects(array, name) if array.dtype.kind == "O" else array
