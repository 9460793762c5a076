"""Pictures of results. They need matplotlib: pip install 'surewarp[plot]'."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ._arrays import exact_array
from .separation import Model

__all__ = ["component_sizes", "stripe"]

_SIMULATED_PER_STAR = 5
_MOST_SIMULATED = 2_000_000
_STARS_PER_CELL = 25


def component_sizes(labels: Any) -> Figure:
    """How many components there are of each size, given one label a vertex on the host."""
    sizes = np.unique(exact_array(labels, "`labels`"), return_counts=True)[1]
    figure, axes = plt.subplots(figsize=(6, 4), layout="constrained")
    axes.plot(*np.unique(sizes, return_counts=True), "o", markersize=4)
    axes.set(xlabel="Vertices in a component", ylabel="Components")
    axes.set_title(f"{len(sizes):,} components; the largest has {sizes.max(initial=0):,} vertices")
    if len(sizes) > 0:
        axes.set(xscale="log", yscale="log")
    axes.grid(alpha=0.3)
    return figure


def _angle_and_magnitude(model: Model, stars: ArrayLike, middle: complex) -> tuple[Any, Any]:
    x, y, z = model.places(stars).T
    return np.angle((x + 1j * y) / middle, deg=True), np.sqrt(x * x + y * y + z * z) + 11


def stripe(model: Model, parameters: ArrayLike | None = None, *, seed: int = 0) -> Figure:
    """The stars by stream, the model's density of stars, and the residual.

    Each star's component is drawn with its probabilities. The model is a simulated catalogue up to
    five times as large, and the residual is in standard deviations of a cell's count.
    """
    shares = model.membership(parameters)
    count = len(model.stars)
    draws = np.random.default_rng(seed).random((count, 1))
    component = (shares.cumsum(axis=1)[:, :-1] <= draws).sum(axis=1)
    x, y, _ = model.places(model.stars).T
    middle = complex(np.exp(1j * np.arctan2(y, x)).sum())
    angle, magnitude = _angle_and_magnitude(model, model.stars, middle)
    simulated = model.simulate(
        min(_SIMULATED_PER_STAR * count, _MOST_SIMULATED), parameters, seed=seed
    )

    cells = int(np.clip(np.sqrt(count / _STARS_PER_CELL), 4, 80))
    observed, *edges = np.histogram2d(angle, magnitude, cells)
    scale = count / len(simulated)
    drawn = np.histogram2d(*_angle_and_magnitude(model, simulated, middle), edges)[0]
    expected = scale * drawn
    spread = np.sqrt(np.maximum(expected, scale) * (1 + scale))

    figure, panels = plt.subplots(
        1, 3, figsize=(14, 4.4), sharex=True, sharey=True, layout="constrained"
    )
    dot = float(np.clip(20_000 / count, 0.2, 12))
    for k in range(shares.shape[1]):
        label, colour = (f"Stream {k}", f"C{k - 1}") if k > 0 else ("Background", "0.6")
        own = component == k
        panels[0].scatter(angle[own], magnitude[own], dot, colour, linewidths=0, label=label)
    panels[0].legend(loc="lower left", markerscale=6 / np.sqrt(dot), fontsize="small")
    density = panels[1].pcolormesh(*edges, expected.T, norm=PowerNorm(0.5), cmap="magma")
    figure.colorbar(density, label="Stars in a cell")
    residual = (observed - expected) / spread
    misfit = panels[2].pcolormesh(*edges, residual.T, vmin=-5, vmax=5, cmap="RdBu_r")
    figure.colorbar(misfit, label="Standard deviations", extend="both")
    for panel, title in zip(panels, ("Stars by stream", "Model", "Stars less model"), strict=True):
        panel.set(title=title, xlabel="Degrees along the stripe, from its middle")
    panels[0].set_ylabel("Magnitude g")
    return figure
