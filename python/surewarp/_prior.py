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
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

LogLikelihood: TypeAlias = Callable[[Any], tuple[Any, Any]]
"""Of rows of parameters, with its gradient. NaN where there is none."""

_HALF_TURN = np.pi - 0.01  # files round pi
_MU, _THETA, _SIGMA = 3, 5, 7  # of the first stream
_PER_STREAM = 6
_MARGIN = 2e-4  # of a range, which leaves room for differences around the start
_THICKNESS = 0.04  # of a stripe, in radians, by which a line in its plane still meets it
_TOWARD_FOOT = 0.9  # at 1, an axis in the plane would have no coordinate along itself


def _frames(theta: Any, phi: Any) -> Any:
    """Rows of the direction, and of the unit vectors along which theta and phi turn it."""
    st, ct, sp, cp = np.sin(theta), np.cos(theta), np.sin(phi), np.cos(phi)
    rows = [st * cp, st * sp, ct, ct * cp, ct * sp, -st, -sp, cp, 0 * st]
    return np.array(rows).reshape(3, 3, *theta.shape)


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


class _Slide:
    """From streams' coordinates of position to where they cross the plane. Chains go last."""

    def __init__(self, offsets: Any, tilts: Any) -> None:
        """Each has a row along the stripe and one outward. The offsets are from the start."""
        self._offsets, self._tilts = offsets, tilts
        self._square = square = (tilts * tilts).sum(axis=0)
        self.stretch = 1 / (1 - _TOWARD_FOOT * square * (1 - square / 4))
        """Along the axis, which makes it the Jacobian too."""
        self._gain = _TOWARD_FOOT * (1 - square / 4) * self.stretch
        self._reach = (tilts * offsets).sum(axis=0)
        self.move = self._gain * self._reach * tilts

    def gradients(self, by_crossing: Any) -> tuple[Any, Any]:
        """What the move and the Jacobian add to those by the offsets and by the tilts."""
        pull = (self._tilts * by_crossing).sum(axis=0)
        stretching = _TOWARD_FOOT * (1 - self._square / 2) * self.stretch
        gaining = self._gain * stretching - _TOWARD_FOOT / 4 * self.stretch
        by_tilts = self._gain * (self._reach * by_crossing + pull * self._offsets)
        by_tilts += 2 * (gaining * self._reach * pull + stretching) * self._tilts
        return self._gain * pull * self._tilts, by_tilts


class Prior:
    """Its methods take a row of coordinates, and one of switches, for each of several chains."""

    def __init__(self, start: Any, bounds: Any, frame: Any) -> None:
        """`frame` has rows of the directions of mu = 0, of mu = 90 and of the stripe's pole."""
        width = bounds[:, 1] - bounds[:, 0]
        start = start.clip(bounds[:, 0] + _MARGIN * width, bounds[:, 1] - _MARGIN * width)
        self._start, self.bounds = start, bounds
        self.free = np.flatnonzero(width > 0)
        mu, theta, sigma = (np.arange(k, len(start), _PER_STREAM) for k in (_MU, _THETA, _SIGMA))
        is_wedge = (
            (width[mu] > 0) & (width[mu] < 180) & (width[mu + 1] > 0) & (bounds[mu + 1, 0] > 0)
        )
        self._mu = mu = mu[is_wedge]
        self._theta = theta = theta[np.minimum(width[theta], width[theta + 1]) >= _HALF_TURN]
        self._sigma = sigma = sigma[(width[sigma] > 0) & (bounds[sigma, 0] > 0)]
        self.switches = len(theta)
        sliding = np.intersect1d(mu, theta + _MU - _THETA)
        self._places = places = np.array([sliding, sliding + 1])
        self._tilts = tilts = places + _THETA - _MU

        angle = np.radians(start[theta + _MU - _THETA])
        cos, sin, nothing = np.cos(angle), np.sin(angle), 0 * angle
        in_frame = [[nothing, nothing, nothing + 1], [-sin, cos, nothing], [cos, sin, nothing]]
        chart = np.einsum("kfs,fd->kds", in_frame, frame)
        up, along, away = (chart * _frames(start[theta], start[theta + 1])[0]).sum(axis=1)
        chart[0] *= np.where(up < 0, -1, 1)
        self._chart = chart[..., None]
        """For each stream the pole, the way along the stripe, and the line of sight."""

        origin, low, high = ends = np.vstack([start, bounds.T])
        ends[:, sigma] = np.log(ends[:, sigma])
        spread = (high - low) / np.sqrt(12)
        origin[theta], origin[theta + 1] = np.sqrt(2 / (1 + abs(up))) * [along, away]
        origin[mu] = 0
        self._widening = np.zeros((len(sigma), len(start)))
        """The coordinate of each sigma is its log, plus this times the others' squares."""
        for row, k in zip(self._widening, sigma, strict=True):
            row[k - 2 : k] = _widening(origin[k - 2]) if k - 2 in theta else 0
        origin[sigma] += self._widening @ origin**2
        spread[theta] = spread[theta + 1] = np.sqrt(0.5)
        spread[mu] = high[mu + 1] * np.radians(width[mu]) / np.sqrt(12)
        spread = np.diag(spread)
        for place, tilt in zip(places.T, origin[tilts].T, strict=True):
            flat = tilt * np.sqrt(1 - tilt @ tilt / 4)
            spread[place] -= _TOWARD_FOOT * np.outer(flat, flat) @ spread[place]
        self.origin, self._start_places = origin[self.free], origin[places, None]
        self.spread = spread[np.ix_(self.free, self.free)]
        """A square root of about the prior's covariance."""
        self._walls = self._find_walls(origin, low, high)

    def _find_walls(self, origin: Any, low: Any, high: Any) -> tuple[Any, Any, Any]:
        """A placed point x is within the bounds where no a + b @ x + c @ x**2 is negative."""
        mu, theta = self._mu, self._theta
        one, square = np.eye(len(low)), np.zeros((len(low), len(low)))
        square[self._sigma] = self._widening
        none = 0 * low
        walls: list[tuple[float, Any, Any]] = []
        for k in theta:
            toward = np.arctan2(origin[k + 1], origin[k])
            half = np.cos(toward) * one[k] + np.sin(toward) * one[k + 1]
            walls += [(2, none, -one[k] - one[k + 1]), (0, half, none)]
        for k in np.setdiff1d(self.free, [*theta, *theta + 1, *mu, *mu + 1]):
            walls += [(-low[k], one[k], -square[k]), (high[k], -one[k], square[k])]
        for k in mu:
            angles = np.radians(self.bounds[k] - self._start[k])
            for side, angle in zip((1, -1), angles, strict=True):
                inward = side * (np.cos(angle) * one[k] - np.sin(angle) * one[k + 1])
                walls.append((0, inward, none))
            circle = one[k] + one[k + 1]
            walls += [(-(low[k + 1] ** 2), none, circle), (high[k + 1] ** 2, none, -circle)]
        a, b, c = (np.array(parts, float) for parts in zip(*walls, strict=True))
        return a[:, None], b, c

    def _placed(self, points: Any) -> tuple[Any, _Slide]:
        """The coordinates in their parameters' rows, with each stream where it crosses the plane.

        Chains go last here, which NumPy indexes several times as fast.
        """
        full = self.bounds[:, :1].repeat(len(points), axis=1)
        full[self.free] = points.T
        slide = _Slide(full[self._places] - self._start_places, full[self._tilts])
        full[self._places] += slide.move
        return full, slide

    def clearances(self, points: Any) -> Any:
        """A row for each wall, which is negative for the points beyond it."""
        (a, b, c), full = self._walls, self._placed(points)[0]
        return a + b @ full + c @ (full * full)

    def _sets(self, full: Any, mirrored: Any) -> Any:
        sets, mu, theta = full.copy(), self._mu, self._theta
        sets[self._sigma] = np.exp(full[self._sigma] - self._widening @ (full * full))
        across, outward = full[mu], full[mu + 1]
        sets[mu] = self._start[mu, None] + np.degrees(np.arctan2(across, outward))
        sets[mu + 1] = np.hypot(across, outward)
        (pole, along, away), u, v = self._chart, full[theta], full[theta + 1]
        up = 1 - (u * u + v * v) / 2
        flat = np.sqrt((1 + up) / 2) * (u * along + v * away)
        x, y, z = np.where(mirrored.T, -up, up) * pole + flat
        sets[theta], sets[theta + 1] = np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)
        return sets

    def log_posterior(
        self, points: Any, mirrored: Any, log_likelihood: LogLikelihood
    ) -> tuple[Any, Any]:
        """With its gradient by the coordinates."""
        full, slide = self._placed(points)
        sets = self._sets(full, mirrored)
        likelihood, by_set = log_likelihood(sets.T.copy())
        gradient, mu, theta, sigma = by_set.T.copy(), self._mu, self._theta, self._sigma

        across, outward, r = full[mu], full[mu + 1], sets[mu + 1]
        by_mu, by_r = np.degrees(gradient[mu]) / (r * r), (gradient[mu + 1] - 1 / r) / r
        gradient[mu] = by_mu * outward + by_r * across
        gradient[mu + 1] = by_r * outward - by_mu * across

        u, v = full[theta], full[theta + 1]
        _, south, east = _frames(sets[theta], sets[theta + 1])
        by_axis = gradient[theta] * south + gradient[theta + 1] / (1e-12 - south[2]) * east
        by_up, by_along, by_away = (self._chart * by_axis).sum(axis=1)
        up = 1 - (u * u + v * v) / 2
        scale, chance = np.sqrt((1 + up) / 2), np.hypot(up, _THICKNESS)
        inward = np.where(mirrored.T, -by_up, by_up) + (u * by_along + v * by_away) / (4 * scale)
        inward += up / (chance * chance)
        gradient[theta] = scale * by_along - u * inward
        gradient[theta + 1] = scale * by_away - v * inward

        gradient[sigma] = by_width = gradient[sigma] * sets[sigma] + 1
        gradient -= 2 * full * (self._widening.T @ by_width)
        by_offsets, by_tilts = slide.gradients(gradient[self._places])
        gradient[self._places] += by_offsets
        gradient[self._tilts] += by_tilts
        factors = np.concatenate([chance, sets[sigma], 1 / r, slide.stretch])
        return likelihood + np.log(factors).sum(axis=0), gradient[self.free].T

    def reported(self, points: Any, mirrored: Any) -> Any:
        """The sets, with angles near the start's, or a turn away if the bounds demand it."""
        sets = self._sets(self._placed(points)[0], mirrored).T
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
