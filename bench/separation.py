#!/usr/bin/env python3
"""Times separation on SDSS stripe 19 with the production grid, and checks each result."""

import json
import re
import statistics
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


def resident(stars: Path, device: str, method: str, sets: int) -> float:
    program = harness.BUILD / "bench_separation"
    return float(harness.timed([program, UNIT, stars, device, method, sets]).stdout)


def device_rows(stars: Path, cpu_full_sum: bool, folder: Path) -> Iterator[list[str]]:
    for label, device in {"CPU": "cpu", "CUDA": "gpu", "OpenCL": harness.opencl_gpu()}.items():
        on_cpu = device == "cpu"
        full_sets = int(cpu_full_sum) if on_cpu else 3
        yield [
            label,
            whole_process("production", stars, device, folder),
            whole_process("production-bundle", stars, device, folder),
            f"{1000 * resident(stars, device, 'compressed', 51 if on_cpu else 501):.2f} ms",
            f"{resident(stars, device, 'full', full_sets):.3f} s" if full_sets else "",
        ]


def fit_rows(stars: Path, seeds: int) -> Iterator[list[object]]:
    seconds = []
    for seed in range(seeds):
        command = [harness.PROGRAM, "separation", "fit", "-a", UNIT, "-s", stars, "-f", "--json"]
        timing = harness.timed([*command, "--quiet", "--seed", seed, "-p", *BLANK_START])
        fit = timing.json()
        seconds.append(timing.seconds)
        agreeing = f"{fit['agreeing_starts']} of {fit['starts']}"
        yield [seed, f"{timing.seconds:.1f} s", f"{fit['search_likelihood']:.9f}", agreeing]
    yield ["median", f"{statistics.median(seconds):.1f} s", "", ""]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("stars", type=Path, help="stars-19.txt of the MilkyWay@home repository")
    parser.add_argument("--original", type=Path, help="milkyway_separation, built with OpenCL")
    parser.add_argument("--fits", type=int, default=5, help="how many seeds to fit with")
    parser.add_argument("--cpu-full-sum", action="store_true", help="time that too")
    options = parser.parse_args()
    stars = options.stars.resolve()
    harness.print_machine()
    with harness.scratch_folder(options) as name:
        folder = Path(name)
        header = ["Device", "One set", "Bundle of 4", "A set, resident", "Full sum, resident"]
        harness.print_table(header, device_rows(stars, options.cpu_full_sum, folder))
        if options.original:
            header = ["Work", "surewarp, s", "The original, s", harness.RATIO]
            harness.print_table(header, peer_rows(options.original.resolve(), stars, folder))
    if options.fits > 0:
        header = ["Seed", "Fit", "Likelihood", "Starts that reached it"]
        harness.print_table(header, fit_rows(stars, options.fits))


if __name__ == "__main__":
    main()
