"""Runs the chains until they have converged, or says why they have not."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
from arviz_stats.base import array_stats

from ._estimates import Posterior
from ._nuts import Sampler
from ._prior import Prior

_FIRST_DRAWS = 50
# What Vehtari et al. (2021) ask for.
_MOST_R_HAT = 1.01
_TAIL_SIZE = 400
_MOST_DIVERGING = 0.01
# Of the natural log. An error of this spread moves a mean by no more deviations than that.
_MOST_ROUGHNESS = 0.05
_CHECKED_DRAWS = 32

_logger = logging.getLogger("surewarp")


def _convergence(draws: Any) -> dict[str, Any]:
    """ArviZ's figures for an array of parameters, chains and draws."""
    with np.errstate(divide="ignore", invalid="ignore"):  # if no chain has moved
        r_hat = array_stats.rhat(draws)
    return {
        "r_hat": np.where(np.isnan(r_hat), np.inf, r_hat),
        "effective": array_stats.ess(draws, method="bulk"),
        "effective_tail": array_stats.ess(draws, method="tail", prob=(0.05, 0.95)),
    }


def _shortfalls(posterior: Posterior, effective: int) -> dict[str, float]:
    """What is amiss with the chains, and about how many times as long they must be for each."""
    found = {}
    names, agreement = posterior.names, posterior.r_hat
    if not agreement.max() <= _MOST_R_HAT:
        worst = agreement.argmax()
        text = f"R-hat of {names[worst]} is {agreement[worst]:.3f}, above {_MOST_R_HAT}"
        found[text] = (agreement[worst] - 1) / (_MOST_R_HAT - 1)
    for sizes, wanted, where in (
        (posterior.effective, effective, ""),
        (posterior.effective_tail, min(effective, _TAIL_SIZE), " in its tails"),
    ):
        if not sizes.min() >= wanted:
            text = f"{names[sizes.argmin()]} has {int(sizes.min())} effective samples{where}"
            found[f"{text}, not {wanted}"] = wanted / sizes.min()
    return found


def sample(
    prior: Prior,
    names: list[str],
    log_likelihood: Callable[[Any, bool], tuple[Any, Any]],
    *,
    effective: int,
    chains: int,
    max_draws: int,
    seed: int,
    report: Callable[[str, int, int], object],
) -> Posterior:
    """`log_likelihood` takes rows of parameters, and whether a rough value will do."""
    rough, evaluations = True, 0

    def exact(sets: Any) -> tuple[Any, Any]:
        return log_likelihood(sets, False)

    def counted(sets: Any) -> tuple[Any, Any]:
        nonlocal evaluations
        evaluations += len(sets)
        return log_likelihood(sets, rough)

    def is_too_rough(sets: Any) -> bool:
        some = sets[np.linspace(0, len(sets) - 1, _CHECKED_DRAWS).astype(int)]
        return not np.std(log_likelihood(some, True)[0] - exact(some)[0]) <= _MOST_ROUGHNESS

    def warmed_up() -> Sampler:
        sampler = Sampler(prior, counted, exact, chains, seed, report)
        sampler.warm_up()
        return sampler

    sampler = warmed_up()
    length = first_length = min(_FIRST_DRAWS, max_draws)
    while True:
        sets, divergences = sampler.draw(length)
        posterior = Posterior(
            names=[names[k] for k in prior.free],
            chains={names[k]: sets[..., k] for k in prior.free},
            sets=sets.reshape(chains * length, -1),
            bounds=prior.bounds[prior.free],
            **_convergence(np.moveaxis(sets[..., prior.free], 2, 0)),
            divergences=divergences,
            evaluations=evaluations,
            doubts=[],
        )
        shortfalls = _shortfalls(posterior, effective)
        state = "; ".join(shortfalls) or "they agree"
        _logger.info("%d chains have %d draws each: %s", chains, length, state)
        needed = length * max(shortfalls.values(), default=1)
        is_hopeless = 8 * length >= max_draws and needed > 10 * max_draws
        is_last = not shortfalls or length == max_draws or is_hopeless
        if rough and (is_last or length == first_length) and is_too_rough(posterior.sets):
            _logger.info("single precision is too rough for these stars; starting again in double")
            rough = False
            sampler, length = warmed_up(), first_length
        elif is_last:
            break
        else:
            length = int(min(np.clip(needed, 1.1 * length, 1.25 * length), max_draws))
    posterior.doubts.extend(shortfalls)
    if divergences > _MOST_DIVERGING * chains * length:
        posterior.doubts.append(f"{divergences} of {chains * length} trajectories diverged")
    return posterior
