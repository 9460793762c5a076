#!/usr/bin/env python3
"""Times the whole `surewarp index` command, and checks its files against the originals' hashes."""

import argparse
import csv
import gzip
import hashlib
import os
import shutil
import struct
import subprocess
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness

CHRX = Path("/usr/share/doc/smalt/test/data/hs37chrXtrunc.fa.gz")
E_COLI = Path("/usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz")
CASES = [
    *["chrX:gpu", "chrX:cpu", "1G:gpu", "1G:cpu", "1G.bgz:gpu"],
    *["hg19:gpu", "hg19.gz:gpu", "hg19:gpu:verify", "hg19:gpu:4G", "hg19:gpu:bowtie2"],
    "hg19:gpu:minibwa",
]
CASE_HELP = "GENOME:DEVICE, then any of :verify, :FORMAT and a :SIZE for --device-memory"
# With a second word, make-genome's seed, these were not used for tuning.
COMMAND_GENOMES = ["E. coli.gz", "chrX.gz", "chrX", "200M 7"]
MEMORY_GENOMES = ["E. coli", "chrX", "200M 7", "900M 7"]
CORES = len(os.sched_getaffinity(0))


def compressed(path: Path, size: int, pack: Callable[[bytes, bytes], bytes]) -> Iterator[bytes]:
    """`pack(previous, piece)` for each piece of a file. Few are held at once, since the peak memory
    that the system reports for a program is never less than that of the script that started it."""
    previous = b""
    with path.open("rb") as file, ThreadPoolExecutor(CORES) as pool:
        while pieces := [piece for _ in range(8 * CORES) if (piece := file.read(size))]:
            yield from pool.map(pack, [previous, *pieces], pieces)
            previous = pieces[-1]


def bgzip_member(data: bytes) -> bytes:
    body = gzip.compress(data, compresslevel=1)[10:]
    return struct.pack("<4s6xH2sHH", b"\x1f\x8b\x08\x04", 6, b"BC", 2, len(body) + 17) + body


def as_bgzip(path: Path) -> Iterator[bytes]:
    yield from compressed(path, 65280, lambda _, piece: bgzip_member(piece))
    yield bgzip_member(b"")


def as_one_gzip_member(path: Path) -> Iterator[bytes]:
    """At gzip's default level. As with pigz, each piece goes on from the window before it."""

    def deflate(previous: bytes, piece: bytes) -> bytes:
        stream = zlib.compressobj(6, wbits=-15, zdict=previous[-32768:])
        return stream.compress(piece) + stream.flush(zlib.Z_SYNC_FLUSH)

    yield b"\x1f\x8b\x08" + bytes(7)
    yield from compressed(path, 1 << 19, deflate)
    crc = 0
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            crc = zlib.crc32(piece, crc)
    yield zlib.compress(b"", wbits=-15) + struct.pack("<II", crc, path.stat().st_size % 2**32)


def unpacked_name(name: str) -> str:
    return name.removesuffix(".gz").removesuffix(".bgz")


def genome_file(name: str, options: argparse.Namespace, folder: Path) -> Path:
    real: dict[str, Path] = {"chrX": options.chrx, "E. coli": options.e_coli}
    path = folder / f"{name}.fa"
    if path.exists():
        return path
    plain = unpacked_name(name)
    with path.open("wb") as file:
        if plain in real and not name.endswith(".bgz"):
            with gzip.open(real[plain]) if name == plain else real[plain].open("rb") as source:
                shutil.copyfileobj(source, file)
        elif name == plain:
            subprocess.run([harness.BUILD / "make-genome", *name.split()], stdout=file, check=True)
        else:
            pack = as_bgzip if name.endswith(".bgz") else as_one_gzip_member
            file.writelines(pack(genome_file(plain, options, folder)))
    return path


def hashes(prefix: Path) -> dict[str, str]:
    """Of the files under a prefix, by extension."""

    def sha256(path: Path) -> tuple[str, str]:
        with path.open("rb") as file:
            return path.name.split(".", 1)[1], hashlib.file_digest(file, "sha256").hexdigest()

    with ThreadPoolExecutor() as pool:
        return dict(pool.map(sha256, prefix.parent.glob(f"{prefix.name}.*")))


def expected_hashes(name: str, index_format: str) -> dict[str, str]:
    genome = {"chrX": CHRX.name, "E. coli": E_COLI.name}.get(name, f"make-genome {name}")
    expected = {}
    for table in (harness.ROOT / "tests/data/index").glob("*.tsv"):
        for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t"):
            if (row.get("input"), row.get("format")) == (genome, index_format):
                expected[row["extension"]] = row["sha256"]
    return expected


def check(name: str, prefix: Path, index_format: str = "bwa") -> str:
    expected = expected_hashes(unpacked_name(name), index_format)
    if not expected:
        proof = harness.timed([harness.PROGRAM, "index", "--verify", "-p", prefix, "--quiet"])
        return f"`--verify` afterwards, in {proof.seconds:.1f} s"
    if hashes(prefix) != expected:
        raise SystemExit(f"{name}: the files differ from those of {index_format}")
    return "SHA-256"


def timed_afresh(command: list[object], prefix: Path, runs: int = 1) -> harness.Timing:
    """The median of runs that each find no files under their prefix."""
    timings = []
    for _ in range(runs):
        for file in prefix.parent.glob(f"{prefix.name}.*"):
            file.unlink()
        timings.append(harness.timed(command))
    return sorted(timings, key=lambda each: each.seconds)[runs // 2]


def case_rows(options: argparse.Namespace, folder: Path) -> Iterator[list[object]]:
    prefix = folder / "index"
    for case in options.cases:
        name, device, *words = case.split(":")
        flags = ["--device", device]
        index_format = "bwa"
        for word in words:
            if word == "verify":
                flags.append("--verify")
            elif word[0].isdigit():
                flags += ["--device-memory", word]
            else:
                flags += ["--format", index_format := word]
        arguments = ["index", genome_file(name, options, folder), "-p", prefix, "--quiet", *flags]
        runs = options.runs if device != "cpu" else 1
        earlier = ["", ""] if options.earlier else []
        if options.earlier and index_format == "bwa":
            before = timed_afresh([options.earlier, *arguments], prefix, runs).seconds
        timing = timed_afresh([harness.PROGRAM, *arguments], prefix, runs)
        if options.earlier and index_format == "bwa":
            earlier = [f"{before:.2f} s", f"{timing.seconds / before:.2f}"]
        figures = [f"{timing.seconds:.2f} s", f"{timing.peak_bytes / 1e9:.1f} GB"]
        yield [name, f"`{' '.join(flags)}`", *figures, check(name, prefix, index_format), *earlier]


def cpu_rows(options: argparse.Namespace, folder: Path) -> Iterator[list[object]]:
    """The CPU path beside each original, which must write the same files."""
    fasta = genome_file(options.cpu_genome, options, folder)
    ours, theirs = folder / "index", folder / "peer"
    peers: list[tuple[str, int, list[object]]] = []
    if options.minibwa:
        peers += [("minibwa", n, [options.minibwa, "index", "-t", n]) for n in sorted({1, CORES})]
    if options.bowtie2_build:
        peers.append(("bowtie2", CORES, [options.bowtie2_build, "--quiet", "--threads", CORES]))
    for index_format, threads, program in peers:
        flags = ["--format", index_format, "--device", "cpu", "--threads", threads, "--quiet"]
        own = timed_afresh(
            [harness.PROGRAM, "index", fasta, "-p", ours, *flags], ours, options.runs
        )
        peer = timed_afresh([*program, fasta, theirs], theirs)
        if hashes(ours) != hashes(theirs):
            raise SystemExit(f"the files differ from those of {index_format}")
        memory = [harness.megabytes(own), harness.megabytes(peer)]
        yield [index_format, threads, *harness.comparison(own.seconds, peer.seconds), *memory]


def command_rows(options: argparse.Namespace, folder: Path) -> Iterator[list[str]]:
    """Each program on all cores and with its default device, writing its own format."""
    for name in COMMAND_GENOMES:
        fasta = genome_file(name, options, folder)
        command: list[object] = [harness.PROGRAM, "index", fasta, "-p", folder / "index", "--quiet"]
        ours = timed_afresh(command, folder / "index", options.runs)
        check(name, folder / "index")
        peer = harness.timed([options.minibwa, "index", "-t", CORES, fasta, folder / "peer"])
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
    parser.add_argument("cases", nargs="*", default=CASES, metavar="CASE", help=CASE_HELP)
    parser.add_argument("--minibwa", help="the path of that program")
    parser.add_argument("--bowtie2-build", help="the path of that program")
    parser.add_argument("--earlier", help="another build of surewarp, to time on bwa's format")
    parser.add_argument("--cpu-genome", default="chrX", help="for the CPU beside those programs")
    parser.add_argument("--cpu-only", action="store_true", help="leave out all that wants a GPU")
    parser.add_argument("--libcubwt", type=Path, help="that library, built as a shared one")
    parser.add_argument("--e-coli", type=Path, default=E_COLI, help="from bowtie-examples")
    parser.add_argument("--chrx", type=Path, default=CHRX, help="from Debian's smalt-examples")
    parser.add_argument("--runs", type=int, default=3, help="for a median; CPU cases run once")
    options = parser.parse_args()
    if options.cpu_only:
        options.cases = [case for case in options.cases if case.split(":")[1] == "cpu"]
    harness.print_machine()
    with harness.scratch_folder(options) as folder:
        header = ["Genome", "Options", "Time", "Host memory", "Checked by"]
        header += ["Earlier build", "Share of its time"] if options.earlier else []
        harness.print_table(header, case_rows(options, Path(folder)))
        if options.minibwa or options.bowtie2_build:
            header = ["Format", "Threads", "surewarp on the CPU, s", "Its own builder, s"]
            header += [harness.RATIO, "surewarp, MB", "Its own builder, MB"]
            harness.print_table(header, cpu_rows(options, Path(folder)))
        if options.cpu_only:
            return
        if options.minibwa:
            header = ["Genome", "surewarp, s", "minibwa, s", harness.RATIO]
            harness.print_table(header, command_rows(options, Path(folder)))
        if options.libcubwt:
            header = ["Text", "surewarp, s", "libcubwt, s", harness.RATIO]
            harness.print_table(header, memory_rows(options, Path(folder)))


if __name__ == "__main__":
    main()
