"""Rows of l, b and r from a table of stars in memory.

A table with the columns l, b and r goes by the library's rule for a text file. This module adds
what the library leaves to astropy: RA and Dec, g magnitudes, and any unit of angle or length.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._arrays import column_of, titles_of, unit_of
from ._call import call, strings
from ._errors import InputError, extra
from ._estimates import Numbers
from ._star_column import TITLES, Column, magnitude_at, needs_conversion, numbers

Columns: TypeAlias = Sequence[str | int] | Mapping[str, str | int] | None
Asked: TypeAlias = list[str] | dict[str, str]

# Degrees and magnitudes within which two columns are the same.
_ROUNDING = 0.01
# Every band of the survey's turn-off stars lies within these.
_MAGNITUDES = 13, 25


def asked_columns(columns: Columns) -> Asked:
    if not isinstance(columns, Mapping):
        return strings("columns", columns)
    asked = {"distance" if role == "r" else role: str(title) for role, title in columns.items()}
    if not any(
        set(asked) <= {*sky, far}
        for sky in (("l", "b"), ("ra", "dec"))
        for far in ("distance", "g")
    ):
        raise InputError(
            "the keys of `columns` are l and b, or ra and dec, and distance or g; "
            f"not {', '.join(map(repr, columns))}"
        )
    if len(set(asked.values())) < len(columns):
        raise InputError("`columns` names one column twice")
    return asked


def _declared_unit(table: Any, column: Any, position: int) -> str:
    if hasattr(type(table), "field") and hasattr(type(table), "schema"):  # Arrow
        return str((table.field(position).metadata or {}).get(b"unit", b"").decode())
    if isinstance(table, np.recarray) and hasattr(table, "columns"):  # astropy's FITS_rec
        return unit_of(table.columns[position])
    return unit_of(column)


def _is_sky_coord(values: Any) -> bool:
    return hasattr(type(values), "transform_to")


def _unpacked(column: Column) -> list[Column]:
    """A SkyCoord, of any frame, as the columns l, b and perhaps distance."""
    if not _is_sky_coord(column.values):
        return [column]
    from astropy.coordinates import Galactic

    place = column.values.transform_to(Galactic())
    parts = {"l": place.l, "b": place.b, "distance": place.distance}
    return [Column(title, part, unit_of(part)) for title, part in parts.items() if unit_of(part)]


def _position_of(asked: str, table: list[Column]) -> int:
    for matches in (
        [k for k, column in enumerate(table) if column.title == asked],
        [k for k, c in enumerate(table) if asked.lower() in (c.title.lower(), c.name.lower())],
        [k for k in range(len(table)) if asked == str(k + 1)],
    ):
        if len(matches) > 1:
            raise InputError(f"several columns are titled {asked!r}; give `columns` a position")
        if matches:
            return matches[0]
    raise InputError(f"`columns` names {asked!r}, but the stars have only {_listed(table)}")


def _listed(table: list[Column]) -> str:
    return ", ".join(repr(column.title) for column in table[:20]) + ", ..." * (len(table) > 20)


def _roles(asked: Asked, table: list[Column]) -> dict[str, Column]:
    """Three columns in a row are l, b and r, unless their titles say otherwise."""
    if isinstance(asked, dict):
        return {role: table[_position_of(title, table)] for role, title in asked.items()}
    if not asked:
        return {}
    if len(set(asked)) != 3 or len(asked) != 3:
        raise InputError("`columns` takes three columns, such as `columns=('ra', 'dec', 'g')`")
    lon, lat, far = (table[_position_of(title, table)] for title in asked)
    kinds = [
        next((role for role in ("l", "b", "ra", "dec") if column.is_titled(TITLES[role])), None)
        for column in (lon, lat)
    ]
    is_equatorial = "ra" in kinds or "dec" in kinds
    sky = ["ra", "dec"] if is_equatorial else ["l", "b"]
    if is_equatorial and any(
        kind not in (role, None) for kind, role in zip(kinds, sky, strict=True)
    ):
        raise InputError(f"{lon} and {lat} are neither l and b nor RA and Dec, in that order")
    is_g = far.is_titled(TITLES["g"])
    if far.is_magnitude and not is_g:
        raise InputError(f"{far} is a magnitude; if it is SDSS's g, pass {_advice(g=far)}")
    return {sky[0]: lon, sky[1]: lat, "g" if is_g else "distance": far}


def _advice(**roles: Column) -> str:
    return f"`columns={ {role: column.title for role, column in roles.items()} }`"


def _candidates(role: str, table: list[Column], named: dict[str, Column]) -> list[Column]:
    if role in named:
        return [named[role]]
    taken = {id(column) for column in named.values()}
    found = [c for c in table if c.is_titled(TITLES[role]) and id(c) not in taken]
    if role in ("l", "b", "distance"):  # the bands L, B and r
        found = [column for column in found if not column.is_magnitude]
    if role != "distance" and any(column.name in ("l", "b", "g", "gmag") for column in found):
        found = [column for column in found if column.name not in ("L", "B", "G", "Gmag")]
    return found


def _agreed(readings: list[tuple[str, Column, Any]]) -> None:
    """Of several columns that could be meant, any will do only if they say the same."""
    (role, first, values), *others = readings
    for other_role, other, other_values in others:
        if values.shape != other_values.shape or (abs(values - other_values) > _ROUNDING).any():
            raise InputError(
                f"{first} and {other} differ, and either could be meant; pass "
                f"{_advice(**{role: first})} or {_advice(**{other_role: other})}"
            )


def _position(table: list[Column], named: dict[str, Column]) -> tuple[Any, Any]:
    for sky, other in ((("l", "b"), {"ra", "dec"}), (("ra", "dec"), {"l", "b"})):
        found = [_candidates(role, table, named) for role in sky]
        if all(found) and other.isdisjoint(named):
            break
    else:
        raise InputError(
            f"found neither l and b nor RA and Dec among {_listed(table)}; name them as in "
            "`columns={'ra': 'alpha', 'dec': 'delta'}`"
        )
    angles = []
    for role, columns in zip(sky, found, strict=True):
        readings = [(role, column, column.degrees(role)) for column in columns]
        _agreed(readings)
        angles.append(readings[0][2])
    lon, lat = angles
    if len(bad := np.flatnonzero(abs(lat) > 90)):
        raise InputError(f"{found[1][0]} has {lat[bad[0]]:g} degrees for star {bad[0] + 1}")
    if sky[0] == "l" or lon.shape != lat.shape:
        return lon, lat
    with extra("astro", "converting RA and Dec"):
        from astropy.coordinates import SkyCoord
    galactic = SkyCoord(lon, lat, unit="deg", frame="icrs").galactic
    return galactic.l.degree, galactic.b.degree


def _check_meaning(role: str, column: Column, table: list[Column]) -> None:
    """Of a column that was found by its title alone."""

    def beside(pattern: str) -> Column | None:
        return next((other for other in table if other.is_titled(pattern)), None)

    if role == "distance" and column.is_titled("r") and not column.unit:
        values = column.numbers()
        band = beside(TITLES["g"]) or beside("i|u|imag")
        if band or ((_MAGNITUDES[0] < values) & (values < _MAGNITUDES[1])).all():
            raise InputError(
                f"{column} {f'beside {band.title!r} ' if band else ''}looks like a magnitude, not "
                f"a distance; pass {_advice(distance=column)} if it is in kpc, or "
                f"{_advice(g=beside(TITLES['g']) or Column('g'))} to use g magnitudes"
            )
    if role == "g" and column.name in ("G", "Gmag"):
        raise InputError(f"{column} may be Gaia's G; if it is SDSS's g, pass {_advice(g=column)}")
    dust = beside("ext(inction)?g|ag|ebv")
    if role == "g" and dust and not column.is_titled(".*(0|dered).*"):
        raise InputError(
            f"{column} beside {dust.title!r} may not be corrected for extinction; correct it if "
            f"need be, and pass {_advice(g=column)}"
        )


def _distances(table: list[Column], named: dict[str, Column]) -> Numbers:
    for role in ("distance", "g"):
        if role in named:
            return named[role].distances(role)
    found = [(role, c) for role in ("distance", "g") for c in _candidates(role, table, named)]
    # An r with a unit of length is the model's own.
    found = [(role, c) for role, c in found if c.is_titled("r") and c.unit] or found
    if not found:
        bands = "".join(f"; {c} is in {c.unit!r}" for c in table if c.is_titled("r"))
        raise InputError(
            f"found neither distances nor g magnitudes among {_listed(table)}{bands}; name them as "
            "in `columns={'distance': 'd'}` or `columns={'g': 'mag_1'}`"
        )
    _check_meaning(*found[0], table)
    distances = [column.distances(role) for role, column in found]
    _agreed([(*each, magnitude_at(r)) for each, r in zip(found, distances, strict=True)])
    return distances[0]


def _by_the_rule_for_files(table: list[Column], asked: list[str]) -> list[Numbers] | None:
    titles, units = [c.title for c in table], [c.declared_unit for c in table]
    try:
        found = call(
            "separation", _native.star_columns, {}, titles=titles, units=units, columns=asked
        )
    except InputError:
        return None
    if any(needs_conversion(titles[position]) for position, _ in found):
        return None
    return [table[position].numbers() * scale for position, scale in found]


def _stacked(columns: list[Numbers]) -> Numbers:
    if len({len(column) for column in columns}) > 1:
        raise InputError("the columns of `stars` must be rows of numbers, of one length")
    return np.stack(columns, axis=1)


def rows_of_columns(table: list[Column], asked: Asked) -> Numbers:
    named = _roles(asked, table)
    return _stacked([*_position(table, named), _distances(table, named)])


def star_rows(stars: Any, asked: Asked) -> Numbers:
    """Titled columns go by their titles, and others by position."""
    if isinstance(stars, list | tuple) and stars and hasattr(stars[0], "_fields"):
        stars = dict(zip(stars[0]._fields, zip(*stars, strict=True), strict=True))
    elif _is_sky_coord(stars):
        stars = {"position": stars}
    header = getattr(stars, "meta", None) if hasattr(type(stars), "meta") else None
    if hasattr(type(stars), "writeto") and hasattr(type(stars), "columns"):  # a table of FITS
        stars, header = stars.data, dict(stars.header)
    header = header if isinstance(header, Mapping) else {}
    frame = f"{header.get('RADESYS', '')} {header.get('EQUINOX', '')}"
    titles = titles_of(stars)
    if titles is None:
        if unit_of(stars):
            raise InputError("l, b and r cannot share a unit; give `stars` a column for each")
        rows = numbers(stars, "`stars`")
        if rows.ndim != 2 or (rows.shape[1] != 3 and not asked):
            raise InputError(f"the stars must be rows of l, b and r, not of shape {rows.shape}")
        if not asked:
            return rows
        stars = {f"column {k}": column for k, column in enumerate(rows.T, 1)}
        titles = list(stars)
    if asked and any(isinstance(title, int) for title in titles):
        raise InputError("`columns` could be titles or positions; select l, b and r from the table")
    table = []
    for position, title in enumerate(titles):
        values = column_of(stars, titles, position)
        unit = "" if _is_sky_coord(values) else _declared_unit(stars, values, position)
        meta = values.meta if hasattr(type(values), "meta") else None
        own_frame = meta.get("frame", frame) if isinstance(meta, Mapping) else frame
        table += _unpacked(Column(str(title), values, unit, own_frame))
    # Titles that a library made up say nothing, and must not pass for positions.
    if not asked and all(re.fullmatch(r"(f|col|column_?)?\d+", c.title) for c in table):
        table = [replace(column, title=f"column {column.title}") for column in table]
        asked = ["1", "2", "3"] if len(table) == 3 else []
    chosen = _by_the_rule_for_files(table, asked) if isinstance(asked, list) else None
    return rows_of_columns(table, asked) if chosen is None else _stacked(chosen)
