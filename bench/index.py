#!/usr/bin/env python3
"""Times the whole `surewarp index` command, and checks its files against bwa's hashes."""

import argparse
import csv
import gzip
import hashlib
import os
import struct
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness

CHRX = Path("/usr/share/doc/smalt/test/data/hs37chrXtrunc.fa.gz")
E_COLI = Path("/usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz")
CASES = ["chrX:gpu", "chrX:cpu", "1G:gpu", "1G:cpu", "hg19:gpu", "hg19:gpu:4G", "1G.bgz:gpu"]
# With a second word, make-genome's seed, these were not used for tuning.
COMMAND_GENOMES = ["E. coli.gz", "chrX.gz", "chrX", "200M 7"]
MEMORY_GENOMES = ["E. coli", "chrX", "200M 7", "900M 7"]


def bgzip_member(data: bytes) -> bytes:
    body = gzip.compress(data, compresslevel=1)[10:]
    return struct.pack("<4s6xH2sHH", b"\x1f\x8b\x08\x04", 6, b"BC", 2, len(body) + 17) + body


def genome_file(name: str, options: argparse.Namespace, folder: Path) -> Path:
    real: dict[str, Path] = {"chrX": options.chrx, "E. coli": options.e_coli}
    path = folder / f"{name}.fa"
    if path.exists():
        return path
    with path.open("wb") as file:
        if name.removesuffix(".gz") in real:
            packed = real[name.removesuffix(".gz")].read_bytes()
            file.write(packed if name.endswith(".gz") else gzip.decompress(packed))
        elif name.endswith(".bgz"):
            text = subprocess.check_output(
                [harness.BUILD / "make-genome", name.removesuffix(".bgz")]
            )
            parts = (text[i : i + 65280] for i in range(0, len(text), 65280))
            with ThreadPoolExecutor() as pool:
                file.writelines(pool.map(bgzip_member, parts))
            file.write(bgzip_member(b""))
        else:
            subprocess.run([harness.BUILD / "make-genome", *name.split()], stdout=file, check=True)
    return path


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
        fasta = genome_file(name, options, folder)
        prefix = folder / "index"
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


def command_rows(options: argparse.Namespace, folder: Path) -> Iterator[list[str]]:
    """Each program on all cores and with its default device, writing its own format."""
    for name in COMMAND_GENOMES:
        fasta = genome_file(name, options, folder)
        command: list[object] = [harness.PROGRAM, "index", fasta, "-p", folder / "index", "--quiet"]
        ours = harness.timed(command, options.runs)
        check(name.removesuffix(".gz"), command, folder / "index")
        threads = len(os.sched_getaffinity(0))
        peer = harness.timed([options.minibwa, "index", "-t", threads, fasta, folder / "peer"])
        yield [name, *harness.comparison(ours.seconds, peer.seconds)]


def memory_rows(options: argparse.Namespace, folder: Path) -> Iterator[list[str]]:
    prefix = folder / "index"
    for name in MEMORY_GENOMES:
        fasta = genome_file(name, options, folder)
        harness.timed([harness.PROGRAM, "index", fasta, "-p", prefix, "--quiet", "--verify"])
        [ours], [peer] = harness.program_rows("index_memory", prefix, options.libcubwt.resolve())
        yield [name, *harness.comparison(float(ours), float(peer))]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="GENOME:DEVICE[:MEMORY]")
    parser.add_argument("--minibwa", help="the path of that program")
    parser.add_argument("--libcubwt", type=Path, help="that library, built as a shared one")
    parser.add_argument("--e-coli", type=Path, default=E_COLI, help="from bowtie-examples")
    parser.add_argument("--chrx", type=Path, default=CHRX, help="from Debian's smalt-examples")
    parser.add_argument("--runs", type=int, default=3, help="of each GPU case, for the median")
    options = parser.parse_args()
    harness.print_machine()
    with harness.scratch_folder(options) as folder:
        header = ["Genome", "Options", "Time", "Host memory", "Checked by"]
        harness.print_table(header, measure(options, Path(folder)))
        if options.minibwa:
            header = ["Genome", "surewarp, s", "minibwa, s", harness.RATIO]
            harness.print_table(header, command_rows(options, Path(folder)))
        if options.libcubwt:
            header = ["Text", "surewarp, s", "libcubwt, s", harness.RATIO]
            harness.print_table(header, memory_rows(options, Path(folder)))


if __name__ == "__main__":
    main()
