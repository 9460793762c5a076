"""MilkyWay@home's model of one stripe of stars: a smooth background plus tidal streams."""

import copy
import logging
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import titles_of
from ._call import FileName, RunOptions, call, warn
from ._catalogues import Columns, asked_columns, star_rows
from ._errors import InputError, extra, wrong_type
from ._estimates import Fit, Numbers, Posterior, StreamCounts
from ._prior import Prior
from ._star_column import numbers
from ._star_files import read_star_file

__all__ = ["Evaluation", "Fit", "Model", "NoLikelihoodError", "Posterior", "StreamCounts"]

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


class NoLikelihoodError(InputError):
    """The model gives the stars no finite likelihood with these parameters."""

    results: list[Evaluation | None]
    """Of all the sets that were given, with None for each that has no likelihood."""


def _check_count(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, int | np.integer):
        raise wrong_type(name, value, "an integer")
    if not least <= value <= most:
        raise InputError(f"`{name}` is {value}; it must be from {least} to {most}")


class Model:
    """A parameter file and its stars, which stay on the device.

    `stars` is a table, a file of text or of any format that astropy reads, or rows of l, b and r;
    `simulate` needs none. A table gives l and b or RA and Dec, and distances or g magnitudes, by
    its columns' titles and units. `columns` names others, by title or from 1: three in a row, or
    any of them as in {"ra": "alpha", "dec": "delta", "g": "g0"}. `format` is astropy's name for a
    file's format, and `header`, `separator` and `comments` settle a text file's layout. `cut` drops
    the stars outside the stripe or within its cuts.

    A Lua parameter file receives `script_arguments`. `expected_sets` tells the device "auto"
    whether a GPU repays its start-up. A method that is given no parameters takes `parameters`, at
    first the file's. A `Fit` stands for its parameters.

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
        columns: Columns = None,
        cut: bool = False,
        format: str | None = None,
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
        self._options["unit"] = self._call(
            _native.read_unit,
            parameter_file=parameter_file,
            version=version,
            script_arguments=numbers(script_arguments, "`script_arguments`").ravel().tolist(),
        )
        parameters, names, bounds = self._call(_native.describe_unit)
        self.parameters: Numbers = parameters
        self.names: list[str] = names
        self.bounds: Numbers = bounds.reshape(-1, 2)
        """The least and greatest of each parameter; equal for one that is not to be fitted."""
        self.inside: NDArray[np.bool_] = np.empty(0, bool)
        """For each row of the catalogue, whether it lies within the stripe and outside its cuts."""
        self._stars: Numbers = np.empty((0, 3))
        self._loaded: _native.LoadedModel | None = None
        self._locks: dict[int, threading.RLock] = {}
        asked = asked_columns(columns)
        layout = {"header": header, "separator": separator, "comments": comments}
        if isinstance(stars, str | os.PathLike):
            # The modified fit's limit of distance is not for stars that will be cut.
            options = self._options | layout | {"modified_fit": modified_fit and not cut}

            def read(reader: Callable[[Any], Any], **which: Any) -> Any:
                return call("separation", reader, run, stars=stars, **options, **which)

            self._take(read_star_file(stars, asked, format, layout, read), cut)
        elif any(value is not None for value in (format, *layout.values())):
            raise InputError(
                "`format`, `header`, `separator` and `comments` apply only to a file of stars"
            )
        elif stars is not None:
            self._take(star_rows(stars, asked), cut)

    def _take(self, rows: Numbers, cut: bool) -> None:
        # A row that is no place in the sky is not cut, but refused when the model is loaded.
        is_place = np.isfinite(rows).all(axis=1) & (abs(rows[:, 1]) <= 90) & (rows[:, 2] > 0)
        self.inside = np.ones(len(rows), bool)
        self.inside[is_place] = ~self._footprint(rows[is_place])[1]
        counted = f"{self.outside} of the {len(rows)} stars lie outside the stripe"
        if cut and self.outside:
            if not self.inside.any():
                raise InputError(
                    f"{counted}, so none is left; check that they are this stripe's stars, and "
                    "the meaning and unit of each column"
                )
            logging.getLogger("surewarp").info("%s, and are cut", counted)
        self._stars = rows[self.inside] if cut and is_place.all() else rows
        try:
            self._load()
        except InputError as error:
            if cut or not self.outside:
                raise
            raise InputError(f"{error}. In all, {counted}; `cut=True` drops them") from None

    @property
    def outside(self) -> int:
        """How many stars of the catalogue lie outside the stripe or within its cuts."""
        return int((~self.inside).sum())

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

    def _footprint(self, rows: Numbers) -> tuple[Numbers, NDArray[np.bool_]]:
        """Rows of g, mu and nu, and whether each star is outside the stripe or within a cut."""
        places, outside = self._call(_native.footprint, stars=rows)
        return places.reshape(-1, 3), np.asarray(outside, bool)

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
        if isinstance(given, Fit):
            given = given.parameters
        if type(given) is not np.ndarray or given.dtype.names:
            labels = titles_of(given) or list(given.keys() if hasattr(given, "iat") else ())
            if isinstance(given, Mapping) or not set(labels).isdisjoint(self.names):
                if missing := [name for name in self.names if name not in labels]:
                    raise InputError(f"the parameters have names, but lack {', '.join(missing)}")
                given = np.transpose([numbers(given[name], repr(name)) for name in self.names])
        sets = numbers(given, "the parameters")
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

    def likelihood(self, parameters: ArrayLike | Fit | None = None) -> float:
        """The mean over the stars of log10 of their probability, or `NoLikelihoodError`."""
        return float(self._evaluate(self._sets(parameters))[0]["search_likelihood"])

    def gradient(self, parameters: ArrayLike | Fit | None = None) -> Numbers:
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

    def _search(self, function: Callable[[Any], Any], start: Any, **search: int) -> Any:
        self._require_stars()
        return self._call(function, stars=self._stars, parameters=self._sets(start), **search)

    def _fit_of(self, fields: dict[str, Any]) -> Fit:
        del fields["unit"]
        fields["covariance"] = fields["covariance"].reshape(len(self.names), -1)
        fields["intervals"] = fields["intervals"].reshape(-1, 2)
        flat = [[self.names[k] for k in direction] for direction in fields.pop("flat")]
        return Fit(**fields, names=list(self.names), flat_directions=flat)

    def fit(self, start: ArrayLike | Fit | None = None, *, starts: int = 64, seed: int = 0) -> Fit:
        """As `surewarp separation fit`. It leaves `parameters` alone."""
        return self._fit_of(self._search(_native.fit, start, starts=starts, seed=seed))

    def fit_streams(
        self, fewest: int, most: int, *, starts: int = 64, seed: int = 0
    ) -> StreamCounts:
        """Fits each number of streams, starting from the best fit of the number before."""
        counts = StreamCounts({}, {})
        search = {"fewest": fewest, "most": most, "starts": starts, "seed": seed}
        for count, fields in enumerate(self._search(_native.fit_streams, None, **search), fewest):
            model = counts.models[count] = copy.copy(self)
            model._run, model._options = self._run, self._options | {"unit": fields["unit"]}
            model.parameters, model.names, bounds = model._call(_native.describe_unit)
            model.bounds = bounds.reshape(-1, 2)
            counts.fits[count] = model._fit_of(fields)
        return counts

    def _narrowed(self, bounds: Mapping[str, tuple[float, float]]) -> Numbers:
        limits = numbers(self.bounds, "`bounds`")
        for name, ends in bounds.items():
            if name not in self.names:
                raise InputError(f"`bounds` names {name!r}, which is not among the model's `names`")
            pair = numbers(ends, f"the bounds of {name}")
            low, high = limits[self.names.index(name)]
            if pair.shape != (2,) or not low <= pair[0] <= pair[1] <= high:
                raise InputError(
                    f"the bounds of {name} must be a least and a greatest value within the "
                    f"model's, {low:g} and {high:g}"
                )
            limits[self.names.index(name)] = pair
        if (limits[:, 0] == limits[:, 1]).all():
            raise InputError("every parameter is fixed, so there is nothing to sample")
        return limits

    def sample(
        self,
        start: ArrayLike | Fit | None = None,
        *,
        effective: int = 1000,
        chains: int = 8,
        max_draws: int = 5000,
        bounds: Mapping[str, tuple[float, float]] | None = None,
        seed: int = 0,
    ) -> Posterior:
        """Draws from the posterior around `start`, or else around the result of a new `fit`.

        The chains run until they agree and every parameter has `effective` independent samples'
        worth. If `max_draws` from each do not suffice, it warns. The prior is uniform within the
        model's `bounds`, or narrower ones given here by name; equal ends fix a parameter. A stream
        that may point anywhere has the direction of a random line that meets the stripe.
        """
        with extra("astro", "sampling"):
            from ._sampling import sample
        self._require_stars()
        _check_count("effective", effective, 1, 10**7)
        _check_count("chains", chains, 2, 1024)
        _check_count("max_draws", max_draws, 10, 10**7)
        _check_count("seed", seed, 0, 2**64 - 1)
        limits = self._narrowed(bounds or {})
        if self.outside and len(self._stars) == len(self.inside):
            raise InputError(
                f"cannot sample, because {self.outside} of the {len(self.inside)} stars lie "
                "outside the stripe; `cut=True` drops them"
            )
        first = self._sets(self.fit(seed=seed) if start is None else start).clip(*limits.T)
        self.likelihood(first)  # which says why, if there is none
        scale = len(self._stars) * np.log(10)

        def log_likelihood(sets: Numbers, rough: bool) -> tuple[Numbers, Numbers]:
            values, gradients = self._call_loaded(_native.likelihoods, parameters=sets, rough=rough)
            return scale * values, scale * gradients.reshape(sets.shape)

        # The Galactic axes in the stripe's frame are the columns of its axes in the Galaxy's.
        axes = np.array([[0.0, 0, 1], [90, 0, 1], [0, 90, 1]])
        _, mu, nu = np.radians(self._footprint(axes)[0].T)
        frame = np.array([np.cos(nu) * np.cos(mu), np.cos(nu) * np.sin(mu), np.sin(nu)])
        posterior = sample(
            Prior(first, limits, frame),
            self.names,
            log_likelihood,
            effective=effective,
            chains=chains,
            max_draws=max_draws,
            seed=seed,
            report=self._run.get("progress") or (lambda *_: None),
        )
        if not posterior.converged:
            warn(
                f"the chains have not converged, so their intervals cannot be trusted: "
                f"{'; '.join(posterior.doubts)}. Raise `max_draws`, or drop a stream that the "
                "stars do not call for, or narrow its `bounds`"
            )
        return posterior

    def membership(self, parameters: ArrayLike | Fit | None = None) -> Numbers:
        """For each star, its probability of belonging to the background and to each stream."""
        shares: Numbers = self._call_loaded(_native.membership, parameters=self._sets(parameters))
        return shares.reshape(len(self._stars), -1)

    def simulate(
        self, count: int, parameters: ArrayLike | Fit | None = None, *, seed: int = 0
    ) -> Numbers:
        """Stars drawn from the model, as rows of l, b and r."""
        draw = {"parameters": self._sets(parameters), "count": count, "seed": seed}
        rows: Numbers = self._call(_native.simulate, **draw)
        return rows.reshape(-1, 3)

    def density(self, places: ArrayLike, parameters: ArrayLike | Fit | None = None) -> Numbers:
        """At rows of g, mu and nu, each component's share of all stars per magnitude and square
        degree of mu and nu. It takes no heed of the `areas`, over which it sums to 1."""
        rows = numbers(places, "`places`")
        if rows.ndim != 2 or rows.shape[1] != 3:
            raise InputError(f"`places` must be rows of g, mu and nu, not of shape {rows.shape}")
        sets = self._sets(parameters)
        shares: Numbers = self._call_loaded(_native.density, parameters=sets, places=rows)
        return shares.reshape(len(rows), 1 + len(sets) // 6)

    @property
    def areas(self) -> Numbers:
        """For the stripe and then each cut, the least and greatest of g, of mu and of nu."""
        limits: Numbers = self._call(_native.areas)
        return limits.reshape(-1, 3, 2)

    def stripe_coordinates(self) -> Numbers:
        """For each star, its g magnitude, and mu and nu in degrees along and across the stripe."""
        return self._footprint(self._stars)[0]

    def places(self, stars: Any, *, columns: Columns = None) -> Numbers:
        """Rows of x, y and z. The stripe lies in the x-y plane; the radius is magnitude - 11."""
        rows = star_rows(stars, asked_columns(columns))
        places: Numbers = self._call(_native.places, stars=rows)
        return places.reshape(-1, 3)

    def parameter_file(self, parameters: ArrayLike | Fit | None = None) -> str:
        """The text of a parameter file with these parameters, which the original reads too."""
        return str(self._call(_native.format_unit, parameters=self._sets(parameters)))
