"""What the benchmark scripts share: options, timing whole processes, and printing tables."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("SUREWARP_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "surewarp"


@dataclass
class Timing:
    seconds: float
    peak_bytes: int
    stdout: str
    cpu_seconds: float

    def json(self) -> Any:
        return json.loads(self.stdout)


def timed(command: Sequence[object], runs: int = 1, cwd: Path | None = None) -> Timing:
    """The median run of a command, by wall clock. A failure stops the benchmark."""
    timings = []
    for _ in range(runs):
        start = time.perf_counter()
        words = [str(word) for word in command]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, cwd=cwd) as process:
            stdout = process.stdout.read() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        if status != 0:
            raise SystemExit(f"failed: {' '.join(words)}")
        timings.append(
            Timing(seconds, usage.ru_maxrss * 1024, stdout, usage.ru_utime + usage.ru_stime)
        )
    return sorted(timings, key=lambda timing: timing.seconds)[runs // 2]


def program_rows(name: str, *arguments: object) -> list[list[str]]:
    """The tab-separated rows that the program built from bench/NAME.* prints."""
    lines = timed([BUILD / f"bench_{name}", *arguments]).stdout.splitlines()
    return [line.split("\t") for line in lines]


def megabytes(timing: Timing) -> str:
    return f"{timing.peak_bytes / 1e6:.0f}"


RATIO = "Times as fast"
"""The heading of a column that compares two times of one run. Only such columns are charted."""


def figure(value: float) -> str:
    return f"{value:#.3g}" if value < 99.95 else f"{value:.0f}"


def comparison(ours: float, peer: float | None) -> list[str]:
    """The cells for our time, the peer's, and `RATIO`."""
    return [figure(ours), *(["", ""] if peer is None else [figure(peer), f"{peer / ours:.2f}"])]


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--scratch", default="/dev/shm", help="a folder in RAM for large files")
    return options


def scratch_folder(options: argparse.Namespace) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="surewarp-bench-", dir=options.scratch)


def inventory() -> Any:
    return timed([PROGRAM, "devices", "--json"]).json()


def opencl_gpu() -> str:
    """The --device value of the first GPU that OpenCL lists."""
    for p, platform in enumerate(inventory()["opencl"]):
        for d, device in enumerate(platform["devices"]):
            if device["type"] == "gpu":
                return f"opencl:{p}:{d}"
    raise SystemExit("OpenCL lists no GPU")


def print_machine() -> None:
    cards = ", ".join(card["name"] for card in inventory()["cuda"]) or "no CUDA card"
    print(f"{cards}; {len(os.sched_getaffinity(0))} cores\n", flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, each row as soon as it is measured."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
