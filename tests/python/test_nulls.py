"""Columns of every library are taken exactly, or refused: none is rounded to floats."""

import decimal

import numpy as np
import pytest
import surewarp
from conftest import UNIT, assert_same, need
from surewarp.separation import Model

BIG = 2**53 + 1


def filled(items):
    return [item or 0 for item in items], [item is None for item in items]


def astropy_masked(items):
    values, mask = filled(items)
    return need("astropy.utils.masked").Masked(np.array(values), mask=mask)


COLUMNS = {
    "list": list,
    "objects": lambda items: np.array(items, object),
    "masked": lambda items: np.ma.masked_array(*filled(items)),
    "list of masked": lambda items: list(np.ma.masked_array(*filled(items))),
    "pandas": lambda items: need("pandas").Series(items),
    "pandas Int64": lambda items: need("pandas").Series(items, dtype="Int64"),
    "pandas array": lambda items: need("pandas").array(items),
    "pandas list": lambda items: need("pandas").array(items).tolist(),
    "pandas Index": lambda items: need("pandas").Index(items, dtype="Int64"),
    "pandas category": lambda items: need("pandas").Series(items, dtype="Int64").astype("category"),
    "pandas Arrow": lambda items: need("pandas").Series(items, dtype="int64[pyarrow]"),
    "polars": lambda items: need("polars").Series(items),
    "arrow": lambda items: need("pyarrow").array(items),
    "arrow chunks": lambda items: need("pyarrow").chunked_array([items[:1], items[1:]], "int64"),
    "astropy column": lambda items: need("astropy.table").MaskedColumn(COLUMNS["masked"](items)),
    "astropy masked": astropy_masked,
}


@pytest.fixture(params=COLUMNS)
def column(request):
    return COLUMNS[request.param]


def test_a_column_without_nulls_is_exact(column):
    assert_same(surewarp.scan(column([BIG, 2, 0])), np.array([BIG, BIG + 2, BIG + 2]))
    assert surewarp.scan([1, 1, 1], keys=column([BIG - 1, BIG, BIG])).tolist() == [1, 1, 2]
    assert surewarp.components_of_edges(column([0, 2]), column([1, 3]), 5).count == 3


def test_a_null_is_refused_by_the_name_of_its_argument(column):
    holed, whole = column([1, None, 2]), [1, 1, 2]
    model = Model(UNIT)
    for name, use in (
        ("values", lambda: surewarp.scan(holed)),
        ("values", lambda: surewarp.scan([whole, holed], axis=1)),
        ("values", lambda: surewarp.scan({"a": whole, "b": holed})),
        ("keys", lambda: surewarp.scan(whole, keys=holed)),
        ("flags", lambda: surewarp.scan(whole, flags=holed)),
        ("offsets", lambda: surewarp.scan(whole, offsets=holed)),
        ("sources", lambda: surewarp.components_of_edges(holed, whole, 3)),
        ("targets", lambda: surewarp.components_of_edges(whole, holed, 3)),
        ("stars", lambda: model.places({"l": whole, "b": whole, "r": holed})),
        ("stars", lambda: model.places([whole, holed])),
    ):
        with pytest.raises(surewarp.InputError, match=f"`{name}` has missing values"):
            use()


def test_types_that_hide_nulls_or_would_be_rounded_are_refused():
    polars, arrow = need("polars"), need("pyarrow")
    for values in (
        polars.Series([[1, None]], dtype=polars.Array(polars.Int64, 2)),
        polars.Series([{"a": 1}, {"a": None}]),
        polars.Series([BIG], dtype=polars.Int128),
        polars.Series([True, None]),
        arrow.DictionaryArray.from_arrays([0, 1], arrow.array([BIG, None])),
        [decimal.Decimal("0.1")],
    ):
        with pytest.raises(surewarp.InputError, match="`values`"):
            surewarp.scan(values)


def test_nan_is_a_number_where_the_library_tells_it_from_a_null():
    for make in (list, np.array, need("polars").Series, need("pyarrow").array):
        assert_same(surewarp.scan(make([1.0, np.nan])), np.array([1, np.nan]))


def test_lists_of_big_integers_are_exact_or_refused():
    for items in ([2**63 + 1, 1], [np.uint64(2**63 + 1), np.int8(1)], [[2**63 + 1], (1,)]):
        assert_same(surewarp.scan(items), np.array([2**63 + 1, 2**63 + 2], "uint64"))
    rows = [np.array([BIG], "uint64"), np.array([-2])]
    assert_same(surewarp.scan(rows), np.array([BIG, BIG - 2]))
    assert surewarp.scan([1, 1, 1], keys=[1, 2**63, 2**63 + 1]).tolist() == [1, 1, 1]
    assert surewarp.scan([2**60, 0.5], "min").tolist() == [2.0**60, 0.5]
    for items in ([2**63, -1], [2**64], [BIG, 0.5], [10**400, 0.5], [[1], [1, 2]]):
        with pytest.raises(surewarp.InputError, match="`values`"):
            surewarp.scan(items)
