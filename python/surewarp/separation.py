"""MilkyWay@home's model of one stripe of stars: a smooth background plus tidal streams."""

import os
from dataclasses import dataclass
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._reports import FileName, InputError, RunOptions, choose

__all__ = ["Evaluation", "Fit", "Model"]

Numbers: TypeAlias = NDArray[np.float64]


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


def _star_rows(stars: ArrayLike) -> Numbers:
    rows = np.array(stars, np.float64, order="C")
    if rows.ndim != 2 or rows.shape[1] != 3:
        raise InputError(f"the stars must be rows of l, b and r, not of shape {rows.shape}")
    return rows


class Model:
    """A parameter file and its stars, which stay on the device.

    `stars` is a file, or rows of l, b and r; `simulate` needs none. `expected_sets` tells the
    device "auto" whether a GPU repays its start-up. A method that is given no parameters takes
    `parameters`, at first the file's.
    """

    def __init__(
        self,
        parameter_file: FileName,
        stars: FileName | ArrayLike | None = None,
        *,
        modified_fit: bool = False,
        broken_power_law: bool = False,
        version: str | None = None,
        expected_sets: int = 1000,
        **run: Unpack[RunOptions],
    ) -> None:
        release = None if version is None else choose(_native.Version, version)
        self._stripe = _native.Stripe(
            parameter_file, release, modified_fit, broken_power_law, expected_sets, run
        )
        self.parameters: Numbers = self._stripe.parameters()
        self.names: list[str] = self._stripe.names()
        self.bounds: Numbers = self._stripe.bounds().reshape(-1, 2)
        """The least and greatest of each parameter; equal for one that is not to be fitted."""
        self.stars: Numbers = np.empty((0, 3))
        if isinstance(stars, str | os.PathLike):
            stars = self._stripe.read_stars(stars).reshape(-1, 3)
        if stars is not None:
            self.stars = _star_rows(stars)
            self._stripe.load(self.stars)
        self.stars.flags.writeable = False

    def _sets(self, parameters: ArrayLike | None, dimensions: int = 1) -> Numbers:
        sets = np.ascontiguousarray(self.parameters if parameters is None else parameters, float)
        if sets.ndim != dimensions or sets.shape[-1] != len(self.names):
            raise InputError(
                f"a set has {len(self.names)} parameters, but the shape is {sets.shape}"
            )
        return sets

    def _with_stars(self) -> _native.Stripe:
        if len(self.stars) == 0:
            raise InputError("this model was given no stars")
        return self._stripe

    def evaluate(self, sets: ArrayLike) -> list[Evaluation]:
        """One result for each row of parameters."""
        return [Evaluation(**fields) for fields in self._with_stars().evaluate(self._sets(sets, 2))]

    def _evaluate_one(self, parameters: ArrayLike | None) -> dict[str, Any]:
        return self._with_stars().evaluate(self._sets(parameters))[0]

    def likelihood(self, parameters: ArrayLike | None = None) -> float:
        """The mean over the stars of log10 of their probability, or -999 if there is none."""
        return float(self._evaluate_one(parameters)["search_likelihood"])

    def gradient(self, parameters: ArrayLike | None = None) -> Numbers:
        gradient: Numbers = self._evaluate_one(parameters)["gradient"]
        return gradient

    def loss(self, parameters: ArrayLike) -> tuple[float, Numbers]:
        """Minus the likelihood, and its gradient: for `scipy.optimize.minimize` with jac=True."""
        fields = self._evaluate_one(parameters)
        return -fields["search_likelihood"], -fields["gradient"]

    def fit(self, start: ArrayLike | None = None, *, starts: int = 64, seed: int = 0) -> Fit:
        """As `surewarp separation fit`. It leaves `parameters` alone."""
        return Fit(**self._with_stars().fit(self._sets(start), starts, seed))

    def membership(self, parameters: ArrayLike | None = None) -> Numbers:
        """For each star, its probability of belonging to the background and to each stream."""
        return self._with_stars().membership(self._sets(parameters)).reshape(len(self.stars), -1)

    def simulate(
        self, count: int, parameters: ArrayLike | None = None, *, seed: int = 0
    ) -> Numbers:
        """Stars drawn from the model, as rows of l, b and r."""
        return self._stripe.simulate(self._sets(parameters), count, seed).reshape(-1, 3)

    def places(self, stars: ArrayLike) -> Numbers:
        """Rows of x, y and z. The stripe lies in the x-y plane; the radius is magnitude - 11."""
        return self._stripe.places(_star_rows(stars)).reshape(-1, 3)

    def parameter_file(self, parameters: ArrayLike | None = None) -> str:
        """The text of a parameter file with these parameters, which the original reads too."""
        return self._stripe.text(self._sets(parameters))
