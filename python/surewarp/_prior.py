"""The prior of a stripe's parameters, and coordinates in which the posterior is easy to sample.

The prior is uniform within the bounds, except for the direction of a stream that may point
anywhere. That is the direction of a random line which meets the stripe, and so is as likely as the
sine of its angle to the stripe's plane. Otherwise a grazing stream would count many times, once for
each place along it where it might cross. Those things of a stream get coordinates of their own that
would otherwise lie on curved ridges:

- Its direction is a point in one half of Lambert's equal-area disc about the stripe's pole.
- The other half has the mirror images in the stripe's plane, which a thin stripe can hardly tell
  from them. A switch beside the coordinates says which of the two is meant.
- A tilt widens its section, so the log of sigma is taken together with the square of the tilt.
- If it runs near that plane, its mu and r slide along its axis. That ridge is straight in
  Cartesian coordinates, where the bounds are a wedge and two circles.
- The nearer it runs, the further they slide. So the coordinates are nearly those of the foot of
  the perpendicular from the start to the axis, which the stars fix alike at any tilt.

This chooses the coordinates, and native/coordinates.cpp takes points through them.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ._native import Coordinates

LogLikelihood: TypeAlias = Callable[[Any], tuple[Any, Any]]
"""Of rows of parameters, with its gradient. NaN where there is none."""

_HALF_TURN = np.pi - 0.01  # files round pi
_MU = 3  # of the first stream
_PER_STREAM = 6
_MARGIN = 2e-4  # of a range, which leaves room for differences around the start


def _widening(along: float) -> tuple[float, float]:
    """Half the curvature of the log of a stream's apparent width by its two coordinates of tilt.

    Along the stripe it is that of the secant. The spread of magnitudes hides most of the other.
    """
    cos = max(1 - along * along / 2, 0.55)
    return (2 - cos) / (2 * cos * cos), 0.15


def _angles_near(theta: Any, phi: Any, centre: Any) -> Any:
    """The angles of the same axis that lie within a quarter turn of the pair `centre`."""
    turns = np.round((phi - centre[1]) / np.pi)
    theta = np.where(turns % 2 == 0, theta, -theta)
    theta -= np.pi * np.round((theta - centre[0]) / np.pi)
    return np.stack([theta, phi - np.pi * turns], axis=-1)


class Prior:
    """Its methods take a row of coordinates, and one of switches, for each of several chains."""

    def __init__(self, start: Any, bounds: Any, frame: Any) -> None:
        """`frame` has rows of the directions of mu = 0, of mu = 90 and of the stripe's pole."""
        width = bounds[:, 1] - bounds[:, 0]
        start = start.clip(bounds[:, 0] + _MARGIN * width, bounds[:, 1] - _MARGIN * width)
        self._start, self.bounds = start, bounds
        self.free = np.flatnonzero(width > 0)
        self.coordinates = Coordinates(start.tolist(), self.free.tolist())
        self._origin, self._spread = start.copy(), np.diag(width / np.sqrt(12))
        self._theta: list[int] = []
        """Of the streams that may point anywhere."""
        self._one = np.eye(len(start))
        for k in range(_MU - 1):
            self._bound(k, *bounds[k])
        for mu in range(_MU, len(start), _PER_STREAM):
            self._add_stream(mu, frame)
        self.switches = len(self._theta)
        self.origin = self._origin[self.free]
        self.spread = self._spread[np.ix_(self.free, self.free)]
        """A square root of about the prior's covariance."""

    def _add_wall(self, constant: float, linear: Any = 0.0, square: Any = 0.0) -> None:
        """Within it the sum is not negative, with each stream where it crosses the plane."""
        none = 0 * self._start
        self.coordinates.add_wall(constant, (none + linear).tolist(), (none + square).tolist())

    def _bound(self, k: int, low: float, high: float, square: Any = 0.0) -> None:
        if low < high:
            self._add_wall(-low, self._one[k], -square)
            self._add_wall(high, -self._one[k], square)

    def _add_stream(self, mu: int, frame: Any) -> None:
        r, theta, phi, sigma = range(mu + 1, mu + 5)
        low, width = self.bounds[:, 0], np.ptp(self.bounds, axis=1)
        moves = bool(0 < width[mu] < 180 and width[r] > 0 and low[r] > 0)
        turns = bool(min(width[theta], width[phi]) >= _HALF_TURN)
        widens = bool(width[sigma] > 0 and low[sigma] > 0)
        if moves:
            self._place_in_a_wedge(mu)
        axes = self._place_on_a_disc(theta, frame) if turns else frame
        widening = _widening(self._origin[theta]) if turns else (0.0, 0.0)
        if widens:
            self._place_width(sigma, widening @ self._one[[theta, phi]])
        if moves and turns:
            tilt = self._origin[[theta, phi]]
            flat = tilt * np.sqrt(1 - tilt @ tilt / 4)
            place = self._spread[mu : r + 1]
            place -= Coordinates.toward_foot * np.outer(flat, flat) @ place
        for k, is_placed in enumerate((False, moves, moves, turns, turns, widens), mu - 1):
            if not is_placed:
                self._bound(k, *self.bounds[k])
        start = self._start[[mu, r]].tolist()
        self.coordinates.add_stream(mu, moves, turns, widens, start, widening, axes.tolist())

    def _place_in_a_wedge(self, mu: int) -> None:
        across, outward = self._one[[mu, mu + 1]]
        nearest, furthest = self.bounds[mu + 1]
        self._origin[mu] = 0
        self._spread[mu] *= np.radians(furthest)
        for side, angle in zip((1, -1), np.radians(self.bounds[mu] - self._start[mu]), strict=True):
            self._add_wall(0, side * (np.cos(angle) * across - np.sin(angle) * outward))
        self._add_wall(-(nearest**2), square=across + outward)
        self._add_wall(furthest**2, square=-across - outward)

    def _place_on_a_disc(self, theta: int, frame: Any) -> Any:
        """Returns the pole on the stream's side, the way along the stripe and the line of sight."""
        pair, mu = [theta, theta + 1], np.radians(self._start[theta - 2])
        axes = [[0, 0, 1], [-np.sin(mu), np.cos(mu), 0], [np.cos(mu), np.sin(mu), 0]] @ frame
        sines, cosines = np.sin(self._start[pair]), np.cos(self._start[pair])
        up, along, away = axes @ [sines[0] * cosines[1], sines[0] * sines[1], cosines[0]]
        axes[0] *= -1 if up < 0 else 1
        self._theta.append(theta)
        self._origin[pair] = np.sqrt(2 / (1 + abs(up))) * np.array([along, away])
        self._spread[pair, pair] = np.sqrt(0.5)
        toward = np.arctan2(away, along)
        self._add_wall(2, square=-self._one[pair].sum(axis=0))
        self._add_wall(0, [np.cos(toward), np.sin(toward)] @ self._one[pair])
        return axes

    def _place_width(self, sigma: int, square: Any) -> None:
        low, high = np.log(self.bounds[sigma])
        self._origin[sigma] = np.log(self._start[sigma]) + square @ self._origin**2
        self._spread[sigma, sigma] = (high - low) / np.sqrt(12)
        self._bound(sigma, low, high, square)

    def log_posterior(
        self, points: Any, mirrored: Any, log_likelihood: LogLikelihood
    ) -> tuple[Any, Any]:
        """With its gradient by the coordinates."""
        likelihood, by_set = log_likelihood(self.coordinates.sets(points, mirrored))
        found = self.coordinates.gradients(points, mirrored, by_set)
        return likelihood + found[:, -1], found[:, :-1]

    def reported(self, points: Any, mirrored: Any) -> Any:
        """The sets, with angles near the start's, or a turn away if the bounds demand it."""
        sets = self.coordinates.sets(points, mirrored)
        for first in self._theta:
            pair = slice(first, first + 2)
            centre, (low, high) = self._start[pair], self.bounds[pair].T
            theta, phi = sets[:, pair].T
            angles = _angles_near(theta, phi, centre)
            beyond = 1 * (angles > high).any(axis=0) - (angles < low).any(axis=0)
            if beyond.any():
                least, most = low + np.pi / 2, high - np.pi / 2
                turned = centre - 2 * np.pi * beyond
                fits = (least <= turned) & (turned <= most)
                angles = _angles_near(theta, phi, np.where(fits, turned, centre.clip(least, most)))
            sets[:, pair] = angles
        return sets.clip(*self.bounds.T)
