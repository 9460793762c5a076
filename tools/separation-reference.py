#!/usr/bin/env python3
"""Computes `surewarp separation`'s results the slow and plain way, as a check on it.

It shares no code with surewarp and sums every term of the grid, about ten million a second, so
it suits small grids. Lua files must be literal tables. Prints one JSON object a parameter set.
"""

import argparse
import functools
import json
import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Axis = tuple[float, float, int]

SUN = np.array([-8.5, 0.0, 0.0])
TO_GALACTIC = np.array(
    [
        [-0.054875539726, -0.873437108010, -0.483834985808],
        [+0.494109453312, -0.444829589425, +0.746982251810],
        [-0.867666135858, -0.198076386122, +0.455983795705],
    ]
)
COMPLETENESS = [
    *(-2.41452056e-9, 7.82787167e-7, -1.01910181e-4, 6.7085766339e-3),
    *(-0.2283911259, 3.625633392, -27.2234833, 570.50378859),
]
STREAM_KEYS = ("epsilon", "mu", "r", "theta", "phi", "sigma")
AXES = ("r", "mu", "nu")
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


@dataclass
class Unit:
    wedge: int
    convolve: int
    background: dict[str, float]
    streams: list[dict[str, float]]
    areas: list[list[Axis]]


@dataclass
class Nodes:
    """Along each ray: true distances, their weights, and their magnitudes for the a, b, c term."""

    distances: Array
    weights: Array
    magnitudes: Array


def read_legacy(text: str) -> Unit:
    rows: dict[str, list[list[float]]] = {}
    for key, values in re.findall(r"^\s*([a-z_]+)[^:\n]*:(.*)$", text, re.M):
        rows.setdefault(key, []).append([float(value) for value in values.split(",")])
    names = ("innerPower", "q", "r0", "outerPower")
    background = dict(zip(names, rows["background_parameters"][0][:4], strict=True))
    streams = zip(rows.get("stream_weight", []), rows.get("stream_parameters", []), strict=True)
    boxes = zip(*(rows[key] + rows.get(key + "_cut", []) for key in AXES), strict=True)
    return Unit(
        int(rows["wedge"][0][0]),
        int(rows["convolve"][0][0]),
        {**background, "epsilon": rows["background_weight"][0][0]},
        [dict(zip(STREAM_KEYS, weight + shape, strict=True)) for weight, shape in streams],
        [[(low, high, int(steps)) for low, high, steps in box] for box in boxes],
    )


def read_lua(text: str) -> Unit:
    def fields(part: str) -> dict[str, float]:
        return {key: float(value) for key, value in re.findall(rf"(\w+)\s*=\s*({NUMBER})", part)}

    text = re.sub(r"--.*", "", text)
    tables = [fields(table) for table in re.findall(r"\{([^{}]*)\}", text)]
    top = fields(re.sub(r"\{[^{}]*\}", "", text))
    background = next(table for table in tables if "q" in table)
    return Unit(
        int(top["wedge"]),
        int(top.get("convolve", 120)),
        {"innerPower": 1.0, "outerPower": 1.0, "epsilon": 0.0, **background},
        [table for table in tables if "sigma" in table],
        [
            [(table[f"{k}_min"], table[f"{k}_max"], int(table[f"{k}_steps"])) for k in AXES]
            for table in tables
            if "r_steps" in table
        ],
    )


def read_stars(path: Path) -> Array:
    count, *words = path.read_text().split()
    return np.array(words[: 3 * int(count)], float).reshape(-1, 3)


def with_values(unit: Unit, values: list[float], model: str) -> Unit:
    names = ("epsilon", "q") if model == "1.46" else ("q", "r0")
    streams = [values[i : i + 6] for i in range(2, len(values), 6)]
    return replace(
        unit,
        background={**unit.background, **dict(zip(names, values[:2], strict=True))},
        streams=[dict(zip(STREAM_KEYS, stream, strict=True)) for stream in streams],
    )


def unit_vector(longitude: Array, latitude: Array) -> Array:
    lon, lat = np.broadcast_arrays(np.radians(longitude), np.radians(latitude))
    return np.stack([np.cos(lon) * np.cos(lat), np.sin(lon) * np.cos(lat), np.sin(lat)], -1)


def sight_line(wedge: int, mu: Array, nu: Array) -> Array:
    tilt, node = math.radians(2.5 * wedge - 25 - (180 if wedge > 46 else 0)), math.radians(95)
    cos, sin = math.cos, math.sin
    about_x = np.array([[1, 0, 0], [0, cos(tilt), -sin(tilt)], [0, sin(tilt), cos(tilt)]])
    about_z = np.array([[cos(node), -sin(node), 0], [sin(node), cos(node), 0], [0, 0, 1]])
    line = unit_vector(mu - 95, nu) @ (TO_GALACTIC @ about_z @ about_x).T
    return np.asarray(line / np.linalg.norm(line, axis=-1, keepdims=True))


def densities(unit: Unit, rays: Array, nodes: Nodes, flags: argparse.Namespace) -> Iterator[Array]:
    """Each component's density at each node of each ray."""
    x, y, z = (SUN[k] + rays[:, k, None] * nodes.distances for k in range(3))
    background = unit.background
    r0, f = (12.0, background["epsilon"]) if flags.model == "1.46" else (background["r0"], 1.0)
    alpha, delta = background["innerPower"], background["outerPower"]
    radius = np.sqrt(x * x + y * y)
    s = np.sqrt(radius**2 + (z / background["q"]) ** 2)
    if flags.newbg:
        yield (8.5 / s) ** np.where(s < r0, alpha, delta)
    else:
        halo = 1 / (s**alpha * (s + r0) ** (3 - alpha + delta))
        auxiliary = np.polyval([background.get(key, 0.0) for key in "abc"], nodes.magnitudes)
        disk = np.exp(-0.285714286 * radius - 1.428571429 * np.abs(z))
        yield f * (halo + auxiliary) + (1 - f) * disk
    for stream in unit.streams:
        theta, phi = stream["theta"], stream["phi"]
        axis = np.array([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)])
        anchor = stream["r"] * sight_line(unit.wedge, np.array(stream["mu"]), np.array(0.0))
        u, v = np.cross(rays, axis), np.cross(anchor, axis)
        squared = sum((u[:, k, None] * nodes.distances - v[k]) ** 2 for k in range(3))
        yield np.exp(squared * (-0.5 / stream["sigma"] ** 2))


@functools.cache
def legendre_rule(count: int) -> tuple[Array, Array]:
    """Gauss-Legendre with the original's early stop, which moves the weights by about 1e-11."""
    x = np.cos(np.pi * (np.arange(count) + 0.75) / (count + 0.5))
    slope, moving = np.zeros(count), np.ones(count, bool)
    while moving.any():
        lower, value = np.ones(count), x
        for n in range(1, count):
            lower, value = value, ((2 * n + 1) * x * value - n * lower) / (n + 1)
        slope = np.where(moving, count * (lower - x * value) / (1 - x * x), slope)
        step = np.where(moving, value / slope, 0)
        x, moving = x - step, np.abs(step) > 3e-11
    return x, 2 / ((1 - x * x) * slope * slope)


def convolution(apparent: Array, unit: Unit, flags: argparse.Namespace) -> Nodes:
    x, w = legendre_rule(unit.convolve)
    r = apparent[:, None]
    g, offset = 14.2 + 5 * np.log10(r), 1.8 * x
    scale = 0.9402 / (1 + np.exp(1.6171 * (g - 23.5877))) * (1.8 if flags.model == "2011" else 1)
    left, right = 0.6, np.array(0.6)
    if flags.modfit:
        left, right = 0.36, 0.76 + 0.52 / (1 + np.exp(12 - (g if flags.model == "1.30" else r)))
        scale = scale * np.polyval(COMPLETENESS, r) / 532
    stretch = 10 ** ((offset if flags.model in ("1.30", "2011") else -offset) / 5)
    bell = np.exp(-0.5 * (offset / np.where(offset <= 0, left, right)) ** 2)
    weights = scale * w * stretch**3 * bell / (math.sqrt(math.pi / 2) * (left + right))
    return Nodes(r * stretch, weights, g + offset)


def area_sums(unit: Unit, area: list[Axis], flags: argparse.Namespace) -> Array:
    magnitudes, mus, nus = (np.linspace(low, high, steps + 1) for low, high, steps in area)
    edges = 10 ** ((magnitudes - 14.2) / 5)
    cells = convolution((edges[:-1] + edges[1:]) / 2, unit, flags)
    weights = cells.weights * np.diff(edges**3)[:, None] / 3
    nodes = Nodes(cells.distances.ravel(), weights.ravel(), cells.magnitudes.ravel())
    mu_step = math.radians(area[1][1] - area[1][0]) / area[1][2]
    solid_angles = mu_step * np.diff(np.sin(np.radians(nus)))
    rows = []
    for mu in (mus[:-1] + mus[1:]) / 2:
        rays = sight_line(unit.wedge, mu, (nus[:-1] + nus[1:]) / 2)
        each = densities(unit, rays, nodes, flags)
        rows.append([solid_angles @ (density * nodes.weights).sum(1) for density in each])
    return np.array([math.fsum(column) for column in zip(*rows, strict=True)])


def star_terms(unit: Unit, stars: Array, flags: argparse.Namespace) -> Array:
    blocks = []
    for start in range(0, len(stars), 256):
        longitude, latitude, r = stars[start : start + 256].T
        nodes = convolution(r, unit, flags)
        each = densities(unit, unit_vector(longitude, latitude), nodes, flags)
        blocks.append([(density * nodes.weights).sum(1) for density in each])
    return np.concatenate(blocks, axis=1)


def mean(values: Array) -> float:
    return math.fsum(values) / len(values) if np.isfinite(values).all() else math.nan


def evaluate(unit: Unit, stars: Array, flags: argparse.Namespace) -> tuple[dict[str, Any], Array]:
    """The results, and each component's share in each star."""
    stripe, *cuts = (area_sums(unit, area, flags) for area in unit.areas)
    integrals = stripe - sum(cuts)
    integrals[1:][[abs(stream["sigma"]) <= 1e-4 for stream in unit.streams]] = 0
    first = 0.0 if flags.model == "1.46" else unit.background["epsilon"]
    weights = np.exp([first] + [stream["epsilon"] for stream in unit.streams])
    with np.errstate(all="ignore"):
        shares = star_terms(unit, stars, flags) / integrals[:, None] * weights[:, None]
        logs = np.where(np.abs(shares) < 1e-15, -241.0, np.log10(shares / weights.sum()))
        overall = mean(np.log10(shares.sum(0) / weights.sum()))
    alone = [mean(row) for row in logs]
    return {
        "background_integral": integrals[0],
        "stream_integral": list(integrals[1:]),
        "background_likelihood": alone[0],
        "stream_only_likelihood": alone[1:],
        "search_likelihood": overall if np.isfinite([overall, *alone, *integrals]).all() else -999,
    }, shares


def main() -> None:
    words, values = sys.argv[1:], []
    if "-np" in words:  # argparse would take a value such as -1e-3 for an option
        at = words.index("-np")
        end = at + 3 + int(words[at + 1])
        values, words = [float(word) for word in words[at + 3 : end]], words[:at] + words[end:]
    parser = argparse.ArgumentParser(description=__doc__, epilog="It also takes -np N -p VALUES.")
    parser.add_argument("-a", type=Path, default="astronomy_parameters.txt")
    parser.add_argument("-s", type=Path, default="stars.txt")
    parser.add_argument("-f", "--modfit", action="store_true")
    parser.add_argument("-y", "--newbg", action="store_true")
    parser.add_argument("--model", choices=("1.46", "1.36", "1.30", "2011"), default="1.46")
    parser.add_argument("--membership", help="write each star's probabilities under the last set")
    flags = parser.parse_args(words)

    text, stars = flags.a.read_text(), read_stars(flags.s)
    base = read_legacy(text) if "number_parameters:" in text else read_lua(text)
    size = 2 + 6 * len(base.streams)
    if len(values) % size:
        sys.exit(f"-np must be a multiple of {size}")
    sets = [values[i : i + size] for i in range(0, len(values), size)]
    for unit in [with_values(base, each, flags.model) for each in sets] or [base]:
        result, shares = evaluate(unit, stars, flags)
        print(json.dumps(result), flush=True)
    if flags.membership:
        np.savetxt(flags.membership, (shares / shares.sum(0)).T, fmt="%.17g")


if __name__ == "__main__":
    main()
