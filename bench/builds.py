#!/usr/bin/env python3
"""Times each job's whole command with another build of surewarp, in turns with this one."""

import argparse
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import harness
import numpy as np

UNIT = harness.ROOT / "tests" / "data" / "separation" / "small-19.txt"
SETS = " ".join(f"0.99 0.6{i:02}" + " -1.5 180 20 1.1 -2.3 1.8" * 4 for i in range(60))
CPU_WORK = {
    "`index`, 40 M bases": "index 40M.fa",
    "`index`, 150 M bases": "index 150M.fa",
    "`components`, 1 GB of Matrix Market": "components graph.mtx --labels labels.npy",
    "`scan`, 2^27 doubles": "scan values.npy -o sums.npy",
    "`scan`, 2^24 doubles, `logsumexp`": "scan few.npy --op logsumexp -o sums.npy",
    "`scan`, 2^24 doubles, to text": "scan few.npy -o sums.txt",
    "`mersenne`, 300 iterations at 3 M": "mersenne -prp 3021377 -iters 300",
    "`separation`, 60 sets": f"separation -f -a unit.txt -s stars.txt -p {SETS}",
}
GPU_WORK = {
    "`index`, 1,000 M bases": "index 1G.fa",
    "`components`, 1 GB of Matrix Market": "components graph.mtx --labels labels.npy",
    "`scan`, 2^27 doubles": "scan values.npy -o sums.npy",
    "`mersenne`, 10,000 iterations at 136 M": "mersenne -prp 136279841 -iters 10000",
    "`separation`, 60 full sums": f"separation -f -a unit.txt -s stars.txt --full-sum -p {SETS}",
}
WORK = {"cpu": CPU_WORK, "gpu": GPU_WORK}


def make_inputs(folder: Path, device: str) -> None:
    for bases in re.findall(r"index (\w+)\.fa", " ".join(WORK[device].values())):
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
    for savefiles in folder.glob("[0-9]*/"):
        shutil.rmtree(savefiles)  # or a Mersenne test would resume
    return harness.timed(command, cwd=folder).seconds


def rows(options: argparse.Namespace, folder: Path) -> Iterator[list[str]]:
    for name, line in WORK[options.device].items():
        words = [*line.split(), "--device", options.device, "--quiet"]
        commands = [[*options.other, *words], [harness.PROGRAM, *words]]
        runs = [[seconds_of(command, folder) for command in commands] for _ in range(options.runs)]
        # A virtual machine may take twice as long to fill pages that it has just given back.
        other, this = map(min, zip(*runs, strict=True))
        yield [name, harness.figure(other), harness.figure(this), f"{other / this:.2f}"]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("other", nargs="+", help="the words that start it, with absolute paths")
    parser.add_argument("--device", choices=WORK, default="gpu")
    parser.add_argument("--runs", type=int, default=4, help="of which the best counts")
    options = parser.parse_args()
    harness.print_machine()
    with harness.scratch_folder(options) as folder:
        make_inputs(Path(folder), options.device)
        header = ["Work", "The other build, s", "This one, s", "Times as long"]
        harness.print_table(header, rows(options, Path(folder)))


if __name__ == "__main__":
    main()
