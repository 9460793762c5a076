"""`surewarp scan` on text tables, as people and spreadsheets save them."""

import numpy as np
import pytest
from conftest import run, run_json


def scan(text, *flags, status=0):
    return run("scan", "-", "-o", "-", *flags, stdin=text.encode(), status=status)


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("3\n1.5\n-4", []),
        ("\ufeffunit price\r\n 3 \r\n\r\n1.5\r\n-4\r\n\r\n", []),
        ("Sales, 2024\n\nvalue\n+3\n15e-1\n# checked\n-4.0\n", []),
        ('sep=,\nReport\n""\nvalue\n3\n1.5\n-4\n""\n', []),
        ("3,\n1.5,\n,\n-4,\n", []),
        ("3\n1,5\n-4\n", ["--decimal-comma"]),
        ('name,Value\n"a, ""b""",3\n"two\nlines","1.5"\n5" nail,-4\n', ["--column", "value"]),
        ("sep=;\nReport;\n;\nname;value\na,b;3\nc;1,5\nd;-4\n", ["--column=2", "--decimal-comma"]),
        ("value\nExported,today\n\nname,value\na,3\nb,1.5\nc,-4\n", ["--column", "value"]),
        ("name\tvalue\tnote\na b\t3\t\n\t1.5\tx\nc\t-4\t\n", ["--column", "2"]),
        ("# x value\n  7   3\n  8 1.5\n  9  -4\n", ["--column", "value"]),
        ("name,2023,2024\na,3,0\nb,1.5,0\nc,-4,0\n", ["--column=2", "--header"]),
        (",0\n0,3\n1,1.5\n2,-4\n", ["--column", "2"]),
        ("a|b:3\nc|d:1.5\ne|f:-4\n", ["--column", "2", "--separator", ":"]),
        ('a,3\nb,"1,5"\nc,-4\n', ["--column=2", "--separator=,", "--decimal-comma"]),
        ('name,"5"" nails"\na,3\nb,1.5\nc,-4\n', ["--column", '5" nails']),
        ("a|3\nb|1.5\nc|-4\n", ["--column", "2"]),
    ],
)
def test_every_spelling_gives_the_same_sums(text, flags):
    assert scan(text, *flags).stdout == "3\n4.5\n0.5\n"


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        ("1\n2\nthree\n", [], ":3: 'three' is not a number"),
        ("value\nabc\n1\n", [], ":2: 'abc'"),
        ("NA\n1\n2\n", [], ":1: 'NA'"),
        ("1O\n1\n2\n", [], ":1: '1O'"),
        ("1\n#N/A\n2\n", [], ":2: '#N/A'"),
        ("1\n2\n3\n1,234\n5\n6\n", [], "thousands"),
        ("1,5\n2,5\n", [], "--decimal-comma"),
        ("1.234\n", ["--decimal-comma"], "thousands"),
        ("name,2023,2024\na,3,0\n", ["--column", "2"], "may be a header or a row"),
        ("1,about 2\n3,4\n", ["--column", "2"], "may be a header or a row"),
        ("\uff12\n3\n", [], ":1: "),
        ('value\n""\n3\n', [], ":2: the cell is empty"),
        ("x\n1\n", ["--no-header"], ":1: 'x'"),
        ("1\n", ["--separator", "1"], "cannot be the separator"),
        ("1e999\n", [], "range of float64"),
        ("a,b\nx,1\ny,\n", ["--column", "b"], ":3: the cell is empty"),
        ("a,b\nx,1\ny,1,234\nz,2\nw,3\n", ["--column", "b"], ":3: the row has 3 cells"),
        ("1 2 3\n4 6\n7 8 9\n7 8 9\n", ["--column", "2"], ":2: the row has 2 cells"),
        ("a,b\nx,1\ny,2\nTotal,3\n", ["--column", "b"], ":4: the last row looks like a total"),
        ('a,b\n"x,1\n', ["--column", "b"], ":2: a quote is never closed"),
        ("a,b\n1,2\n", ["--column", "c"], "its header has 'a', 'b'"),
        ("a,b\nx,1\ny,2\n", ["--column=2", "--key-column=y"], "no column named 'y'"),
        ("a,a\n1,2\n", ["--column", "a"], "both named"),
        ("1,2\n", ["--column", "0"], "count from 1 to 2"),
        ("1\r2\r3\r", [], "CR alone"),
        ("1\n300\n", ["--input-type", "uint8"], ":2: '300' does not fit uint8"),
        (f"1\n{2**64}\n", [], ":2: no 64-bit type"),
        (f"-1\n{2**63}\n", [], ":2: no 64-bit type"),
    ],
)
def test_doubtful_text_is_refused_with_its_cause(text, flags, words):
    done = scan(text, *flags, status=2)
    assert words in done.stderr
    assert not done.stdout


def test_integers_stay_exact():
    assert scan(f"{2**53}\n1\n").stdout.split()[-1] == str(2**53 + 1)
    assert scan(f"{2**63}\n1\n").stdout.split()[-1] == str(2**63 + 1)
    assert scan("passed\nTRUE\nFalse\ntrue\n").stdout == "1\n1\n2\n"
    assert scan("only a header\n", "--column", "1").stdout == ""


def test_key_column():
    done = scan("shop,sold\nA,1\nA,2\nB,4\nb,8\n", "--column", "sold", "--key-column", "shop")
    assert done.stdout == "1\n3\n4\n8\n"
    assert ":5: 'b' starts a new segment after 'B'" in done.stderr


def test_a_key_is_the_same_in_quotes():
    text = 'part,sold\n5" nail,1\n"5"" nail",2\n'
    assert scan(text, "--column", "sold", "--key-column", "part").stdout == "1\n3\n"


def test_floats_read_back_as_themselves(tmp_path):
    values = np.sort(np.random.default_rng(1).lognormal(0, 100, 1000))
    np.savetxt(tmp_path / "in.txt", values, header="made by NumPy")
    run("scan", tmp_path / "in.txt", "-o", tmp_path / "out.csv", "--op", "max")
    assert np.array_equal(np.loadtxt(tmp_path / "out.csv"), values)


def test_late_fraction_decides_a_files_type_and_stops_a_pipe(tmp_path):
    text = b"1\n" * 1_000_001 + b"0.5\n"
    (tmp_path / "in.txt").write_bytes(text)
    output = tmp_path / "out.npy"
    done = run("scan", "-", "-o", output, stdin=text, status=2)
    assert ":1000002: '0.5' does not fit int64" in done.stderr
    assert run_json("scan", tmp_path / "in.txt", "-o", output)["total"] == 1_000_001.5
    assert np.load(output)[-2:].tolist() == [1_000_001, 1_000_001.5]
