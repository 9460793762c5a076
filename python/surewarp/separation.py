"""MilkyWay@home's model of one stripe of stars: a smooth background plus tidal streams."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import column_of, exact_array, titles_of, unit_of
from ._call import FileName, RunOptions, call, strings, warn
from ._errors import InputError

__all__ = ["Evaluation", "Fit", "Model", "NoLikelihoodError"]

Numbers: TypeAlias = NDArray[np.float64]

# Worse than any loss, yet finite: L-BFGS-B cannot step back from infinity or NaN.
_PENALTY = 999.0


@dataclass(frozen=True)
class Evaluation:
    """The original's results for one parameter set, and the gradient of `search_likelihood`."""

    search_likelihood: float
    gradient: Numbers
    background_integral: float
    stream_integral: list[float]
    background_likelihood: float
    stream_only_likelihood: list[float]
    device: str


@dataclass(frozen=True)
class Fit:
    parameters: Numbers
    search_likelihood: float
    errors: Numbers
    """One standard deviation; NaN for a parameter that is fixed, on a bound or undetermined."""
    on_bound: list[bool]
    agreeing_starts: int
    device: str


class NoLikelihoodError(InputError):
    """The model gives the stars no finite likelihood with these parameters."""

    results: list[Evaluation | None]
    """Of all the sets that were given, with None for each that has no likelihood."""


def _numbers(values: Any, name: str) -> Numbers:
    array = exact_array(values, name)
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} must hold numbers, not {array.dtype}")
    return np.array(array, np.float64, order="C")


def _declared_unit(table: Any, column: Any, position: int) -> str:
    if hasattr(type(table), "field") and hasattr(type(table), "schema"):  # Arrow
        return str((table.field(position).metadata or {}).get(b"unit", b"").decode())
    if isinstance(table, np.recarray) and hasattr(table, "columns"):  # astropy's FITS_rec
        return unit_of(table.columns[position])
    return unit_of(column)


def _star_rows(stars: Any, columns: list[str]) -> Numbers:
    """Titled columns go by the rule for a file of stars, and others by position."""
    if isinstance(stars, list | tuple) and stars and hasattr(stars[0], "_fields"):
        stars = dict(zip(stars[0]._fields, zip(*stars, strict=True), strict=True))
    titles = titles_of(stars)
    if titles is None:
        if unit_of(stars):
            raise InputError("l, b and r cannot share a unit; give `stars` a column for each")
        rows = _numbers(stars, "`stars`")
        if rows.ndim != 2 or (rows.shape[1] != 3 and not columns):
            raise InputError(f"the stars must be rows of l, b and r, not of shape {rows.shape}")
        if not columns:
            return rows
        stars = {f"column {k}": column for k, column in enumerate(rows.T, 1)}
        titles = list(stars)
    if columns and any(isinstance(title, int) for title in titles):
        raise InputError("`columns` could be titles or positions; select l, b and r from the table")
    table = [column_of(stars, titles, position) for position in range(len(titles))]
    # Titles that a library made up say nothing, and must not pass for positions.
    untitled = all(re.fullmatch(r"(f|col|column_?)?\d+", str(title)) for title in titles)
    found = call(
        "separation",
        _native.star_columns,
        {},
        titles=[f"column {t}" if untitled and not columns else str(t) for t in titles],
        units=[_declared_unit(stars, column, position) for position, column in enumerate(table)],
        columns=columns or (["1", "2", "3"] if untitled and len(titles) == 3 else []),
    )
    chosen = [_numbers(table[p], f"column {titles[p]!r} of `stars`") * scale for p, scale in found]
    if {column.shape for column in chosen} != {(chosen[0].size,)}:
        raise InputError("the columns of `stars` must be rows of numbers, of one length")
    return np.stack(chosen, axis=1)


class Model:
    """A parameter file and its stars, which stay on the device.

    `stars` is a file, a table with the columns l, b and r, or rows of those three; `simulate` needs
    none. `columns` names others, by title or from 1; `header`, `separator` and `comments` settle a
    file's layout. A Lua parameter file receives `script_arguments`. `expected_sets` tells the
    device "auto" whether a GPU repays its start-up. A method that is given no parameters takes
    `parameters`, at first the file's.

    Threads that share a model take turns. A pickled or copied model has no `progress`.
    """

    def __init__(
        self,
        parameter_file: FileName,
        stars: Any = None,
        *,
        modified_fit: bool = False,
        broken_power_law: bool = False,
        version: str | None = None,
        expected_sets: int = 1000,
        script_arguments: Iterable[float] = (),
        columns: Sequence[str | int] | None = None,
        cut: bool = False,
        header: bool | None = None,
        separator: str | None = None,
        comments: bool | None = None,
        **run: Unpack[RunOptions],
    ) -> None:
        self._run = run
        self._options: dict[str, Any] = {
            "modified_fit": modified_fit,
            "broken_power_law": broken_power_law,
            "expected_sets": expected_sets,
        }
        self._options["unit"], parameters, names, bounds = self._call(
            _native.read_unit,
            parameter_file=parameter_file,
            version=version,
            script_arguments=_numbers(script_arguments, "`script_arguments`").ravel().tolist(),
        )
        self.parameters: Numbers = parameters
        self.names: list[str] = names
        self.bounds: Numbers = bounds.reshape(-1, 2)
        """The least and greatest of each parameter; equal for one that is not to be fitted."""
        chosen = strings("columns", columns)
        self._stars: Numbers = np.empty((0, 3))
        self._loaded: _native.LoadedModel | None = None
        self._locks: dict[int, threading.RLock] = {}
        layout = {"header": header, "separator": separator, "comments": comments}
        if isinstance(stars, str | os.PathLike):
            rows = self._call(_native.read_stars, stars=stars, columns=chosen, **layout)
            self._stars = rows.reshape(-1, 3)
        elif any(value is not None for value in layout.values()):
            raise InputError("`header`, `separator` and `comments` apply only to a file of stars")
        elif stars is not None:
            self._stars = _star_rows(stars, chosen)
        if cut:
            self._stars = self._stars[self._call(_native.footprint, stars=self._stars)[1] == 0]
        if stars is not None:
            self._load()

    @property
    def stars(self) -> Numbers:
        """Rows of l and b in degrees and r in kpc, which cannot be changed."""
        view = self._stars.view()
        view.flags.writeable = False
        return view

    def __getstate__(self) -> dict[str, Any]:
        # A copy opens its device at first use: a pool of processes hangs if unpickling fails.
        run = {name: value for name, value in self._run.items() if name != "progress"}
        return self.__dict__ | {"_run": run, "_loaded": None, "_locks": {}}

    def _call(self, function: Callable[[Any], Any], **arguments: Any) -> Any:
        return call("separation", function, self._run, **self._options, **arguments)

    def _load(self) -> None:
        loaded = _native.LoadedModel()
        self._call(_native.load, model=loaded, stars=self._stars)
        self._loaded = loaded

    def _call_loaded(self, function: Callable[[Any], Any], **arguments: Any) -> Any:
        self._require_stars()
        # Each process has its own lock, as a thread that held one at a fork would never free it.
        with self._locks.setdefault(os.getpid(), threading.RLock()):
            if self._loaded is None:
                self._load()
            return self._call(function, model=self._loaded, **arguments)

    def _require_stars(self) -> None:
        if len(self._stars) == 0:
            raise InputError("this model was given no stars")

    def _sets(self, parameters: Any, dimensions: int = 1) -> Numbers:
        """Parameters that carry any of `names` go by name."""
        given: Any = self.parameters if parameters is None else parameters
        if type(given) is not np.ndarray or given.dtype.names:
            labels = titles_of(given) or list(given.keys() if hasattr(given, "iat") else ())
            if isinstance(given, Mapping) or not set(labels).isdisjoint(self.names):
                if missing := [name for name in self.names if name not in labels]:
                    raise InputError(f"the parameters have names, but lack {', '.join(missing)}")
                given = np.transpose([_numbers(given[name], repr(name)) for name in self.names])
        sets = _numbers(given, "the parameters")
        if sets.ndim != dimensions or sets.shape[-1] != len(self.names):
            raise InputError(
                f"a set has {len(self.names)} parameters, but the shape is {sets.shape}"
            )
        return sets

    def _evaluate(self, sets: Numbers) -> Any:
        batch = sets.size > len(self.names)
        results, fault = self._call_loaded(_native.evaluate, parameters=sets, batch=batch)
        if fault:
            error = NoLikelihoodError(fault)
            error.results = [fields and Evaluation(**fields) for fields in results]
            raise error
        return results

    def evaluate(self, sets: ArrayLike) -> list[Evaluation]:
        """One result for each row of parameters, or `NoLikelihoodError`, which has the rest."""
        return [Evaluation(**fields) for fields in self._evaluate(self._sets(sets, 2))]

    def likelihood(self, parameters: ArrayLike | None = None) -> float:
        """The mean over the stars of log10 of their probability, or `NoLikelihoodError`."""
        return float(self._evaluate(self._sets(parameters))[0]["search_likelihood"])

    def gradient(self, parameters: ArrayLike | None = None) -> Numbers:
        gradient: Numbers = self._evaluate(self._sets(parameters))[0]["gradient"]
        return gradient

    def loss(self, parameters: ArrayLike) -> tuple[float, Numbers]:
        """Minus the likelihood, and its gradient: for `scipy.optimize.minimize` with jac=True.

        Where there is no likelihood it warns, and gives a penalty from which a search steps back.
        """
        try:
            (fields,) = self._evaluate(self._sets(parameters))
        except NoLikelihoodError as error:
            warn(f"{error}; the loss there is a penalty of {_PENALTY:g}")
            return _PENALTY, np.zeros(len(self.names))
        return -fields["search_likelihood"], -fields["gradient"]

    def fit(self, start: ArrayLike | None = None, *, starts: int = 64, seed: int = 0) -> Fit:
        """As `surewarp separation fit`. It leaves `parameters` alone."""
        self._require_stars()
        search = {"parameters": self._sets(start), "starts": starts, "seed": seed}
        found = self._call(_native.fit, stars=self._stars, **search)
        return Fit(**{name: found[name] for name in Fit.__dataclass_fields__})

    def membership(self, parameters: ArrayLike | None = None) -> Numbers:
        """For each star, its probability of belonging to the background and to each stream."""
        shares: Numbers = self._call_loaded(_native.membership, parameters=self._sets(parameters))
        return shares.reshape(len(self._stars), -1)

    def simulate(
        self, count: int, parameters: ArrayLike | None = None, *, seed: int = 0
    ) -> Numbers:
        """Stars drawn from the model, as rows of l, b and r."""
        draw = {"parameters": self._sets(parameters), "count": count, "seed": seed}
        rows: Numbers = self._call(_native.simulate, **draw)
        return rows.reshape(-1, 3)

    def places(self, stars: Any, *, columns: Sequence[str | int] | None = None) -> Numbers:
        """Rows of x, y and z. The stripe lies in the x-y plane; the radius is magnitude - 11."""
        rows = _star_rows(stars, strings("columns", columns))
        places: Numbers = self._call(_native.places, stars=rows)
        return places.reshape(-1, 3)

    def parameter_file(self, parameters: ArrayLike | None = None) -> str:
        """The text of a parameter file with these parameters, which the original reads too."""
        return str(self._call(_native.format_unit, parameters=self._sets(parameters)))
