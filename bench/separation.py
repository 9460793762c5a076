#!/usr/bin/env python3
"""Times separation on SDSS stripe 19 with the production grid, and checks each result."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

import harness

FILES = harness.ROOT / "tests" / "data" / "separation"
UNIT = FILES / "production-19.txt"
CASES = {case["name"]: case for case in json.loads((FILES / "expected.json").read_text())}
# So that a fit has no good start of its own.
BLANK_START = [0.99, 0.7] + [-2, 180, 20, 0, 0, 5] * 4


def whole_process(name: str, stars: Path, device: str) -> str:
    words = [stars if word == "stars-19.txt" else word for word in CASES[name]["args"].split()]
    command = ["sh", "-c", 'exec "$@" 2>/dev/null', "sh", harness.PROGRAM, "separation", *words]
    timing = harness.timed([*command, "--device", device, "--json"], runs=3, cwd=FILES)
    for ours, theirs in zip(timing.json()["sets"], CASES[name]["expect"], strict=True):
        if not abs(ours["search_likelihood"] - theirs["search_likelihood"]) < 1e-11:
            raise SystemExit(f"{name} is wrong on {device}")
    return f"{timing.seconds:.3f} s, {timing.peak_bytes / 1e6:.0f} MB"


def resident(stars: Path, device: str, method: str, sets: int) -> float:
    program = harness.BUILD / "bench_separation"
    return float(harness.timed([program, UNIT, stars, device, method, sets]).stdout)


def device_rows(stars: Path, cpu_full_sum: bool) -> Iterator[list[str]]:
    for label, device in {"CPU": "cpu", "CUDA": "gpu", "OpenCL": harness.opencl_gpu()}.items():
        on_cpu = device == "cpu"
        full_sets = int(cpu_full_sum) if on_cpu else 3
        yield [
            label,
            whole_process("production", stars, device),
            whole_process("production-bundle", stars, device),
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
    parser.add_argument("--fits", type=int, default=5, help="how many seeds to fit with")
    parser.add_argument("--cpu-full-sum", action="store_true", help="time that too")
    options = parser.parse_args()
    stars = options.stars.resolve()
    harness.print_machine()
    header = ["Device", "One set", "Bundle of 4", "A set, resident", "Full sum, resident"]
    harness.print_table(header, device_rows(stars, options.cpu_full_sum))
    print(f"Bundle of 4, default device: {whole_process('production-bundle', stars, 'auto')}\n")
    if options.fits > 0:
        header = ["Seed", "Fit", "Likelihood", "Starts that reached it"]
        harness.print_table(header, fit_rows(stars, options.fits))


if __name__ == "__main__":
    main()
