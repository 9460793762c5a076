#!/usr/bin/env python3
"""Runs the benchmarks of all jobs. Peers that are not named are left out."""

import subprocess
import sys
from importlib.util import find_spec

import harness


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("stars", help="stars-19.txt of the MilkyWay@home repository")
    indexers = ["minibwa", "bowtie2-build", "libcubwt"]
    named = [*indexers, "gconn", "ecl-scc", "prpll", "prpll-opencl", "gpuowl"]
    for peer in [*named, "original", "rapidgzip"]:
        parser.add_argument(f"--{peer}", metavar="PATH")
    options = parser.parse_args()

    def peers(*names: str) -> list[str]:
        return [
            f"--{name}={path}"
            for name in names
            if (path := getattr(options, name.replace("-", "_")))
        ]

    jobs = {
        "index": peers(*indexers),
        "components": ["--scipy", *peers("gconn", "ecl-scc")],
        "gzip_files": peers("rapidgzip"),
        "scan": [],
        "scan_cpu": [],
        **({"scan_tensors": []} if find_spec("torch") and find_spec("cupy") else {}),
        "mersenne": peers("prpll", "prpll-opencl"),
        "p_minus_1": peers("gpuowl"),
        "separation": [options.stars, *peers("original")],
        "python": [f"--library={name}" for name in ("cupy", "torch") if find_spec(name)],
    }
    failed = []
    for job, arguments in jobs.items():
        print(f"## {job}\n", flush=True)
        script = [
            sys.executable,
            harness.ROOT / "bench" / f"{job}.py",
            "--scratch",
            options.scratch,
        ]
        if subprocess.run([*script, *arguments], check=False).returncode != 0:
            failed.append(job)
    if failed:
        print("Failed:", *failed, file=sys.stderr)
    return len(failed)


if __name__ == "__main__":
    sys.exit(main())
