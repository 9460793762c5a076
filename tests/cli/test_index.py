import csv
import gzip
import hashlib
import os
import random
import re
import resource
import shlex
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, DATA, PROGRAM, device_flag, run, run_json

CASES = DATA / "index" / "cases"
ODD = DATA / "index" / "odd"
FAULTY = DATA / "faults" / "index"
E_COLI = Path("/usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz")
EXTENSIONS = ["pac", "ann", "amb", "sa", "bwt"]
needs_bwa = pytest.mark.skipif(not shutil.which("bwa"), reason="bwa is not installed")
needs_e_coli = pytest.mark.skipif(not E_COLI.exists(), reason="bowtie-examples is not installed")


def hashes(prefix, extensions=EXTENSIONS):
    return {e: hashlib.sha256(Path(f"{prefix}.{e}").read_bytes()).hexdigest() for e in extensions}


def expected(table, name, kind="bwa"):
    with (DATA / "index" / table).open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {
            r["extension"]: r["sha256"] for r in rows if (r["input"], r["format"]) == (name, kind)
        }


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def make_genome(length, path):
    with path.open("wb") as file:
        subprocess.run([BUILD / "make-genome", length], stdout=file, check=True)
    return path


@needs_bwa
@needs_e_coli
def test_e_coli_equals_bwa_and_bwa_mem_finds_reads_in_it(tmp_path, device):
    prefix = tmp_path / "coli"
    result = run_json("index", E_COLI, "-p", prefix, "--device", device, "--verify")
    assert (result["bases"], result["records"]) == (4938920, 1)
    assert (result["ambiguous_bases"], result["warnings"]) == (0, [])
    assert result["files"] == [f"{prefix}.{e}" for e in EXTENSIONS]
    assert hashes(prefix) == expected("genomes.tsv", E_COLI.name)

    genome = "".join(gzip.decompress(E_COLI.read_bytes()).decode().splitlines()[1:])
    starts = random.Random(1).sample(range(len(genome) - 100), 200)
    reads = "".join(f">{start}\n{genome[start : start + 100]}\n" for start in starts)
    sam = subprocess.check_output(["bwa", "mem", prefix, "-"], input=reads, text=True)
    hits = [line.split("\t") for line in sam.splitlines() if not line.startswith("@")]
    assert [hit[5] for hit in hits] == ["100M"] * len(starts)
    assert all(genome[int(hit[3]) - 1 :][:100] == hit[9] for hit in hits)


@needs_bwa
def test_a_genome_with_repeats_and_a_gap_longer_than_the_fill_equals_bwa(tmp_path, device):
    fasta = make_genome("400k", tmp_path / "ref.fa")
    with fasta.open("a") as file:
        file.write(">gap on one line\n" + "N" * 1_100_003 + "\n")
    subprocess.run(["bwa", "index", "-p", tmp_path / "bwa", fasta], check=True, capture_output=True)
    run("index", fasta, "--device", device)
    assert hashes(fasta) == hashes(tmp_path / "bwa")


@pytest.mark.parametrize(("cards", "cap"), [("0", "8G"), ("0", "128M"), ("0,0,0", "1G")])
def test_seventy_million_bases_on_a_gpu(tmp_path, cards, cap):
    device_flag("cuda")
    fasta = make_genome("70M", tmp_path / "ref.fa")
    run("index", fasta, "--device", cards, "--device-memory", cap, "--verify")
    assert hashes(fasta) == expected("genomes.tsv", "make-genome 70M")


def test_the_generator_still_writes_the_genome_of_the_table():
    genome = subprocess.check_output([BUILD / "make-genome", "70M"])
    row = f"make-genome 70M\tinput\t-\t{len(genome)}\t{hashlib.sha256(genome).hexdigest()}"
    assert row in (DATA / "index" / "genomes.tsv").read_text().splitlines()


@pytest.mark.parametrize(
    ("flags", "prefix"),
    [
        ([], "in.fa"),
        (["-6"], "in.fa.64"),
        (["-6", "-p", "out"], "out"),
        (["-a", "bwtsw", "-b", "10M", "--format", "bwa", "-pout"], "out"),
    ],
)
def test_takes_the_options_of_bwa(tmp_path, flags, prefix):
    (tmp_path / "in.fa").write_bytes((CASES / "plain.fa").read_bytes())
    run("index", *flags, "in.fa", cwd=tmp_path)
    assert names(tmp_path) == sorted(["in.fa", *(f"{prefix}.{e}" for e in EXTENSIONS)])
    assert hashes(tmp_path / prefix) == expected("expected.tsv", "plain.fa")


def test_the_other_format_stays_only_while_it_indexes_the_same_genome(tmp_path):
    prefix = tmp_path / "ref"
    run("index", CASES / "plain.fa", "-p", prefix, "--format", "bwa-mem2")
    run("index", CASES / "plain.fa", "-p", prefix)
    assert "ref.bwt.2bit.64" in names(tmp_path)
    (warning,) = run_json("index", CASES / "poly-a.fa", "-p", prefix)["warnings"]
    assert f"removed {prefix}.bwt.2bit.64" in warning
    assert names(tmp_path) == sorted(f"ref.{e}" for e in EXTENSIONS)


@pytest.mark.parametrize(
    ("kind", "part", "whole", "without"),
    [("bwa-mem2", "0123", [], ["--no-0123"]), ("minibwa", "meth.mbw", ["--meth"], [])],
)
def test_a_part_that_is_left_out_stays_only_while_it_fits(tmp_path, kind, part, whole, without):
    arguments = ["index", "-p", tmp_path / "ref", "--format", kind]
    written = run_json(*arguments, CASES / "plain.fa", *whole)["files"]
    fewer = run_json(*arguments, CASES / "plain.fa", *without, "--verify")
    assert (set(written) - set(fewer["files"]), fewer["warnings"]) == (
        {f"{tmp_path}/ref.{part}"},
        [],
    )
    assert sorted(run_json(*arguments, CASES / "plain.fa", "--verify-only")["files"]) == sorted(
        written
    )
    (warning,) = run_json(*arguments, CASES / "poly-a.fa", *without)["warnings"]
    assert f"removed {tmp_path}/ref.{part} of" in warning
    run(*arguments, "--verify")


@pytest.mark.parametrize("first", ["bwa,bwa-mem2", "nvbwt"])
@pytest.mark.parametrize("name", ["satellite.fa", "headers.fa", "plain.fa"])
def test_formats_together_are_what_each_is_alone(tmp_path, device, first, name):
    shutil.copy(CASES / name, tmp_path)
    flags = {"bowtie2": ["--ftabchars", 3], "minibwa": ["--meth", "-u", 1, "-s", 5], "dict": []}
    flags |= {"fai": []} | {kind: ["--crc"] * (kind == "nvbwt") for kind in first.split(",")}
    arguments = ["index", tmp_path / name, "--device", device, "--format"]
    all_flags = [flag for each in flags.values() for flag in each]
    result = run_json(*arguments, ",".join(flags), *all_flags, "--verify")
    together = {file: Path(file).read_bytes() for file in result["files"]}
    run("index", "--verify-only", tmp_path / name, "-s", 5, "--format", ",".join(flags))
    alone = {}
    for kind, own in flags.items():
        single = run_json(*arguments, kind, *own)
        alone |= {file: Path(file).read_bytes() for file in single["files"]}
    assert (together, result.get("crcs")) == (alone, single.get("crcs"))


def test_a_second_format_option_adds_to_the_first(tmp_path):
    flags = ["--format", "minibwa,dict", "-p", tmp_path / "ref", "--format", "bwa"]
    result = run_json("index", *flags, "-", stdin=b">a\nACGT\n")
    assert sorted(result["formats"]) == ["bwa", "dict", "minibwa"]


def test_another_aligners_protected_index_is_no_obstacle(tmp_path):
    arguments = ["index", CASES / "plain.fa", "-p", tmp_path / "ref"]
    for file in run_json(*arguments, "--format", "minibwa")["files"]:
        Path(file).chmod(0o444)
    assert run_json(*arguments)["warnings"] == []


def test_several_inputs_are_joined_in_order(tmp_path):
    parts = {"b,1.fa": b">b\nACNNT", "a.fa.gz": gzip.compress(b">a\nnnGGc\n"), "c.fa": b">c\nTTN\n"}
    for name, content in parts.items():
        (tmp_path / name).write_bytes(content)
    formats, extensions = ["--format", "bwa,minibwa"], [*EXTENSIONS, "l2b", "mbw"]
    words = ["b,1.fa", "-p", "x", "a.fa.gz,-", "-t", 2, *formats, "--", "c.fa"]
    run("index", *words, stdin=b">s\nGa\n", cwd=tmp_path)
    joined = b">b\nACNNT\n>a\nnnGGc\n>s\nGa\n>c\nTTN\n"
    run("index", "-", "-p", tmp_path / "one", *formats, stdin=joined)
    assert hashes(tmp_path / "x", extensions) == hashes(tmp_path / "one", extensions)
    run("index", "--verify-only", *words, stdin=b">s\nGa\n", cwd=tmp_path)
    error = run("index", "--verify-only", *words, stdin=b">s\ngA\n", cwd=tmp_path, status=4).stderr
    assert "x.l2b was not made from" in error


@pytest.mark.parametrize("kind", ["bwa", "nvbwt"])
def test_verifies_an_existing_index_alone_and_against_its_input(tmp_path, kind):
    text, prefix = b">a\nACGTNNAC\n", tmp_path / "ref"
    run("index", "-", "-p", prefix, "--format", kind, stdin=text)
    assert "verified" in run("index", "--verify", "-p", prefix).stdout
    against = ["index", "--verify-only", "-", "-p", prefix]
    assert "verified 8 bases" in run(*against, stdin=text).stdout
    for old, new, file in [(b"GT", b"GA", "pac"), (b"NN", b"RR", "amb"), (b">a", b">b", "ann")]:
        error = run(*against, stdin=text.replace(old, new), status=4).stderr
        assert f"ref.{file} was not made from" in error
    (tmp_path / "ref.sa").write_bytes(b"")
    run("index", "--verify", "-p", prefix, status=4)
    run(*against, stdin=text, status=4)


def bgzip_member(data):
    body = gzip.compress(data, compresslevel=1)[10:]
    return (
        b"\x1f\x8b\x08\x04" + bytes(6) + struct.pack("<H2sHH", 6, b"BC", 2, len(body) + 17) + body
    )


def test_bgzip_is_inflated_in_groups_and_its_damage_is_found(tmp_path):
    text = make_genome("100k", tmp_path / "ref.fa").read_bytes()
    run("index", tmp_path / "ref.fa")
    members = [bgzip_member(text[i : i + 9000]) for i in range(0, len(text) - 9000, 9000)]
    tail = gzip.compress(text[9000 * len(members) :])
    # The empty members push the later ones into another group, and plain gzip ends the file.
    packed = b"".join(members[:5]) + bgzip_member(b"") * 80_000 + b"".join(members[5:]) + tail
    arguments = ["index", "-", "-p", tmp_path / "out", "--threads", 3]
    run(*arguments, stdin=packed)
    assert hashes(tmp_path / "out") == hashes(tmp_path / "ref.fa")

    end = len(members[0])
    for at, words in [(end - 6, "CRC"), (end - 4, "damaged"), (end // 2, "damaged")]:
        damaged = packed[:at] + bytes([packed[at] ^ 1]) + packed[at + 1 :]
        assert words in run(*arguments, stdin=damaged, status=2).stderr
    assert "cut short" in run(*arguments, stdin=packed[: end + 100], status=2).stderr


def test_warns_of_an_index_that_bwa_would_prefer(tmp_path):
    (tmp_path / "ref.64.bwt").touch()
    done = run("index", CASES / "plain.fa", "-p", tmp_path / "ref", "--quiet")
    assert "ref.64.bwt exists" in done.stderr


@pytest.mark.parametrize("name", ["plain.fa", "bgzip.fa.gz", "reads.fq"])
def test_reads_standard_input(tmp_path, name):
    run("index", "-", "-p", tmp_path / "ref", stdin=(CASES / name).read_bytes())
    assert hashes(tmp_path / "ref") == expected("expected.tsv", name)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["-"], 2, "pass -p PREFIX"),
        (["/dev/stdin"], 2, "pass -p PREFIX"),
        ([CASES / "plain.fa", "-p", "./"], 2, "is a folder"),
        ([CASES / "plain.fa", "-p", "."], 2, "as in -p ./genome"),
        ([CASES / "plain.fa", "-p", "-"], 2, "standard output"),
        (["absent.fa"], 2, "cannot open absent.fa"),
        ([CASES / "plain.fa", "-p", "absent/ref"], 2, "cannot create absent/ref"),
        ([CASES / "plain.fa", "-p", "ref", "-a", "quick"], 2, "one of: is, bwtsw, rb2"),
        ([CASES / "plain.fa", "-p", "ref", "--format", "bowtie"], 2, "'bowtie' is not one of"),
        ([CASES / "plain.fa", "-p", "ref", "--format", "bwa,nvbwt"], 2, "write it alone"),
        ([CASES / "plain.fa", "-p", "ref", "--max-length", "5"], 2, "need --format nvbwt"),
        ([CASES / "plain.fa", "-p", "ref", "--format=nvbwt", "--max-length=0"], 2, "no bases"),
        ([CASES / "pla*.fa", "--format", "nvbwt"], 2, "a pattern gives the index no name"),
        (["absent*.fa", "-p", "ref", "--format", "nvbwt"], 2, "cannot open absent*.fa"),
        (["-p", "ref"], 2, "IN is required"),
        (["one.fa", "two.fa"], 2, "two.fa is a second input"),
        (["-", "-", "-p", "ref"], 2, "read only once"),
        (["-", "absent.fa", "-p", "ref"], 2, "cannot open absent.fa"),
        (["-", "-p", "ref", "--offrate", "5"], 2, "need --format bowtie2"),
        (["-", "-p", "ref", "--meth"], 2, "need --format minibwa"),
        (["-", "-p", "ref", "--no-0123"], 2, "needs --format bwa-mem2"),
        (["-", "-p", "ref", "--format=bowtie2", "--offrate=31"], 2, "31 is not from 0 to 30"),
        (["-", "-p", "ref", "--format=bowtie2", "--ftabchars=0"], 2, "0 is not from 1 to 16"),
        (["-", "-p", "ref", "--format=nvbwt,bowtie2", "--max-length=5"], 2, "other formats short"),
        (["-", "-p", "ref", "--format=fai"], 2, "places in one file"),
        (["-", "-p", "ref", "--format=dict", "--verify"], 2, "reads the input again"),
        (["-p", "ref", "--verify"], 2, "cannot open ref.ann"),
        ([CASES / "plain.fa", "-p", "ref", "--device", "98,99"], 3, "no device 98"),
        ([CASES / "plain.fa", "-p", "ref", "--device", "99"], 3, "99"),
    ],
)
def test_refuses_bad_arguments(tmp_path, arguments, status, words):
    assert words in run("index", *arguments, status=status, stdin=b"", cwd=tmp_path).stderr
    assert names(tmp_path) == []


FAULTS = {
    "bad-crc.fa.gz": ": the gzip data is damaged",
    "cr-only.fa": ":1: the lines end in CR alone",
    "empty-file.fa": ":1: no line starts with '>'",
    "empty-name.fa": ":1: the record has no name",
    "glued-header.fa": ":2: '>' inside a line",
    "header-only.fa": ":1: the file has no bases",
    "no-header.fa": ":1: a sequence with no header",
    "plus-line.fa": ":5: a line of a FASTA record starts with '+'",
    "short-quality.fq": ":7: record 'b' has 8 bases",
    "space-in-sequence.fa": ":3: a blank inside a sequence",
    "truncated.fa.gz": ": the gzip data is cut short",
}


@pytest.mark.parametrize("name", names(ODD))
def test_an_odd_file_is_refused_or_read_as_meant(tmp_path, name):
    arguments = ["index", ODD / name, "-p", tmp_path / "ref"]
    if name in FAULTS:
        assert name + FAULTS[name] in run(*arguments, status=2).stderr
        assert names(tmp_path) == []
    else:
        run(*arguments)
        run("index", "-", "-p", tmp_path / "clean", stdin=b">a\nACGTTGCAGG\n")
        assert hashes(tmp_path / "ref") == hashes(tmp_path / "clean")


@pytest.mark.parametrize(
    ("threads", "kind"), [(1, "bwa"), (3, "bwa"), (2, "bowtie2"), (2, "minibwa")]
)
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("cut-between-blocks.fa.gz", "cut short"),
        ("genome.2bit", "UCSC 2bit"),
        ("not-found.fa.gz", "web page"),
        ("twice.fa.gz", "compressed twice"),
        ("numbered.fa", ":2: the digit '1'"),
        ("protein.fa", ":1: record 'enzyme' looks like protein"),
        ("remark.fa", ":2: ';' starts a remark"),
        ("rna.fa", ":1: record 'transcript' looks like RNA"),
    ],
)
def test_refuses_what_is_not_a_whole_genome(tmp_path, name, words, threads, kind):
    done = run(
        "index", FAULTY / name, "-p", tmp_path / "ref", "-t", threads, "--format", kind, status=2
    )
    assert name in done.stderr
    assert words in done.stderr
    assert names(tmp_path) == []


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (
            b"LOCUS       A 8 bp DNA\n     gene <1..>8\nORIGIN\n 1 acgtacgt\n//\n",
            "GenBank",
        ),
        (b"ID   A; SV 1; linear; DNA; 8 BP.\nSQ   Sequence 8 BP;\n     acgtacgt 8\n//\n", "EMBL"),
    ],
)
def test_names_another_format_of_sequences(tmp_path, text, kind):
    assert kind in run("index", "-", "-p", tmp_path / "ref", stdin=text, status=2).stderr


@needs_bwa
def test_the_remedy_for_rna_gives_an_index_in_which_its_reads_map(tmp_path):
    error = run("index", FAULTY / "rna.fa", "-p", tmp_path / "ref", status=2).stderr
    remedy = shlex.split(error[error.index("sed '") :])
    dna = subprocess.check_output([*remedy, FAULTY / "rna.fa"])
    assert run_json("index", "-", "-p", tmp_path / "ref", stdin=dna)["warnings"] == []
    read = ">r\n" + (FAULTY / "rna.fa").read_text().split()[2].replace("U", "T")
    sam = subprocess.check_output(["bwa", "mem", tmp_path / "ref", "-"], input=read, text=True)
    assert "\ttranscript\t61\t60\t60M\t" in sam


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("from-grep.fa", r"from-grep.fa:3: '-' is not an IUPAC letter"),
        ("same-name.fa", r"same-name.fa:4: record 'chr1' has the same name .*same-name.fa:1,"),
        ("names-sam-rejects.fa", r":1: record '\*a,\(b\)' has a name that SAM forbids"),
    ],
)
@pytest.mark.parametrize("kind", ["bwa", "bowtie2", "minibwa"])
def test_warns_of_what_may_spoil_an_alignment(tmp_path, name, pattern, kind):
    (warning,) = run_json(
        "index", FAULTY / name, "-p", tmp_path / "ref", "--quiet", "--format", kind
    )["warnings"]
    assert re.search(pattern, warning)


def test_a_name_repeated_in_another_file_is_found(tmp_path):
    for name in ["1.fa", "2.fa"]:
        (tmp_path / name).write_text(f">in-{name}\nAC\n>chr\nGT\n")
    (warning,) = run_json("index", "*.fa", "-p", "x", "--format", "nvbwt", cwd=tmp_path)["warnings"]
    assert warning.startswith("2.fa:3: record 'chr' has the same name as that at 1.fa:3")


def test_the_summary_gives_the_share_of_random_bases(tmp_path):
    arguments, text = ["index", "-", "-p", tmp_path / "ref"], b">a\nACGT" + b"N" * 27 + b"r\n"
    assert "28 Ns or other ambiguous letters (87.50% " in run(*arguments, stdin=text).stdout
    result = run_json(*arguments, "--verify-only", stdin=text)
    assert (result["ambiguous_bases"], result["warnings"]) == (28, [])


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("x.pac", ["x.pac"]),
        ("x.0123", ["x.0123", "--format", "bwa-mem2"]),
        ("x.rsa", ["x.rs[a]", "--format", "nvbwt"]),
        ("x.wpac", ["x.wpac", "--format", "nvbwt"]),  # it would be removed, not replaced
    ],
)
def test_the_input_is_never_lost(tmp_path, name, arguments):
    (tmp_path / name).write_text(">a\nACGT\n")
    assert name in run("index", *arguments, "-p", "x", cwd=tmp_path, status=2).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, ">a\nACGT\n")]


def test_a_second_run_on_one_prefix_is_refused_until_the_first_is_gone(tmp_path):
    second = ["index", CASES / "plain.fa", "-p", "./x"]
    command = [PROGRAM, "index", "-", "-p", tmp_path / "x", "--device", "cpu"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as first:
        first.stdin.write(b">a\n" + b"ACGT" * 50_000)  # it now waits for the rest
        first.stdin.flush()
        assert "another process" in run(*second, cwd=tmp_path, status=2).stderr
        first.kill()
    run(*second, cwd=tmp_path)
    assert hashes(tmp_path / "x") == expected("expected.tsv", "plain.fa")
    assert len(names(tmp_path)) == len(EXTENSIONS)


@pytest.fixture
def earlier_index(tmp_path):
    """The prefix of an index that the test must leave as it is, with nothing beside it."""
    folder = tmp_path / "out"
    folder.mkdir()
    run("index", CASES / "plain.fa", "-p", folder / "ref")
    yield folder / "ref"
    assert len(names(folder)) == len(EXTENSIONS)
    assert hashes(folder / "ref") == expected("expected.tsv", "plain.fa")


@pytest.mark.parametrize("room", [10, 80_000, 150_000])
def test_a_full_disk_leaves_the_earlier_index(tmp_path, earlier_index, room):
    fasta = make_genome("200k", tmp_path / "ref.fa")
    done = run("index", fasta, "-p", earlier_index, status=3, limits={resource.RLIMIT_FSIZE: room})
    assert "cannot write" in done.stderr


@pytest.mark.parametrize(("extension", "kind"), [("amb", "bwa"), ("sa", "bwa-mem2")])
def test_a_protected_file_is_neither_replaced_nor_removed(earlier_index, extension, kind):
    Path(f"{earlier_index}.{extension}").chmod(0o444)
    done = run("index", CASES / "poly-a.fa", "-p", earlier_index, "--format", kind, status=2)
    assert f"ref.{extension} is write-protected" in done.stderr


def test_a_line_too_long_for_the_memory_is_refused_with_the_amounts(tmp_path):
    packed = gzip.compress(b">a\n") + gzip.compress(b"A" * 2**20) * 1000
    arguments = ["index", "-", "-p", tmp_path / "ref", "--device", "cpu", "--threads", 1]
    done = run(*arguments, stdin=packed, status=3, limits={resource.RLIMIT_AS: 200 << 20})
    assert re.search(r"\d MiB.* \d.* is available", done.stderr)


def test_too_little_memory_is_refused_before_sorting(tmp_path, earlier_index):
    fasta = tmp_path / "ref.fa.gz"
    fasta.write_bytes(gzip.compress(b">a\n" + (b"ACGT" * 25 + b"\n") * 100_000) * 40)
    arguments = ["index", fasta, "-p", earlier_index, "--device", "cpu", "--threads", 1]
    done = run(*arguments, status=3, limits={resource.RLIMIT_AS: 400 << 20})
    assert "of memory, but only" in done.stderr
    assert "sorting" not in done.stderr


@pytest.mark.skipif(os.environ.get("SUREWARP_SANITIZED") == "ON", reason="it has its own memory")
@pytest.mark.skipif(not Path("/usr/bin/time").exists(), reason="time is not installed")
@pytest.mark.parametrize(
    "flags", [["bwa"], ["bowtie2", "--offrate", "0"], ["minibwa,dict", "--verify", "-u", "1"]]
)
def test_keeps_to_the_memory_that_its_refusal_names(tmp_path, flags):
    fasta = make_genome("3M", tmp_path / "ref.fa")
    arguments = ["index", fasta, "--device", "cpu", "-t", "2", "--format", *flags, "--memory"]
    error = run(*arguments, "12M", status=3).stderr
    assert (names(tmp_path), "sorting" in error) == (["ref.fa"], False)
    about = float(re.search(r"--memory.*; the whole run needs about ([\d.]+) MiB", error)[1])
    cap = int(about) + 4  # the resident size of the program itself varies from run to run
    # The peak of a child that this large process started would include its parent's.
    peak = ["/usr/bin/time", "-f", "%M", PROGRAM, *arguments, f"{cap}M", "--quiet"]
    done = subprocess.run(peak, check=True, capture_output=True)
    assert int(done.stderr) <= cap * 1024


@pytest.mark.skipif(os.environ.get("SUREWARP_SANITIZED") == "ON", reason="it reads 2 GiB")
def test_a_record_too_long_for_bwa_is_refused_before_sorting(tmp_path):
    fasta = tmp_path / "ref.fa.gz"
    fasta.write_bytes(gzip.compress(b">long\n") + gzip.compress(b"ACGT" * 2**14 + b"\n") * 2**15)
    error = run("index", fasta, "--device", "cpu", status=2).stderr
    assert "ref.fa.gz:1: record 'long' has more than 2147483647 bases" in error


def test_a_text_too_long_for_nvbwt_is_refused_before_sorting(tmp_path):
    gpu = device_flag("cuda")  # it reads 4 GiB, so it runs with the heavy cases
    fasta = tmp_path / "ref.fa.gz"
    fasta.write_bytes(gzip.compress(b">a\n" + b"ACGT" * 2**14 + b"\n") * 2**16)
    error = run("index", fasta, "--device", gpu, "--format", "nvbwt", status=2).stderr
    assert "ref.fa.gz:131072: nvBWT's format holds at most 4294967295 bases" in error


@needs_e_coli
def test_ctrl_c_leaves_the_earlier_index(earlier_index):
    command = [PROGRAM, "index", E_COLI, "-p", earlier_index, "--device", "cpu", "--threads", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "sorting" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
