"""One column of a catalogue: what its title says, and its numbers in the model's units."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ._arrays import exact_array
from ._errors import InputError, extra
from ._estimates import Numbers

# In lower case, and with nothing but letters and digits.
TITLES = {
    "l": "l|glon",
    "b": "b|glat",
    "ra": "(ra|alpha(?=j))(j?2000|icrs|deg)?|rightascension",
    "dec": "(de|dec|decl|delta(?=j))(j?2000|icrs|deg)?|declination",
    "distance": "r|dist|distance",
    "g": "(dered|sdss|(psf|model|cmodel)?mag)?g(mag|sdss|dered)?0?|g0mag",
}
_UNIT_IN_TITLE = re.compile(
    r"(.+?)(?:\s*[\[(]\s*(.*?)\s*[\])]|[ _/](deg|degrees|rad|radians|[km]?pc|parsec|ly|mag))", re.I
)
_SPELLINGS = {
    "deg": "|deg|degrees?|°",
    "rad": "rad|radians?",
    "hourangle": "h|hr|hours?",
    "kpc": "kpc|kiloparsecs?",
    "pc": "pc|parsecs?",
    "lyr": "ly",
}
_SEXAGESIMAL = re.compile(r"\s*[-+]?\d+[: hd]+\d")


def numbers(values: Any, name: str) -> Numbers:
    array = exact_array(values, name)
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} must hold numbers, not {array.dtype}")
    return np.array(array, np.float64, order="C")


def distance_at(magnitude: Any) -> Any:
    """In kpc, of a star of absolute magnitude 4.2."""
    return 10 ** ((magnitude - 14.2) / 5)


def magnitude_at(distance: Any) -> Any:
    return 14.2 + 5 * np.log10(np.maximum(distance, 1e-300))


class Cells(NamedTuple):
    """Of a column of a text file."""

    texts: list[str]
    lines: Any
    unit: str


@dataclass(frozen=True)
class Column:
    title: str
    values: Any = None
    declared_unit: str = ""
    frame: str = ""
    """Of RA and Dec, as the file declares it."""
    cells: Callable[[], Cells] | None = None
    """In place of `values`."""

    def __str__(self) -> str:
        return f"column {self.title!r}"

    @property
    def name(self) -> str:
        """The title without a unit."""
        match = _UNIT_IN_TITLE.fullmatch(self.title.strip())
        return match[1] if match else self.title.strip()

    @property
    def unit(self) -> str:
        match = _UNIT_IN_TITLE.fullmatch(self.title.strip())
        declared = self.cells().unit if self.cells else self.declared_unit
        return declared or (match and (match[2] or match[3])) or ""

    @property
    def is_magnitude(self) -> bool:
        return re.fullmatch(r"(ab ?)?mag(\(ab\)|s|nitudes?)?", self.unit, re.I) is not None

    def is_titled(self, pattern: str) -> bool:
        return re.fullmatch(pattern, re.sub(r"[\W_]", "", self.name.lower())) is not None

    def _parsed(self, cells: Cells) -> Numbers:
        array = np.full(len(cells.texts), np.nan)
        for k, text in enumerate(cells.texts):
            with suppress(ValueError):
                array[k] = float(text)
            if not math.isfinite(array[k]):
                advice = "use a decimal point" if "," in text else "correct or remove the row"
                raise InputError(
                    f"on line {cells.lines[k]}, {self} has {text!r}, which is no number; {advice}"
                )
        return array

    def numbers(self) -> Numbers:
        if self.cells:
            return self._parsed(self.cells())
        array = numbers(self.values, f"{self} of `stars`")
        if array.ndim != 1:
            raise InputError(f"{self} must have one number for each star")
        if len(bad := np.flatnonzero(~np.isfinite(array))):
            raise InputError(f"{self} has {array[bad[0]]} for star {bad[0] + 1}; drop such stars")
        return array

    def converted(self, wanted: str) -> Numbers:
        given = self.unit or wanted
        unit = next((u for u, ways in _SPELLINGS.items() if re.fullmatch(ways, given, re.I)), given)
        if unit == wanted:
            return self.numbers()
        with extra("astro", f"converting {self} from {given!r}"):
            from astropy.units import Unit
        try:
            factor = float(Unit(unit).to(wanted))
        except ValueError:
            kind = "an angle" if wanted == "deg" else "a distance"
            raise InputError(f"{self} is in {given!r}, which is no unit of {kind}") from None
        return self.numbers() * factor

    def degrees(self, role: str) -> Numbers:
        frame = "1950" if "1950" in self.title else self.frame.strip()
        if role in ("ra", "dec") and not re.fullmatch(
            r"(ICRS|(eq_)?FK5)? ?(J?2000(\.0*)?)?", frame
        ):
            raise InputError(
                f"{self} is of {frame}, not J2000; give the positions as a column of SkyCoord"
            )
        values = self.cells().texts if self.cells else self.values
        first = next(iter(values), None) if np.iterable(values) else None
        if not (isinstance(first, str) and _SEXAGESIMAL.match(first)):
            return self.converted("deg")
        with extra("astro", f"reading {self}"):
            from astropy.coordinates import Angle
        try:
            unit = "hourangle" if role == "ra" else "deg"
            return np.asarray(Angle([str(text) for text in values], unit).degree)
        except ValueError as error:
            raise InputError(f"{self} has an unclear angle: {error}") from None

    def distances(self, role: str) -> Numbers:
        if role == "distance":
            return self.converted("kpc")
        if self.unit and not self.is_magnitude:
            raise InputError(f"{self} is in {self.unit!r}, not in magnitudes")
        # A survey's -9999 or 99 for no measurement becomes a star outside the stripe.
        return np.asarray(distance_at(self.numbers().clip(-20, 44)))


def needs_conversion(title: str) -> bool:
    """Whether the library's rule for a table of l, b and r does not know the title."""
    return Column(title).is_titled(
        "|".join([TITLES["ra"], TITLES["dec"], TITLES["g"], "dist(ance)?"])
    )
