"""Figures of a stripe and of its posterior, as wide as a journal's page."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, MaxNLocator, ScalarFormatter
from numpy.typing import ArrayLike

from ._errors import InputError, extra
from ._estimates import Fit, Posterior, label, symbol, tex
from ._star_column import distance_at, magnitude_at
from .separation import Model

_PAGE_INCHES = 7.1
_PANEL_INCHES = 0.85
_POINTS = 8
# Okabe and Ito's, which the colour-blind tell apart.
_COLOURS = "#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
_STARS_PER_CELL = 40
# The model is summed over about this many points in g, mu and nu.
_MODEL_POINTS = 120, 192, 6


def _middles(ends: Any, count: int) -> Any:
    low, high = ends
    return low + (high - low) * (np.arange(count) + 0.5) / count


def _expected(model: Model, parameters: Any, shape: tuple[int, int, int]) -> Any:
    """Stars by g, mu and component, on a grid of that shape over the stripe."""
    area, *cuts = model.areas
    axes = (_middles(ends, count) for ends, count in zip(area, shape, strict=True))
    places = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
    shares = model.density(places, parameters) * np.ptp(area, axis=1).prod() / len(places)
    for cut in cuts:
        # A cut takes the part of each point's cell that it covers.
        step, past = np.ptp(area, axis=1) / shape, places - cut.mean(axis=1)
        past[:, 1] = (past[:, 1] + 180) % 360 - 180
        half = np.ptp(cut, axis=1) / 2
        covered = np.minimum(past + step / 2, half) - np.maximum(past - step / 2, -half)
        shares *= 1 - (covered / step).clip(0, 1).prod(axis=1, keepdims=True).round(9)
    return len(model.stars) * shares.reshape(*shape, -1).sum(axis=2)


def _residual(observed: Any, expected: Any) -> Any:
    """The signed root of the Poisson deviance, which is about Gaussian even for few stars."""
    expected = np.ma.masked_less_equal(expected, 0)
    deviance = 2 * (observed * np.ma.log(np.maximum(observed, 1) / expected) - observed + expected)
    return np.sign(observed - expected) * np.ma.sqrt(abs(deviance))


def stripe(model: Model, parameters: ArrayLike | Fit | None = None, *, seed: int = 0) -> Figure:
    """The stars by component, the model's density of stars, and the residual.

    Each star's component is drawn with its probabilities. The model shows where each stream has
    half of its greatest density. The residual is in standard deviations of a cell's count.
    """
    shares = model.membership(parameters)
    count = len(shares)
    draws = np.random.default_rng(seed).random((count, 1))
    component = (shares.cumsum(axis=1)[:, :-1] <= draws).sum(axis=1)
    g, mu, _ = model.stripe_coordinates().T
    area = model.areas[0]
    cells = int(np.clip(np.sqrt(count / _STARS_PER_CELL), 4, 48))
    rows, columns = (cells * -(-points // cells) for points in _MODEL_POINTS[:2])
    expected = _expected(model, parameters, (rows, columns, _MODEL_POINTS[2]))
    observed, g_edges, mu_edges = np.histogram2d(g, mu, cells, area[:2])
    in_cells = expected.reshape(cells, rows // cells, cells, -1).sum(axis=(1, 3))

    figure, panels = plt.subplots(
        1, 3, figsize=(_PAGE_INCHES, 3.1), dpi=200, sharex=True, sharey=True, layout="constrained"
    )
    dot = float(np.clip(12_000 / count, 0.15, 6))
    grid = _middles(area[1], columns), _middles(area[0], rows)
    keys = []
    for k in range(shares.shape[1]):
        name, colour = (f"Stream {k}", _COLOURS[(k - 1) % 7]) if k > 0 else ("Background", "0.7")
        own = component == k
        # The smaller a component, the nearer the top.
        layer = 1 - own.mean() if k > 0 else 0
        panels[0].scatter(mu[own], g[own], dot, colour, linewidths=0, rasterized=True, zorder=layer)
        keys.append(
            Line2D([], [], color=colour, marker="o", markersize=3, linestyle="", label=name)
        )
        if k > 0 and expected[..., k].min() < (half := expected[..., k].max() / 2):
            panels[1].contour(*grid, expected[..., k], [half], colors=colour, linewidths=1)
    density = expected.sum(axis=2) * rows * columns / np.ptp(area[:2], axis=1).prod()
    images = (
        panels[1].pcolormesh(
            *grid, density, norm=PowerNorm(0.7, 0), cmap="Greys", zorder=0, rasterized=True
        ),
        panels[2].pcolormesh(
            mu_edges,
            g_edges,
            _residual(observed, in_cells),
            vmin=-5,
            vmax=5,
            cmap="RdBu_r",
            rasterized=True,
        ),
    )
    titles = r"Model (stars deg$^{-1}$ mag$^{-1}$)", r"Stars $-$ model (standard deviations)"
    for panel, image, title in zip(panels[1:], images, titles, strict=True):
        bar = figure.colorbar(image, ax=panel, location="top", pad=0.02)
        bar.set_label(title, size=_POINTS)
        bar.ax.tick_params(labelsize=_POINTS - 1, length=2, pad=1)
    panels[0].legend(
        handles=keys,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2 if len(keys) < 7 else 3,
        frameon=False,
        fontsize=_POINTS - 1,
        handletextpad=0,
        columnspacing=0.8,
        labelspacing=0.3,
    ).set_in_layout(False)
    for panel in panels:
        panel.set(xlim=area[1], ylim=area[0])
        panel.set_xlabel(r"$\mu$ along the stripe (deg)", size=_POINTS)
        panel.tick_params(labelsize=_POINTS)
    panels[0].set_ylabel("$g$ (mag)", size=_POINTS)
    far = panels[2].secondary_yaxis("right", functions=(distance_at, magnitude_at))
    far.set_yticks(
        [
            r
            for r in (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 60, 80)
            if area[0, 0] <= magnitude_at(r) <= area[0, 1]
        ]
    )
    far.set_ylabel("Distance $r$ (kpc)", size=_POINTS)
    far.tick_params(labelsize=_POINTS)
    return figure


def posterior(
    samples: Posterior,
    names: str | Sequence[str] | None = None,
    *,
    truths: Mapping[str, float] | None = None,
) -> Figure:
    """A corner plot, with each parameter's median and 68% interval, and 68% and 95% contours.

    `names` chooses parameters, and "stream 2" stands for all six of that stream. `truths` marks
    values, by name.
    """
    with extra("astro", "a figure of the posterior"):
        from corner import corner
    chosen = []
    for wanted in samples.names if names is None else [names] if isinstance(names, str) else names:
        found = [k for k, name in enumerate(samples.names) if f"{name} ".startswith(f"{wanted} ")]
        if not found:
            raise InputError(f"`names` has {wanted!r}, which is not among the posterior's `names`")
        chosen += found
    shown, draws = [samples.names[k] for k in chosen], samples.draws[:, chosen]
    inches = max(_PAGE_INCHES / 2, _PANEL_INCHES * len(shown) + 0.3)
    figure, panels = plt.subplots(
        len(shown), len(shown), figsize=(inches, inches), dpi=200, squeeze=False
    )
    ends = np.quantile(draws, [0.001, 0.999], axis=0)
    low, high = np.clip(
        ends + np.outer([-0.08, 0.08], np.ptp(ends, axis=0)), *samples.bounds[chosen].T
    )
    ranges = [(a, b) if a < b else (a - 0.5, b + 0.5) for a, b in zip(low, high, strict=True)]
    corner(
        draws,
        fig=figure,
        bins=24,
        range=ranges,
        smooth=0.8,
        levels=(0.68, 0.95),
        color=_COLOURS[1],
        plot_datapoints=False,
        fill_contours=True,
        contour_kwargs={"linewidths": 0.6},
        hist_kwargs={"linewidth": 0.8},
        truths=[truths.get(name) for name in shown] if truths else None,
        truth_color=_COLOURS[0],
        quiet=True,
    )
    for k, (name, interval) in enumerate(zip(shown, samples.intervals()[chosen], strict=True)):
        panels[k, k].axvspan(*interval, color=_COLOURS[1], alpha=0.15, linewidth=0)
        estimate = tex(float(np.median(draws[:, k])), *interval)
        panels[k, k].set_title(f"{symbol(name)} = {estimate}", size=_POINTS - 1, loc="left", pad=4)
        panels[-1, k].set_xlabel(label(name), size=_POINTS)
        if k > 0:
            panels[k, 0].set_ylabel(label(name), size=_POINTS)
        # Labels at the edges would run into the next panel's.
        ticks = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(*ranges[k])
        ticks = ticks[abs(ticks - np.mean(ranges[k])) < 0.42 * np.ptp(ranges[k])]
        for panel in panels[k:, k]:
            panel.xaxis.set_major_locator(FixedLocator(ticks))
        for panel in panels[k, :k]:
            panel.yaxis.set_major_locator(FixedLocator(ticks))
    for panel in panels.flat:
        panel.tick_params(labelsize=_POINTS - 1, length=2, pad=1)
        for axis in (panel.xaxis, panel.yaxis):
            if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
                formatter.set_useOffset(False)
        for line in panel.lines:
            line.set(linewidth=0.6, markersize=2)
    near, far = 0.6 / inches, 1 - 0.3 / inches
    figure.subplots_adjust(near, near, far, far, 0.06, 0.06)
    figure.align_labels()
    if not samples.converged:
        figure.text(far, far, "Not converged", color=_COLOURS[0], ha="right", va="top")
    return figure
