"""Messages name the package's keywords, where the library writes the program's flags."""

import contextlib
import inspect
import re

import pytest
import surewarp
from conftest import ROOT
from surewarp._keywords import KEYWORDS, with_keywords

FUNCTIONS = {
    "components": surewarp.components_of_file,
    "index": surewarp.index,
    "mersenne": surewarp.mersenne,
    "scan": surewarp.scan,
    "separation": surewarp.separation.Model,
}


def messages_of(job):
    """The string literals of the job and the layers below it. Python scans no files."""
    layers = [job, "core", "device", *([] if job == "scan" else ["io"])]
    for source in (path for layer in layers for path in (ROOT / "src" / layer).rglob("*")):
        name = source.relative_to(ROOT / "src").as_posix()
        reads_tables = job in ("components", "separation")
        if name.startswith("scan/files") or (name.startswith("io/table") and not reads_tables):
            continue
        if source.suffix in (".cpp", ".hpp", ".cu", ".cuh", ".lua"):
            tokens = r"""//.*|'(?:[^'\\]|\\.)'|((?:"(?:[^"\\\n]|\\.)*"\s*)+)"""
            for literals in re.findall(tokens, source.read_text()):
                yield re.sub(r'"\s*"', "", literals.strip())[1:-1].replace("\\n", "\n")


@pytest.mark.parametrize("job", KEYWORDS)
def test_every_flag_in_the_librarys_messages_becomes_a_keyword_that_the_job_takes(job):
    flag = r"(?<![\w}-])(?<!zstd )--[a-z][-a-z]*+(?!=)|`surewarp [a-z]|(?<=\s)-p\b"
    flagged = [message for message in messages_of(job) if re.search(flag, message)]
    assert flagged
    assert [m for m in flagged if re.search(flag, with_keywords(m, job, []))] == []
    taken = {*inspect.signature(FUNCTIONS[job]).parameters, *surewarp.RunOptions.__annotations__}
    assert {keyword.partition("=")[0] for keyword in KEYWORDS[job].values()} <= taken


@pytest.mark.parametrize(
    ("job", "message", "expected"),
    [
        ("index", "pass -p PREFIX", "pass `prefix=PREFIX`"),
        ("index", "as in -p my out/genome", "as in `prefix='my out/genome'`"),
        ("index", "--crc need --format nvbwt", "`crc=True` need `formats='nvbwt'`"),
        (
            "scan",
            "raise --device-memory or --device cpu",
            "raise `device_memory` or `device='cpu'`",
        ),
        ("scan", "the output's type; --device 1: a", "the output's type; `device=1`: a"),
        ("components", "--columns 2,3, or --columns", "`columns=(2, 3)`, or `columns`"),
        ("components", "--columns u_1,v to", "`columns=('u_1', 'v')` to"),
        (
            "components",
            "--separator tab or --separator ';'",
            r"`separator='\t'` or `separator=';'`",
        ),
        ("components", "'it's --names' or --names", "'it's --names' or `names=True`"),
        ("components", "'dogs' --names', 'a' --names", "'dogs' --names', 'a' `names=True`"),
        ("components", "--names.csv a--names --names/b", "--names.csv a--names --names/b"),
    ],
)
def test_flags_become_keywords_with_their_values(job, message, expected):
    assert with_keywords(message, job, []) == expected


@pytest.mark.parametrize("name", ["--bipartite", "it's a --names file"])
def test_a_users_file_names_and_text_stay_as_they_are(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    banner = "%%MatrixMarket matrix coordinate pattern general\n"
    (tmp_path / name).write_text(banner + "2 3 1\n1 1\n")
    with pytest.raises(surewarp.InputError, match=f"^{name}.*pass `bipartite=True`"):
        surewarp.components_of_file(name)
    (tmp_path / name).write_text(banner + "2 2 1\n1 --strong\n")
    with pytest.raises(surewarp.InputError, match="'--strong'"):
        surewarp.components_of_file(name)


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 1\n", {4}),
        ("A pp B\nC pp D\nE pp F\n", {1, 3}),
        ("sp|1|A sp|2|B\nsp|3|C sp|4|D\n", {2}),
        ("a b\n#c d\ne f\n", {2, 3}),
        ("source,target\na,NA\nb,NA\n", {1, 2}),
    ],
)
def test_advice_can_be_pasted_into_the_call(text, counts, tmp_path):
    (tmp_path / "graph").write_text(text)
    with pytest.raises(surewarp.InputError) as caught:
        surewarp.components_of_file(tmp_path / "graph")
    advice = [eval(f"dict({each})") for each in re.findall(r"`(\w+=.*?)`", str(caught.value))]
    found = set()
    for keywords in advice:
        with contextlib.suppress(surewarp.InputError):  # the wrong reading may be unclear in turn
            found.add(surewarp.components_of_file(tmp_path / "graph", **keywords).count)
    assert found == counts
