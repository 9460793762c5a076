#!/usr/bin/env python3
"""Times the whole `surewarp index` command, and checks its files against bwa's hashes."""

import argparse
import csv
import gzip
import hashlib
import struct
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness

CHRX = Path("/usr/share/doc/smalt/test/data/hs37chrXtrunc.fa.gz")
CASES = [
    "chrX:gpu",
    "chrX:cpu",
    "1G:gpu",
    "1G:cpu",
    "hg19:gpu",
    "hg19:gpu:4G",
    "AT:gpu",
    "1G.bgz:gpu",
    "1G:memory",
    "AT:memory",
]


def bgzip_member(data: bytes) -> bytes:
    body = gzip.compress(data, compresslevel=1)[10:]
    return struct.pack("<4s6xH2sHH", b"\x1f\x8b\x08\x04", 6, b"BC", 2, len(body) + 17) + body


def write_genome(name: str, chrx: Path, path: Path) -> None:
    with path.open("wb") as file:
        if name == "chrX":
            file.write(gzip.decompress(chrx.read_bytes()))
        elif name == "AT":  # with its reverse complement, 100 M A and then 100 M T
            file.write(b">a\n" + (b"A" * 100 + b"\n") * 1_000_000)
        elif name.endswith(".bgz"):
            text = subprocess.check_output(
                [harness.BUILD / "make-genome", name.removesuffix(".bgz")]
            )
            parts = (text[i : i + 65280] for i in range(0, len(text), 65280))
            with ThreadPoolExecutor() as pool:
                file.writelines(pool.map(bgzip_member, parts))
        else:
            subprocess.run([harness.BUILD / "make-genome", name], stdout=file, check=True)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def expected_hashes(name: str) -> dict[str, str]:
    key = (CHRX.name if name == "chrX" else f"make-genome {name.removesuffix('.bgz')}", "bwa")
    with (harness.ROOT / "tests/data/index/genomes.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {r["extension"]: r["sha256"] for r in rows if (r["input"], r["format"]) == key}


def check(name: str, command: list[object], prefix: Path) -> str:
    expected = expected_hashes(name)
    if not expected:
        return f"`--verify` (with it, {harness.timed([*command, '--verify']).seconds:.1f} s)"
    with ThreadPoolExecutor() as pool:
        found = list(pool.map(sha256, (prefix.with_suffix(f".{e}") for e in expected)))
    if found != list(expected.values()):
        raise SystemExit(f"{name}: the files differ from bwa's")
    return "SHA-256"


def measure(options: argparse.Namespace, folder: Path) -> Iterator[list[object]]:
    for case in options.cases:
        name, device, *cap = case.split(":")
        fasta = folder / f"{name}.fa"
        if not fasta.exists():
            write_genome(name, options.chrx, fasta)
        prefix = folder / "index"
        if device == "memory":
            harness.timed([harness.PROGRAM, "index", fasta, "-p", prefix, "--quiet", "--verify"])
            timing = harness.timed([harness.BUILD / "bench_index_memory", prefix])
            seconds = f"{float(timing.stdout):.2f} s"
            yield [name, "`burrows_wheeler`", seconds, f"{timing.peak_bytes / 1e9:.1f} GB", ".bwt"]
            continue
        flags = ["--device", device, *(["--device-memory", *cap] if cap else [])]
        command: list[object] = [harness.PROGRAM, "index", fasta, "-p", prefix, "--quiet", *flags]
        timings = []
        for _ in range(options.runs if device != "cpu" else 1):
            for file in folder.glob("index.*"):
                file.unlink()
            timings.append(harness.timed(command))
        timing = sorted(timings, key=lambda each: each.seconds)[len(timings) // 2]
        figures = [f"{timing.seconds:.2f} s", f"{timing.peak_bytes / 1e9:.1f} GB"]
        yield [name, f"`{' '.join(flags)}`", *figures, check(name, command, prefix)]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument(
        "cases",
        nargs="*",
        default=CASES,
        metavar="GENOME:DEVICE[:MEMORY]",
        help="the device `memory` times the library's BWT of a text in memory",
    )
    parser.add_argument("--chrx", type=Path, default=CHRX, help="from Debian's smalt-examples")
    parser.add_argument("--runs", type=int, default=3, help="of each GPU case, for the median")
    options = parser.parse_args()
    harness.print_machine()
    with harness.scratch_folder(options) as folder:
        header = ["Genome", "Options", "Time", "Host memory", "Checked by"]
        harness.print_table(header, measure(options, Path(folder)))


if __name__ == "__main__":
    main()
