#!/usr/bin/env python3
"""Reruns every benchmark of docs/performance.md. Peers that are not named are left out."""

import subprocess
import sys
from importlib.util import find_spec

import harness


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("stars", help="stars-19.txt of the MilkyWay@home repository")
    parser.add_argument("--prpll", help="PRPLL built for CUDA")
    parser.add_argument("--gconn", help="GConn's program `scc`")
    options = parser.parse_args()
    jobs = {
        "index": [],
        "components": ["--scipy", *(["--gconn", options.gconn] if options.gconn else [])],
        "scan": [],
        "mersenne": ["--prpll", options.prpll] if options.prpll else [],
        "separation": [options.stars],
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
