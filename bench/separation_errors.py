#!/usr/bin/env python3
"""Counts how often separation's 68% intervals hold the truth, and times its posterior's sampling.

It needs the libraries of the Python package's extra `astro`.
"""

import itertools
import multiprocessing
import os
import sys
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import harness
import numpy as np

sys.path.insert(0, str(harness.BUILD / "python"))
from surewarp import SurewarpWarning
from surewarp.separation import Model

FILES = harness.ROOT / "tests" / "data" / "separation"
STARS = 4000
# Each stripe's true parameters are drawn from these ranges. The angles are within 55 degrees of the
# stripe's pole. The error of f is about 0.001, and its bound is 1.
CASES = {"inside": (0.98, 0.99), "near": (0.997, 1.0)}
TRUTHS = [(0.5, 0.7), (-1, 0), (160, 205), (12, 30), (0.7, 2.1), (1.4, 2.8), (1.5, 4)]
# Nothing of the truth goes into a fit.
BLANK_START = [0.99, 0.7, -2, 180, 20, 0, 0, 5]
ANGLES = slice(5, 7)


def held(truth: Any, estimate: Any, intervals: Any) -> Any:
    """For each parameter. Of the many angles of the true axis, those nearest the estimate count."""
    theta, phi = truth[ANGLES]
    turns = itertools.product(range(-4, 5), repeat=2)
    same = np.array([((-1) ** k * theta + j * np.pi, phi + k * np.pi) for j, k in turns])
    truth = truth.copy()
    truth[ANGLES] = same[np.linalg.norm(same - estimate[ANGLES], axis=1).argmin()]
    return (intervals[:, 0] <= truth) & (truth <= intervals[:, 1])


def trial(case: str, sampled: bool, seed: int) -> Any:
    """Whose intervals hold the truth. Every stripe counts, also one that gets a warning."""
    make = partial(Model, FILES / "coarse.lua", device="cpu", threads=1)
    truth = np.random.default_rng(seed).uniform(*np.transpose([CASES[case], *TRUTHS]))
    model = make(make().simulate(STARS, truth, seed=seed))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SurewarpWarning)
        fit = model.fit(BLANK_START, starts=8, seed=seed)
        if not sampled:
            return held(truth, fit.parameters, fit.intervals)
        posterior = model.sample(fit, chains=2, max_draws=100, seed=seed)
    return held(truth, np.median(posterior.draws, axis=0), posterior.intervals())


def coverage_rows(options: Any) -> Iterator[list[object]]:
    with ProcessPoolExecutor(options.processes, multiprocessing.get_context("spawn")) as pool:
        for method, case in itertools.product(options.methods, options.cases):
            first = list(CASES).index(case) * 10**6
            seeds = range(first, first + options.stripes)
            trials = pool.map(partial(trial, case, method == "sample"), seeds)
            shares = [f"{share:.1%}" for share in np.mean(list(trials), axis=0)]
            truth = " to ".join(f"{f:g}" for f in CASES[case])
            yield [f"`{method}`", truth, *shares]


def sampling_rows(stars: Path, device: str, seeds: int) -> Iterator[list[object]]:
    model = Model(FILES / "production-19.txt", stars, modified_fit=True, device=device)
    fit = model.fit()
    for seed in range(seeds):
        start = time.perf_counter()
        posterior = model.sample(fit, seed=seed)
        yield [
            seed,
            f"{time.perf_counter() - start:.1f} s",
            int(posterior.effective.min()),
            f"{posterior.r_hat.max():.3f}",
            len(posterior.draws),
            posterior.divergences,
            posterior.evaluations,
        ]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("stars", nargs="?", type=Path, help="stars-19.txt, to time the sampling")
    parser.add_argument("--device", default="gpu", help="for that sampling")
    parser.add_argument("--seeds", type=int, default=3, help="how often to time it")
    parser.add_argument("--stripes", type=int, default=200, help="to simulate for each case")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    methods = ["fit", "sample"]
    parser.add_argument("--methods", nargs="+", choices=methods, default=methods)
    parser.add_argument("--processes", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if options.stars:
        header = ["Seed", "Time", "Least effective", "Worst R-hat", "Draws", "Diverged", "Sets"]
        harness.print_table(header, sampling_rows(options.stars, options.device, options.seeds))
    if options.stripes:
        names = [name.split()[-1] for name in Model(FILES / "coarse.lua").names]
        harness.print_table(["Intervals of", "True f", *names], coverage_rows(options))


if __name__ == "__main__":
    main()
