"""What a fit and a sampling of a stripe give, and their tables."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import extra

if TYPE_CHECKING:
    from .separation import Model

Numbers: TypeAlias = NDArray[np.float64]

ONE_SIGMA = math.erf(math.sqrt(0.5))
"""The probability within one standard deviation of a Gaussian's mean."""

_UNITS = {"r0": "kpc", "mu": "deg", "r": "kpc", "theta": "rad", "phi": "rad", "sigma": "kpc"}
_SYMBOLS = {"r0": "r_0", "epsilon": r"\varepsilon", "f": "f", "q": "q", "r": "r"}


def _unit(name: str) -> str:
    return _UNITS.get(name.split()[-1], "")


def symbol(name: str) -> str:
    """Of a parameter, in TeX, with its stream's number."""
    *stream, kind = name.split()
    return "$" + _SYMBOLS.get(kind, "\\" + kind) + (f"_{{{stream[1]}}}$" if stream else "$")


def label(name: str) -> str:
    return symbol(name) + (f" ({_unit(name)})" if _unit(name) else "")


def _rounded(value: float, low: float, high: float) -> tuple[str, str, str]:
    """The value, and how far the interval reaches below and above, to two digits of the farther."""
    if not high > low:
        return f"{value:.6g}", "", ""
    decimals = max(0, 1 - math.floor(math.log10(max(value - low, high - value))))
    return f"{value:.{decimals}f}", f"-{value - low:.{decimals}f}", f"+{high - value:.{decimals}f}"


def tex(value: float, low: float, high: float) -> str:
    middle, below, above = _rounded(value, low, high)
    return f"${middle}_{{{below}}}^{{{above}}}$" if below else f"${middle}$"


def _aligned(sides: str, rows: Iterable[Sequence[object]]) -> str:
    columns = [[str(cell) for cell in column] for column in zip(*rows, strict=True)]
    padded = (
        [f"{cell:{side}{max(map(len, column))}}" for cell in column]
        for side, column in zip(sides, columns, strict=True)
    )
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


class _Estimates:
    """Parameters with 68% intervals, as text and as tables."""

    names: list[str]

    def _columns(self) -> dict[str, Any]:
        """`value`, `low`, `high` and `note`, and any others."""
        raise NotImplementedError

    def _rows(self) -> Iterable[tuple[str, tuple[float, float, float], str]]:
        columns = self._columns()
        estimates = zip(columns["value"], columns["low"], columns["high"], strict=True)
        return zip(self.names, estimates, columns["note"], strict=True)

    def table(self) -> Any:
        """An astropy `Table` with a row for each parameter; `low` to `high` is the 68% interval."""
        with extra("astro", "a table of parameters"):
            from astropy.table import Table
        units = [_unit(name) for name in self.names]
        return Table({"parameter": self.names, "unit": units, **self._columns()})

    def latex(self) -> str:
        """A `tabular` of the parameters, rounded to two digits of their errors."""
        rows = (
            f"{label(name)} & {tex(*estimate)}{f' ({note})' if note else ''}"
            for name, estimate, note in self._rows()
        )
        lines = [r"Parameter & Value \\", r"\hline", *(row + r" \\" for row in rows)]
        return "\n".join([r"\begin{tabular}{ll}", r"\hline", *lines, r"\hline", r"\end{tabular}"])


@dataclass(frozen=True)
class Fit(_Estimates):
    """The most likely parameters that were found. Print it for a table of them."""

    parameters: Numbers
    search_likelihood: float
    errors: Numbers
    """One standard deviation; NaN for a parameter that is fixed, on a bound or undetermined."""
    on_bound: list[bool]
    agreeing_starts: int
    device: str
    names: list[str]
    covariance: Numbers = field(repr=False)
    """It allows for the bounds, and is 0 for a fixed parameter."""
    intervals: Numbers = field(repr=False)
    """Rows of the ends of a 68% interval, also on a bound; NaN if fixed or undetermined."""
    flat_directions: list[list[str]]
    """Each is the parameters that can move together without changing the likelihood."""
    aic: float
    bic: float

    def _note(self, k: int) -> str:
        if any(self.names[k] in direction for direction in self.flat_directions):
            return "undetermined"
        return "fixed" if self.covariance[k, k] == 0 else "on a bound" if self.on_bound[k] else ""

    def _columns(self) -> dict[str, Any]:
        low, high = self.intervals.T
        notes = [self._note(k) for k in range(len(self.names))]
        return {
            "value": self.parameters,
            "error": self.errors,
            "low": low,
            "high": high,
            "note": notes,
        }

    def __str__(self) -> str:
        rows = ((name, *_rounded(*each), _unit(name), note) for name, each, note in self._rows())
        head = f"likelihood {self.search_likelihood:.9f}, AIC {self.aic:.1f}, BIC {self.bic:.1f}"
        return f"{head}\n{_aligned('<>>><<', rows)}"


@dataclass(frozen=True)
class StreamCounts:
    """A fit for each number of streams. Print it for a table of their likelihoods, AIC and BIC."""

    fits: dict[int, Fit]
    models: dict[int, "Model"]
    """Each has the stars, that many streams, and the fit's as its `parameters`."""

    @property
    def best(self) -> int:
        """The number of streams that has the least BIC."""
        return min(self.fits, key=lambda count: self.fits[count].bic)

    def _columns(self) -> dict[str, list[float]]:
        keys = "search_likelihood", "aic", "bic"
        figures = {key: [getattr(fit, key) for fit in self.fits.values()] for key in keys}
        return {"streams": list(self.fits), **figures}

    def table(self) -> Any:
        """An astropy `Table` with a row for each number of streams."""
        with extra("astro", "a table of fits"):
            from astropy.table import Table
        return Table(self._columns())

    def __str__(self) -> str:
        rows = [
            (count, f"{likelihood:.9f}", f"{aic:.1f}", f"{bic:.1f}", "best" * (count == self.best))
            for count, likelihood, aic, bic in zip(*self._columns().values(), strict=True)
        ]
        return _aligned(">>>><", [("streams", "likelihood", "AIC", "BIC", ""), *rows])


@dataclass(frozen=True, repr=False)
class Posterior(_Estimates):
    """Draws from the posterior. Print it for a table of medians, errors and convergence."""

    names: list[str]
    """Of the parameters that were not fixed."""
    chains: dict[str, Numbers]
    """For each of those, a row of draws from each chain, as ArviZ takes them."""
    sets: Numbers
    """A whole parameter set for each draw, as `Model` takes them."""
    bounds: Numbers
    """Of the prior, for each of `names`."""
    r_hat: Numbers
    effective: Numbers
    """How many independent samples the draws are worth for each parameter's bulk."""
    effective_tail: Numbers
    divergences: int
    evaluations: int
    doubts: list[str]
    """Why the chains cannot be trusted."""

    @property
    def converged(self) -> bool:
        return not self.doubts

    @property
    def draws(self) -> Numbers:
        """A row for each draw and a column for each of `names`, as corner takes them."""
        return np.stack([chains.ravel() for chains in self.chains.values()], axis=1)

    @property
    def labels(self) -> list[str]:
        """For axes: the symbols of `names`, with their units."""
        return [label(name) for name in self.names]

    def intervals(self, probability: float = ONE_SIGMA) -> Numbers:
        """Rows of the ends of the central interval that has this probability."""
        ends = [(1 - probability) / 2, (1 + probability) / 2]
        return np.asarray(np.quantile(self.draws, ends, axis=0).T)

    def _notes(self) -> list[str]:
        if not self.converged:
            return ["not converged"] * len(self.names)
        # A Gaussian has this share so near to a bound at 1.5 deviations from its peak.
        draws = self.draws
        is_near = abs(draws - self.bounds.T[:, None]) < draws.std(axis=0) / 4
        return ["near a bound" * bool(share > 0.035) for share in is_near.mean(axis=1).max(axis=0)]

    def _columns(self) -> dict[str, Any]:
        low, high = self.intervals().T
        return {
            "value": np.median(self.draws, axis=0),
            "error": self.draws.std(axis=0, ddof=1),
            "low": low,
            "high": high,
            "r_hat": self.r_hat,
            "effective": self.effective,
            "effective_tail": self.effective_tail,
            "note": self._notes(),
        }

    def __repr__(self) -> str:
        figures = zip(self._rows(), self.r_hat, self.effective, strict=True)
        rows = [
            (name, *_rounded(*estimate), _unit(name), f"{agreement:.3f}", int(size), note)
            for (name, estimate, note), agreement, size in figures
        ]
        chains, length = self.chains[self.names[0]].shape
        verdict = "converged" if self.converged else "NOT CONVERGED: " + "; ".join(self.doubts)
        head = f"{chains} chains of {length} draws, of which {self.divergences} diverged; {verdict}"
        titles = "", "median", "", "", "", "R-hat", "effective", ""
        return f"{head}\n{_aligned('<>>><>><', [titles, *rows])}"
