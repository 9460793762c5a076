"""The one reader of tables, through `components`, `scan` and `separation`."""

import csv
import io
import itertools
import random
import re
import shlex

import pytest
from tables import (
    ROWS,
    TITLES,
    counted,
    in_front,
    labels,
    likelihood,
    likelihood_of,
    quoted,
    sums,
    table,
)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check_all_jobs(text, rows):
    """Against a plain union of sets, a running sum, and the same stars as a counted list."""
    groups = []
    for row in rows:
        ends = set(row[:2])
        groups = [g for g in groups if not g & ends] + [
            ends.union(*(g for g in groups if g & ends))
        ]
    done = labels(text)
    found = {}
    for vertex, label in done.labels:
        found.setdefault(label, set()).add(vertex)
    assert sorted(map(sorted, found.values())) == sorted(map(sorted, groups)), text
    assert "warning" not in done.stderr, text
    done = sums(text, "--column", "r")
    expected = itertools.accumulate(float(row[-1]) for row in rows)
    assert list(map(float, done.stdout.split())) == list(expected), text
    assert "warning" not in done.stderr, text
    assert likelihood_of(text) == likelihood_of(counted(rows)), text


AWKWARD = {
    "excel": "\ufeff" + table(end="\r\n"),
    "excel with a title": "sep=;\r\nSurvey, 2024;;;;\r\n;;;;\r\n" + table(";", end="\r\n") + ";;;;",
    "several titles": "Survey from A to B\nExported,today\n\n" + table(),
    "a title above blanks": "Our survey of 2024\n" + table("  "),
    "empty rows": "\n" + table(end="\n\n"),
    "tabs and capitals": table("\t", titles=[title.upper() for title in TITLES]),
    "spaces after commas": table(", "),
    "a last separator": table(end=",\n"),
    "all in quotes": table(rows=map(quoted, ROWS), titles=quoted(TITLES)),
    "pandas": table(rows=in_front("012"), titles=["", *TITLES]),
    "write.csv": table(rows=in_front(quoted("137")), titles=quoted(["", *TITLES])),
    "write.table": table(" ", in_front(quoted("abc")), quoted(TITLES)),
    "savetxt": "# made by hand\n# " + table(" "),
    "a marked header": "#" + table("\t"),
    "comments": "# one, two\n#\n"
    + table(rows=ROWS[:1])
    + '# a "remark\n'
    + table(",", ROWS[1:], []),
    "parts end to end": "\ufeff" + table(rows=ROWS[:1]) + "\ufeff" + table(rows=ROWS[1:]),
    "psql": table(" | ", []) + "---+---+---\n" + table(" | ", titles=[]),
    "other separators": table(rows=in_front(["a|b;1", "c|d;2", "e|f;3"]), titles=["x", *TITLES]),
    "marked cells": table(rows=in_front(["#a", "##b", "c"]), titles=["tag", *TITLES]),
    "gaps elsewhere": table("\t", in_front(["NA", "", "1,5"]), ["x", *TITLES]),
    "notes": table(rows=in_front(['"a\n1,2"', r'"b, \"c\""', '"""d"']), titles=["x", *TITLES]),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_every_job_reads_an_awkward_file(name):
    check_all_jobs(AWKWARD[name], ROWS)


@pytest.mark.parametrize("seed", range(30))
def test_every_job_reads_a_random_dialect(seed):
    rng = random.Random(seed)
    separator = rng.choice(",;\t| ")
    ids = rng.choice(
        [
            [str(rng.randrange(-(2**63), 2**63)) for _ in range(9)],
            [str(rng.randrange(2**64)) for _ in range(9)],
            ["007", "7", "07", "+7", "0", "8"],
            ["Ann Lee", "Bo, Jr", 'the "Loop"', "sp|P1|A", "x;y", "Zürich", "two"],
        ]
    )
    rows = [
        [*rng.choices(ids, k=2), *(str(low + rng.randrange(40) / 4) for low in (210, 45, 10))]
        for _ in range(rng.choice([1, 2, 5, 40]))
    ]
    rows[0][0] = ids[0]
    order = rng.sample(range(5), 5)
    titles = [rng.choice([str.lower, str.title])(TITLES[i]) for i in order]
    lines = [titles] + [[row[i] for i in order] for row in rows]
    if rng.random() < 0.3 and separator != " ":
        lines = in_front(["", *range(len(rows))], lines)
    if rng.random() < 0.3:
        lines.insert(rng.randrange(2, len(lines) + 1), lines[0])
    if rng.random() < 0.3:
        lines.insert(rng.randrange(1, len(lines)), [])
    lines = rng.choice([[], [["Our survey"]], [["Survey"], []]]) + lines
    text = io.StringIO()
    text.write(rng.choice(["", "\ufeff"]) + rng.choice(["", "", f"sep={separator}\n", "# note\n"]))
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    end = rng.choice(["\n", "\r\n"])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end).writerows(lines)
    check_all_jobs(text.getvalue().removesuffix(rng.choice(["", end])), rows)


JOBS = [labels, lambda text, **options: sums(text, "--column", "r", **options), likelihood]


@pytest.mark.parametrize("before", [1, 30_000], ids=["early", "late"])
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1,2,213,44,17,5", "the row has 6 cells"),
        ("1", "the row has 1 cell"),
        ('1,"2,213,44,17', "a quote is never closed"),
        ("#x,2,213,44,17", "may be a row or a comment"),
        ("target,source,l,b,r", "in another order"),
    ],
)
def test_every_job_refuses_a_bad_row_by_its_line(line, words, before):
    text = table(rows=ROWS[:1] * before) + line + "\n" + table(titles=[])
    for job in JOBS:
        assert re.search(f":{before + 2}: .*{words}", job(text, status=2).stderr)


@pytest.mark.parametrize(
    ("start", "name"),
    [
        ("PAR1\x15\x04\0", "Parquet"),
        ("SIMPLE  =                    T BITPIX  = 8", "FITS"),
        ('<?xml version="1.0"?>\n<VOTABLE a b>\n', "VOTable"),
        ("1,2,3\r4,5,6\r", "CR alone"),
    ],
)
def test_every_job_names_what_it_cannot_read(start, name):
    for job in JOBS:
        assert name in job(start, status=2).stderr


@pytest.mark.parametrize(
    ("job", "text", "flags", "words"),
    [
        (sums, "rain\n1\n\n3\n4\n", [], ":3: empty rows are skipped"),
        (sums, "a,1\nb,2\nTotal,9\n", ["--column", 2], ":3: the last row is named like a total"),
        (labels, "# Nodes: 4 Edges: 9\n1 2\n3 4\n", [], "may be cut short"),
        (labels, "a b\n# b\nb c\n", [], ":2: this line is skipped as a comment"),
        (labels, "1 2\n#2 3\n3 4\n", [], ":2: this row is skipped as a comment"),
        (labels, "src,dst,w\n1,2,1\n3,4,1\n5,6\n", [], ":4: the row has 2 cells"),
        (labels, 'a\tb\n"\tb\n"\tc\n', [], ":2: a quote makes one row"),
        (labels, "u,v\nann,bob\nsrc,dst\n", ["--header"], ":3: this line is read as an edge"),
        (labels, "ann bob\ncy dee\n", [], ":1: this line is read as an edge"),
        (labels, "from,to\nBob,Ann Lee\nann  lee,Bob\n", [], "'Ann Lee' and 'ann  lee'"),
    ],
)
def test_a_doubt_is_a_warning(job, text, flags, words):
    assert re.search(f"warning: .*{words}", job(text, "--quiet", *flags).stderr)


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("token,count\nthe,50\n##ing,9\nand,20\n", "--column count", "50 59 79"),
        ("id,genres,votes\n1,A|B,10\n2,C|D,20\n", "--column votes", "10 30"),
        ("item,n,codes\nbolt,10,1;2\nnut,20,3;4\n", "--column 2", "10 30"),
        ("shop,2023\nA,5\nB,7\n", "--column 2023", "5 12"),
        ("shop,2024-01\nA,5\nB,7\n", "--column 2", "5 12"),
        ("word,count\nthe,5\nsum,3\n", "--column count", "5 8"),
        ("word,count\nthe,5\ntotal,3\nof,1\n", "--column count", "5 8 9"),
        (",price\n0,5\n1,7\n", "", "5 12"),
        ('"x"\n"1" 5\n"2" 7\n', "", "5 12"),
        ("# x\n5\n7\n", "--header", "5 12"),
        ("#####\n# title\n#####\n5\n7\n\n", "", "5 12"),
        ("2000\n5\n", "", "2000 2005"),
        ("a,1,2\nb,3,4\n", "--column 2", "1 4"),
        ("a,1,2\na,30,40\n", "--column 2", "1 31"),
        ("0,1\n1,50\n2,70\n", "--column 2", "1 51 121"),
    ],
)
def test_scan_takes_the_one_sensible_reading(text, flags, expected):
    done = sums(text, *flags.split())
    assert done.stdout.split() == expected.split()
    assert "warning" not in done.stderr


@pytest.mark.parametrize(
    ("text", "flags", "advice", "expected"),
    [
        ("token,count\nthe,50\n##ing,9\n# of,4\n", "--column count", "--no-comments", "50 59 63"),
        ("shop,2023\nA,5\nB,7\n", "--column 2", "--header", "5 12"),
        ("0,1\n0.5,1.5\n0.25,2.5\n", "--column 2", "--header", "1.5 4"),
        ("0,1\n10,15\n20,25\n", "--column 2", "--header", "15 40"),
        ("k,1,2\na,10,20\nb,30,40\n", "--column 2", "--header", "10 40"),
        ("k,0,1\na,0.5,1.5\n", "--column 2", "--no-header", "0 0.5"),
        ("# note\n2023\n5\n7\n", "", "--header", "5 12"),
        ("rent,2000\nfood,300\n", "--column 2", "--no-header", "2000 2300"),
        ("bolt,10,1;2\nnut,20,3;4\n", "--column 2", "--separator ','", "10 30"),
        ("price\n1,5\n2,5\n", "--column 1", "--decimal-comma", "1.5 4"),
        ("Report\nprice\n5\n7\n", "", "--column 'price'", "5 12"),
        ("x\ty\na\t1\t5\nb\t2\t7\n", "--column y", "--column 3", "5 12"),
    ],
)
def test_scans_advice_leads_to_the_right_result(text, flags, advice, expected):
    assert advice in sums(text, *flags.split(), status=2).stderr
    flags = "" if advice.startswith("--column") else flags
    assert sums(text, *flags.split(), *shlex.split(advice)).stdout.split() == expected.split()


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("  3 a.txt\n  4 b.txt\n  7 total\n", 1, ":3: the .*row looks like a total"),
        ("id,item,n\n1,bolt,1\n2,nut,2\n,Total,3\n", "n", ":4: the .*row looks like a total"),
        ("item,n\na,1.1\nb,2.2\n,3.3\n", "n", ":4: the last row looks like a total"),
        ("item,n\na,1\nb,2\nSubtotal,3\nc,4\n", "n", ":4: the row looks like a total"),
        ("item,n\nTotal,3\na,1\nb,2\n", "n", ":2: the first row looks like a total"),
        ("n\n1\n#####\n2\n", 1, ":3: '#####' is not a number"),
        ("1\n#12\n2\n", 1, ":2: '#12' may be a row"),
        ("a,\nb,3\nc,4\n", 2, ":1: the cell is empty"),
    ],
)
def test_scan_refuses_what_would_count_twice_or_not_at_all(text, column, words):
    assert re.search(words, sums(text, "--column", column, status=2).stderr)


STARS = [row[2:] for row in ROWS]
ECSV = "# %ECSV 1.0\n# ---\n# datatype:\n{}# schema: astropy-2.0\nl b r\n"
RADIANS = [[repr(float(l) * 0.017453292519943295), b, r] for l, b, r in STARS]  # noqa: E741
PARSECS = [[l, b, str(float(r) * 1000)] for l, b, r in STARS]  # noqa: E741


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (ECSV.format("# - {name: r, unit: pc, datatype: float64}\n") + table(" ", PARSECS, []), []),
        (ECSV.format("# - name: l\n#   unit: rad\n# - name: b\n") + table(" ", RADIANS, []), []),
        (table(",", PARSECS, ["GLON", "GLAT (deg)", "r [pc]"]), []),
        (table(",", in_front("999", STARS), ["g", "l", "b", "r_kpc"]), []),
        (table(",", in_front("999", STARS), ["r", "l", "b", "dist"]), ["--columns", "l,b,dist"]),
        (table(",", STARS, []), ["--columns", "1,2,3"]),
    ],
)
def test_stars_come_in_the_units_and_columns_that_are_declared(text, flags):
    expected = float(likelihood_of(counted(STARS)))
    assert float(likelihood_of(text, *flags)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("titles", "words"),
    [
        ("g,l,b,r", "'r' beside 'g' looks like a magnitude.*--columns"),
        ("dist,l,b,r", "pass --columns l,b,dist"),
        ("r,l,b,r", "several columns are titled r"),
        ("id,l,b,r [mag]", "r is in 'mag'"),
        ("id,l,b,r_ly", "r is in 'ly'"),
        ("id,ra,dec,r", "no column is titled l"),
    ],
)
def test_stars_whose_columns_are_unclear_are_refused(titles, words):
    text = table(",", in_front("999", STARS), titles.split(","))
    assert re.search(f":1: .*{words}", likelihood(text, status=2).stderr)
