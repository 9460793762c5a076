#!/usr/bin/env python3
"""Times each job on the CPU under Wine, beside the Linux program. scripts/windows.sh starts it."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import harness
import numpy as np

EXE = harness.ROOT / "build-windows" / "package" / "surewarp.exe"
UNIT = harness.ROOT / "tests" / "data" / "separation" / "small-19.txt"
RUNS = 7
SETS = " ".join(f"0.99 0.6{i:02}" + " -1.5 180 20 1.1 -2.3 1.8" * 4 for i in range(60))
WORK = {
    "`index`, 40 M bases": "index 40M.fa",
    "`index`, 150 M bases": "index 150M.fa",
    "`components`, 1 GB of Matrix Market": "components graph.mtx --labels labels.npy",
    "`scan`, 2^27 doubles": "scan values.npy -o sums.npy",
    "`scan`, 2^24 doubles, `logsumexp`": "scan few.npy --op logsumexp -o sums.npy",
    "`scan`, 2^24 doubles, to text": "scan few.npy -o sums.txt",
    "`mersenne`, 300 iterations at 3 M": "mersenne -prp 3021377 -iters 300",
    "`separation`, 60 sets": f"separation -f -a unit.txt -s stars.txt -p {SETS}",
}


def make_inputs(folder: Path) -> None:
    for bases in ("40M", "150M"):
        with open(folder / f"{bases}.fa", "wb") as genome:
            subprocess.run([harness.BUILD / "make-genome", bases], stdout=genome, check=True)
    harness.timed([harness.BUILD / "make-graph", "uniform", 22, 16, "graph.mtx"], cwd=folder)
    values = np.random.default_rng(1).random(2**27)
    np.save(folder / "values.npy", values)
    np.save(folder / "few.npy", values[: 2**24])
    (folder / "unit.txt").write_bytes(UNIT.read_bytes())
    simulate = ["separation", "simulate", "-a", UNIT, "--stars", 100_000, "-o", "stars.txt"]
    harness.timed([harness.PROGRAM, *simulate, "--quiet"], cwd=folder)


def seconds_of(command: list[object], folder: Path) -> float:
    shutil.rmtree(folder / "3021377", ignore_errors=True)  # or the test would resume
    return harness.timed(command, cwd=folder).seconds


def rows(folder: Path) -> Iterator[list[str]]:
    for name, line in WORK.items():
        words = [*line.split(), "--device", "cpu", "--quiet"]
        commands: list[list[object]] = [["wine", EXE, *words], [harness.PROGRAM, *words]]
        runs = [[seconds_of(command, folder) for command in commands] for _ in range(RUNS)]
        # A virtual machine may take twice as long to fill pages that it has just given back.
        wine, linux = map(min, zip(*runs, strict=True))
        yield [name, harness.figure(wine), harness.figure(linux), f"{wine / linux:.2f}"]


def main() -> None:
    options = harness.parser(__doc__).parse_args()
    harness.print_machine()
    with harness.scratch_folder(options) as folder:
        make_inputs(Path(folder))
        harness.print_table(["Work", "Wine, s", "Linux, s", "Times as long"], rows(Path(folder)))


if __name__ == "__main__":
    main()
