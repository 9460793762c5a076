"""Pictures of results. They need matplotlib: pip install 'surewarp[plot]'."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from ._arrays import exact_array
from ._stripe_figures import posterior, stripe

__all__ = ["component_sizes", "posterior", "stripe"]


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
