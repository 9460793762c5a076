#!/usr/bin/env python3
"""Times separation on SDSS stripe 19 with the production grid, and checks each result."""

import itertools
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import harness

FILES = harness.ROOT / "tests" / "data" / "separation"
UNIT = FILES / "production-19.txt"
CASES = {case["name"]: case for case in json.loads((FILES / "expected.json").read_text())}
PEER_CASES = {
    "production": "One set",
    "production-best-fit": "The best fit known",
    "production-bundle": "A bundle of 4 sets",
    "production-random-0": "4 random sets",
    "production-random-1": "4 other random sets",
}
# So that a fit has no good start of its own.
BLANK_START = [0.99, 0.7] + [-2, 180, 20, 0, 0, 5] * 4


def run_case(
    command: list[object], name: str, stars: Path, folder: Path, runs: int
) -> harness.Timing:
    """A case of expected.json on all of stripe 19's stars. Standard error goes to `log`."""
    words = (re.sub(r"^stars-19.*", str(stars), word) for word in CASES[name]["args"].split())
    paths = (FILES / word if word.endswith(".txt") else word for word in words)
    return harness.timed(["sh", "-c", 'exec "$@" 2>log', "sh", *command, *paths], runs, folder)


def ours(name: str, stars: Path, device: str, folder: Path) -> harness.Timing:
    command: list[object] = [harness.PROGRAM, "separation", "--device", device, "--json"]
    return run_case(command, name, stars, folder, 3)


def peer_rows(original: Path, stars: Path, folder: Path) -> Iterator[list[str]]:
    if b"OpenCL" not in subprocess.check_output([original, "--version"], stderr=subprocess.STDOUT):
        raise SystemExit(f"{original} was built without OpenCL, and would run on one core")
    command: list[object] = [original, "--platform-vendor", "NVIDIA Corporation", "-i", "-c"]
    run_case(command, "production", stars, folder, 1)  # fills the driver's cache of kernels
    for name, label in PEER_CASES.items():
        timing = ours(name, stars, "auto", folder)
        peer = run_case(command, name, stars, folder, 1)
        values = re.findall(r"<search_likelihood\d*> (\S+)", (folder / "log").read_text())
        for found, theirs in zip(timing.json()["sets"], values, strict=True):
            if not abs(found["search_likelihood"] - float(theirs)) < 1e-11:
                raise SystemExit(f"{name} differs from the original")
        yield [label, *harness.comparison(timing.seconds, peer.seconds)]


def whole_process(name: str, stars: Path, device: str, folder: Path) -> str:
    timing = ours(name, stars, device, folder)
    for found, known in zip(timing.json()["sets"], CASES[name]["expect"], strict=True):
        if not abs(found["search_likelihood"] - known["search_likelihood"]) < 1e-11:
            raise SystemExit(f"{name} is wrong on {device}")
    return f"{timing.seconds:.3f} s, {harness.megabytes(timing)} MB"


def resident(stars: Path, device: str, method: str, calls: int, *sizes: int) -> list[float]:
    """Seconds a set, for each number of sets in a call."""
    program = harness.BUILD / "bench_separation"
    lines = harness.timed([program, UNIT, stars, device, method, calls, *sizes]).stdout
    return [float(line) for line in lines.split()]


def device_rows(stars: Path, cpu_full_sum: bool, folder: Path) -> Iterator[list[str]]:
    for label, device in {"CPU": "cpu", "CUDA": "gpu", "OpenCL": harness.opencl_gpu()}.items():
        on_cpu = device == "cpu"
        full_sets = int(cpu_full_sum) if on_cpu else 3
        yield [
            label,
            whole_process("production", stars, device, folder),
            whole_process("production-bundle", stars, device, folder),
            f"{resident(stars, device, 'full', full_sets)[0]:.3f} s" if full_sets else "",
        ]


def rate_rows(stars: Path) -> Iterator[list[str]]:
    for label, device in {"CPU": "cpu", "CUDA": "gpu", "OpenCL": harness.opencl_gpu()}.items():
        calls = 11 if device == "cpu" else 101
        seconds = [resident(stars, device, each, calls, 1, 32) for each in ("compressed", "rough")]
        yield [label, *(f"{1 / time:,.0f}" for pair in seconds for time in pair)]


def fit_rows(stars: Path, device: str, seeds: int) -> Iterator[list[object]]:
    command = [harness.PROGRAM, "separation", "fit", "-a", UNIT, "-s", stars, "-f", "--json"]
    command += ["--quiet", "--device", device, "-p", *BLANK_START]
    harness.timed([*command, "--starts", 1])  # fills the cache of kernels
    for seed in range(seeds):
        timing = harness.timed([*command, "--seed", seed])
        fit = timing.json()
        agreeing = f"{fit['agreeing_starts']} of {fit['starts']}"
        yield [device, seed, f"{timing.seconds:.2f} s", f"{fit['search_likelihood']:.9f}", agreeing]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("stars", type=Path, help="stars-19.txt of the MilkyWay@home repository")
    parser.add_argument("--original", type=Path, help="milkyway_separation, built with OpenCL")
    parser.add_argument("--fits", type=int, default=5, help="how many seeds to fit with")
    parser.add_argument("--cpu-fits", type=int, default=1, help="the same on the CPU")
    parser.add_argument("--cpu-full-sum", action="store_true", help="time that too")
    options = parser.parse_args()
    stars = options.stars.resolve()
    harness.print_machine()
    with harness.scratch_folder(options) as name:
        folder = Path(name)
        header = ["Device", "One set", "Bundle of 4", "Full sum, resident"]
        harness.print_table(header, device_rows(stars, options.cpu_full_sum, folder))
        header = ["Sets a second", "Exact, 1 a call", "Exact, 32", "Rough, 1", "Rough, 32"]
        harness.print_table(header, rate_rows(stars))
        if options.original:
            header = ["Work", "surewarp, s", "The original, s", harness.RATIO]
            harness.print_table(header, peer_rows(options.original.resolve(), stars, folder))
    header = ["Device", "Seed", "Fit", "Likelihood", "Starts that reached it"]
    fits = (fit_rows(stars, "gpu", options.fits), fit_rows(stars, "cpu", options.cpu_fits))
    harness.print_table(header, itertools.chain(*fits))


if __name__ == "__main__":
    main()
