"""Draws from a posterior by Mici's No-U-Turn Sampler (Hoffman and Gelman 2014; Betancourt 2017).

Mici builds each chain's trajectories and tunes its step. A chain is a greenlet, which waits at each
leapfrog step until all have come to one, so that the device gets their parameter sets in a batch.
Trajectories bounce off the bounds, in native/drift.cpp: a transform to unbounded coordinates
would bend the posterior's ridges. In a narrow part of the posterior a step is split, as in WALNUTS
(Bou-Rabee, Carpenter, Kleppe and Liu 2025). The metric is that of the sampler nutpie: the geometric
mean of the draws' covariance and the inverse of their gradients'. Far from those draws it fits so
badly that splits cut most trajectories short, so there a trajectory is likely to get shorter steps.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from greenlet import getcurrent, greenlet
from mici.adapters import DualAveragingStepSizeAdapter
from mici.errors import HamiltonianDivergenceError, NonReversibleStepError
from mici.transitions import MultinomialDynamicIntegrationTransition

from ._prior import LogLikelihood, Prior

_WARM_UP = 10, 20, 40, 15
"""Draws of each chain between changes of the metric."""
_ACCEPTANCE = 0.8
"""The mean of exp(-|error of energy|) that whole steps are tuned to."""
_MAX_TREE_DEPTH = 8
_MAX_ENERGY_ERROR = 2.0  # of one step
_SPLITS = 2, 4, 8, 16, 32, 64
_SHORT_STEP = 0.3  # of the tuned one
_FAR = 3.0  # times the median square distance of the draws that gave the metric
_DIFFERENCE = 1e-4  # of a spread


@dataclass(slots=True)
class _State:
    """Mici reads `mom`, and sets `dir`."""

    pos: Any
    mirrored: Any
    mom: Any
    velocity: Any = None
    log_density: float = 0
    gradient: Any = None
    energy: float = 0
    dir: int = 1

    def copy(self) -> "_State":
        return replace(self)


def _stepped(state: _State, time: float) -> _State:
    result: _State = getcurrent().parent.switch((state, time))
    return result


def _stepped_steadily(state: _State, time: float, parts: int) -> _State | None:
    """None if the energies on the way differ too much, which holds alike for the way back."""
    energies = [state.energy]
    for _ in range(parts):
        state = _stepped(state, time / parts)
        if not all(abs(state.energy - each) <= _MAX_ENERGY_ERROR for each in energies):
            return None
        energies.append(state.energy)
    return state


def _split_step(state: _State, time: float) -> _State:
    """In as few parts as keep it steady. The draws are exact only if the way back takes as many."""
    for tried, parts in enumerate(_SPLITS):
        if end := _stepped_steadily(state, time, parts):
            if any(_stepped_steadily(end, -time, fewer) for fewer in (1, *_SPLITS[:tried])):
                raise NonReversibleStepError
            return end
    raise HamiltonianDivergenceError


def _turns_back(_: object, first: _State, last: _State, momentum: Any) -> bool:
    return bool(first.velocity.dot(momentum) < 0 or last.velocity.dot(momentum) < 0)


class _Bulk:
    """Where the draws of the warm-up lay."""

    def __init__(self, states: list[_State], root: Any) -> None:
        points = np.array([state.pos for state in states])
        self._centre, self._whiten = np.median(points, axis=0), np.linalg.inv(root)
        typical = float(np.median([self._square_distance(each) for each in points]))
        self._far = _FAR * (typical or 1)  # chains may not have moved

    def _square_distance(self, point: Any) -> float:
        offset = self._whiten.dot(point - self._centre)
        return float(offset.dot(offset))

    def chance_of_short_steps(self, state: _State) -> float:
        """Neither choice is ever ruled out, so that a trajectory may end anywhere."""
        odds = (self._square_distance(state.pos) / self._far) ** 3
        return 0.01 + 0.85 * odds / (1 + odds)


class _Chain:
    """To Mici it is both the Hamiltonian system and its integrator."""

    def __init__(self, state: _State, rng: np.random.Generator) -> None:
        self.state, self.step_size, self._rng = state, 0.5, rng
        self.bulk: _Bulk | None = None
        self._may_split, self._steps_are_short = True, False
        self._acceptances: list[float] = []
        """Of this trajectory's steps."""
        self.draws: list[tuple[_State, bool]] = []
        """Each with whether its trajectory diverged."""

    def h(self, state: _State) -> float:
        return state.energy

    def step(self, state: _State) -> _State:
        time = state.dir * self.step_size * (_SHORT_STEP if self._steps_are_short else 1)
        if not self._may_split:
            return _stepped(state, time)
        whole = _stepped_steadily(state, time, 1)
        self._acceptances.append(math.exp(-abs(whole.energy - state.energy)) if whole else 0)
        return whole or _split_step(state, time)

    def advance(self, count: int, root: Any, tune: bool) -> None:
        """`root` is a square root of the covariance that the metric inverts."""
        nuts = MultinomialDynamicIntegrationTransition(
            self, self, max_tree_depth=_MAX_TREE_DEPTH, termination_criterion=_turns_back
        )
        tuner = DualAveragingStepSizeAdapter(
            _ACCEPTANCE,
            adapt_stat_func=lambda _: np.mean(self._acceptances),
            log_step_size_reg_target=np.log(self.step_size),
            log_step_size_reg_coefficient=0.2,  # a steadier step than Stan's, for short windows
        )
        tuning, to_momentum = None, np.linalg.inv(root).T
        for _ in range(count):
            noise = self._rng.standard_normal(len(root))
            energy = noise.dot(noise) / 2 - self.state.log_density
            state = replace(
                self.state, mom=to_momentum @ noise, velocity=root @ noise, energy=energy
            )
            if tune and tuning is None:
                self._may_split = False  # it lengthens the step until the error shows
                tuning = tuner.initialize(state, nuts)
                self._may_split = True
            self._acceptances.clear()
            self.state, statistics = self._transition(nuts, state)
            if tune:
                tuner.update(tuning, self.state, statistics, nuts)
            self._try_mirror()
            self.draws.append((self.state, statistics["diverging"]))
        if tune:
            tuner.finalize(tuning, self.state, nuts, self._rng)

    def _transition(self, nuts: Any, start: _State) -> tuple[_State, Any]:
        """The choice of steps depends on the start, so it takes a Metropolis test at the end."""
        if self.bulk is None:
            return nuts.sample(start, self._rng)  # type: ignore[no-any-return]
        there = self.bulk.chance_of_short_steps(start)
        self._steps_are_short = short = self._rng.random() < there
        end, statistics = nuts.sample(start, self._rng)
        back = self.bulk.chance_of_short_steps(end)
        is_kept = self._rng.random() < (back / there if short else (1 - back) / (1 - there))
        return end if is_kept else start, statistics

    def _try_mirror(self) -> None:
        """A Metropolis step to the mirror image of one stream."""
        if streams := len(self.state.mirrored):
            flipped = self.state.mirrored ^ (np.arange(streams) == self._rng.integers(streams))
            other = _stepped(replace(self.state, mirrored=flipped), 0)
            if self.state.log_density - other.log_density < self._rng.exponential():
                self.state = other


def _power(matrix: Any, exponent: float) -> Any:
    """Of a symmetric matrix, with any negative eigenvalues made positive."""
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * abs(values) ** exponent) @ vectors.T


class Sampler:
    """Chains that begin at the prior's origin. `report` is told of draws made and to be made."""

    def __init__(
        self,
        prior: Prior,
        log_likelihood: LogLikelihood,
        exact: LogLikelihood,
        chains: int,
        seed: int,
        report: Callable[[str, int, int], object],
    ) -> None:
        self._prior, self._log_likelihood, self._report = prior, log_likelihood, report
        self._set_root(self._first_root(exact))
        unmirrored = np.zeros((1, prior.switches), bool)
        density, gradient = prior.log_posterior(prior.origin[None], unmirrored, log_likelihood)
        first = _State(prior.origin, unmirrored[0], None, None, density[0], gradient[0])
        self._chains = [_Chain(first, np.random.default_rng([seed, k])) for k in range(chains)]

    def _first_root(self, exact: LogLikelihood) -> Any:
        """From the curvature, the prior where the stars say nothing, and the slope at a bound."""
        origin, spread = self._prior.origin, self._prior.spread
        points = np.vstack([origin, origin + _DIFFERENCE * spread.T])
        unmirrored = np.zeros((len(points), self._prior.switches), bool)
        slopes = self._prior.log_posterior(points, unmirrored, exact)[1] @ spread
        curvature = (slopes[1:] - slopes[0]) / _DIFFERENCE
        precision = _power(curvature + curvature.T, 1) / 2 + np.diag(1 + slopes[0] ** 2)
        return spread @ _power(precision, -0.5)

    def _set_root(self, root: Any) -> None:
        self._root, self._covariance = root, root @ root.T

    def _leapfrog(self, steps: list[tuple[_State, float]]) -> Iterable[_State]:
        rows = np.array([(state.pos, state.mom, state.gradient) for state, _ in steps])
        ends, momenta, gradients = rows.swapaxes(0, 1).copy()
        mirrored = np.array([state.mirrored for state, _ in steps])
        times = np.array([[time] for _, time in steps], float)
        momenta += times / 2 * gradients
        self._prior.coordinates.drift(self._covariance, times, ends, momenta)
        densities, gradients = self._prior.log_posterior(ends, mirrored, self._log_likelihood)
        momenta += times / 2 * gradients
        velocities = momenta @ self._covariance
        energies = (momenta * velocities).sum(axis=1) / 2 - densities
        fields = ends, mirrored, momenta, velocities, densities.tolist(), gradients
        return map(_State, *fields, energies.tolist(), (state.dir for state, _ in steps))

    def _advance(self, stage: str, count: int, total: int) -> None:
        """Each chain makes `count` more draws, on its way to `total`."""
        tune, reported = stage == "warming up", -1
        running = [greenlet(partial(c.advance, count, self._root, tune)) for c in self._chains]
        steps = [each.switch() for each in running]
        while running := [each for each in running if not each.dead]:
            if (done := min(len(chain.draws) for chain in self._chains)) > reported:
                self._report(stage, reported := done, total)
            states = self._leapfrog([step for step in steps if step is not None])
            steps = [each.switch(state) for each, state in zip(running, states, strict=True)]

    def _adapt_metric(self, states: list[_State]) -> None:
        """In the coordinates of the metric so far, which counts as five draws."""
        root = self._root
        points = np.linalg.solve(root, np.transpose([state.pos for state in states]))
        gradients = root.T @ np.transpose([state.gradient for state in states])
        old = 5 / (5 + len(states))
        spread, steepness = (
            (1 - old) * np.cov(each) + old * np.eye(len(root)) for each in (points, gradients)
        )
        bounded = np.linalg.solve(self._prior.spread, root)
        steepness += bounded.T @ bounded  # gradients do not show the bounds
        half = _power(spread, 0.5)
        self._set_root(root @ half @ _power(half @ steepness @ half, -0.25))

    def warm_up(self) -> None:
        for window, count in enumerate(_WARM_UP, 1):
            self._advance("warming up", count, sum(_WARM_UP))
            step_size = float(np.median([chain.step_size for chain in self._chains]))
            for chain in self._chains:
                chain.step_size = step_size
            if window < len(_WARM_UP):
                settled = slice(-count * 3 // 4, None)
                self._adapt_metric([s for chain in self._chains for s, _ in chain.draws[settled]])
        bulk = _Bulk([s for c in self._chains for s, _ in c.draws[_WARM_UP[0] :]], self._root)
        for chain in self._chains:
            chain.bulk = bulk
            chain.draws.clear()

    def draw(self, total: int) -> tuple[Any, int]:
        """Brings each chain to `total` draws. Returns all their sets, and how many diverged."""
        self._advance("sampling", total - len(self._chains[0].draws), total)
        states, diverged = zip(*(draw for c in self._chains for draw in c.draws), strict=True)
        points, mirrored = np.array([s.pos for s in states]), np.array([s.mirrored for s in states])
        sets = self._prior.reported(points, mirrored)
        return sets.reshape(len(self._chains), total, -1), sum(diverged)
