"""Scans of any shape, strides, axis and types in host memory, beside NumPy."""

import numpy as np
import pytest
import surewarp
from conftest import assert_same

UFUNCS = {
    "sum": np.add,
    "product": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


def laid_out(values, random):
    """An equal array whose axes lie in any order, either way round, and with gaps."""
    order = random.permutation(values.ndim)
    steps = random.choice([1, 1, 1, -1, 2, -3], values.ndim)
    room = np.zeros([values.shape[axis] * abs(steps[axis]) for axis in order], values.dtype)
    view = room.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    view[...] = values
    return view


def random_shape(random):
    sizes = random.choice([0, 1, 2, 3, 9, 17, 50], random.integers(1, 5), p=[0.02] + [0.98 / 6] * 6)
    if sizes.prod() < 200:
        sizes[random.integers(len(sizes))] *= random.choice([1, 15, 120])
    return tuple(np.minimum(sizes, 9) if sizes.prod() > 40_000 else sizes)


def expected_of(values, op, axis, dtype, initial, reverse, form):
    """Floats are accumulated in float64, and rounded once."""
    lines = values.ravel() if axis is None else np.moveaxis(values, axis, -1)
    lines = lines[..., ::-1] if reverse else lines
    wide = "f8" if dtype.kind == "f" else dtype
    lines = np.insert(lines.astype(wide), 0, initial, -1)
    lines = UFUNCS[op].accumulate(lines, -1, wide).astype(dtype)
    lines = lines[
        ..., {"exclusive": slice(-1), "include_initial": slice(None)}.get(form, slice(1, None))
    ]
    lines = lines[..., ::-1] if reverse else lines
    return lines if axis is None else np.moveaxis(lines, -1, axis)


@pytest.mark.parametrize("seed", range(4))
def test_random_shapes_strides_and_types(seed):
    random = np.random.default_rng(seed)
    for _ in range(250):
        shape = random_shape(random)
        given, dtype = map(np.dtype, random.choice(TYPES, 2))
        dtype = given if random.random() < 0.4 else dtype
        op = str(random.choice(list(UFUNCS)[: 4 if dtype.kind == "f" else 7]))
        if dtype.kind == "b" and given != dtype and op == "sum":
            op = "or"  # only booleans add up to their "or"
        # Every order of these is exact, and they fit every type.
        numbers = (
            [0, 1] if dtype.kind == "b" or (op, dtype.kind) == ("product", "f") else range(100)
        )
        values = laid_out(random.choice(numbers, shape).astype(given), random)
        axis = None if random.random() < 0.15 else int(random.integers(-len(shape), len(shape)))
        form = random.choice(["inclusive", "exclusive", "include_initial"])
        initial, reverse = int(random.choice(numbers)), bool(random.integers(2))
        expected = expected_of(values, op, axis, dtype, initial, reverse, form)
        out = [None, laid_out(np.zeros_like(expected), random), values][random.integers(3)]
        if out is values and (given, values.shape) != (dtype, expected.shape):
            out = None
        options = {} if form == "inclusive" else {str(form): True}
        options |= {"axis": axis, "initial": initial, "reverse": reverse, "wrap": True}
        ours = surewarp.scan(
            values, op, dtype=dtype, out=out, verify=random.random() < 0.1, **options
        )
        assert out is None or ours is out
        assert_same(ours, expected)


@pytest.mark.parametrize("op", ["sum", "max"])
def test_large_strided_arrays_on_several_threads(op):
    values = np.random.default_rng(1).integers(-(2**20), 2**20, (1100, 2, 900), "i4")[:, 1, ::-1]
    for axis in (None, 0, 1):
        expected = UFUNCS[op].accumulate(values.ravel() if axis is None else values, axis or 0)
        assert_same(surewarp.scan(values, op, axis=axis, threads=3), expected)


@pytest.mark.parametrize("op", ["sum", "product"])
def test_equal_columns_give_equal_bits(op):
    line = 1 + np.random.default_rng(2).standard_normal(7000) / 100
    for columns in (3, 50):
        ours = surewarp.scan(np.tile(line, (columns, 1)).T, op, axis=0)
        assert_same(ours, np.tile(surewarp.scan(line, op), (columns, 1)).T)


@pytest.mark.parametrize("kind", ["flags", "keys", "offsets"])
def test_segments_keep_their_places_in_reverse(kind):
    random = np.random.default_rng(3)
    values, flags = random.integers(-9, 9, 400_000), random.random(400_000) < 0.01
    flags[[180_224, 400_000 - 180_224]] = True  # at the edge of a piece
    marks = {"flags": flags, "keys": flags.cumsum(), "offsets": np.flatnonzero(flags)}
    parts = [part[::-1].cumsum()[::-1] for part in np.split(values, marks["offsets"])]
    ours = surewarp.scan(values, reverse=True, threads=1, **{kind: marks[kind]})
    assert_same(ours, np.concatenate(parts))


def test_any_out():
    expected = np.arange(6.0).cumsum()
    unaligned = np.frombuffer(bytearray(49), "f8", offset=1)
    for out in (np.empty(12)[::2], np.empty(6, ">f8"), unaligned, np.empty(6, "i1,f8")["f1"]):
        assert surewarp.scan(np.arange(6.0), out=out) is out
        assert out.tolist() == expected.tolist()
    square = np.arange(9).reshape(3, 3)
    for out in (lambda a: a, lambda a: a.T, lambda a: a[::-1]):
        values = square.copy()
        assert_same(surewarp.scan(values, axis=0, out=out(values)), square.cumsum(0))
    values = np.arange(7.0)
    assert_same(surewarp.scan(values[:-1], out=values[1:]), expected)
    keys = np.array([7, 7, 8])
    assert surewarp.scan([1, 2, 4], keys=keys, out=keys).tolist() == [1, 3, 4]
    last = np.zeros(1)
    surewarp.scan(np.ones(3), out=np.lib.stride_tricks.as_strided(last, [3], [0]))
    assert last[0] == 3


@pytest.mark.parametrize("shape", [(4,), (4, 2), (4, 20)])
@pytest.mark.parametrize("op", ["sum", "product"])
def test_overflow_in_place_leaves_the_array_as_it_was(shape, op):
    values = np.full(shape, 2**62)
    for out in (values, values[::-1]):
        with pytest.raises(surewarp.ScanOverflowError):
            surewarp.scan(values, op, axis=0, out=out)
        assert (values == 2**62).all()


@pytest.mark.parametrize(
    ("values", "op", "dtype", "expected"),
    [
        ([1, 2, 3], "sum", "int32", [1, 3, 6]),
        ([1, 2, 3], "sum", "float32", [1, 3, 6]),
        ([-100, 200, -227], "sum", "int8", [-100, 100, -127]),
        ([5, -3], "sum", "uint8", [5, 2]),
        ([2**62] * 3, "sum", "uint64", [2**62, 2**63, 3 * 2**62]),
        ([1, 2**40], "min", "int8", [1, 1]),
        ([1.0, 2.0], "sum", "int8", [1, 3]),
        ([1e-30, 1e60, np.inf], "product", "float32", [1e-30, 1e30, np.inf]),
        (np.ones(3, "float16"), "sum", "float32", [1, 2, 3]),
        ([100, 27, 1], "sum", "int8", "overflows int8 at index {2};.*`wrap=True`"),
        ([3, -4], "sum", "uint32", "overflows uint32 at index {1};"),
        ([1, 300], "max", "uint8", "overflows uint8 at index {1}; choose a wider output type$"),
        ([3e38, 3e38], "sum", "float32", "overflows float32 at index {1};"),
        ([1, 0.5], "sum", "int64", "element at index {1} does not fit int64"),
        ([1, np.nan], "sum", "int32", "element at index {1} does not fit int32"),
        ([2.0**63], "sum", "int64", "at index {0} does not fit int64"),
        ([1, -1], "sum", "uint64", "element at index {1} does not fit uint64"),
        ([1, 2], "sum", "bool", "overflows bool at index {1}"),
    ],
)
def test_a_narrower_output_fails_only_if_a_value_does_not_fit(values, op, dtype, expected):
    columns = np.tile(values, (9, 1)).T
    if isinstance(expected, list):
        assert_same(surewarp.scan(values, op, dtype=dtype), np.array(expected, dtype))
        assert_same(
            surewarp.scan(columns, op, dtype=dtype, axis=0)[:, 8], np.array(expected, dtype)
        )
        return
    with pytest.raises(surewarp.ScanOverflowError, match=expected.format(0, 1, 2)):
        surewarp.scan(values, op, dtype=dtype)
    places = (rf"\({row}, 0\)" for row in range(3))
    with pytest.raises(surewarp.ScanOverflowError, match=expected.format(*places)):
        surewarp.scan(columns, op, dtype=dtype, axis=0)


@pytest.mark.parametrize("rows", [1, 2, 9])
def test_an_exclusive_scan_starts_from_the_identity_of_its_narrower_type(rows):
    values = np.tile([5, 2**40], (rows, 1)).T
    for op, identity in (("min", 255), ("max", 0), ("and", 255), ("sum", 0)):
        ours = surewarp.scan(values, op, axis=0, dtype="uint8", exclusive=True)
        assert ours.T.tolist() == [[identity, 5]] * rows
