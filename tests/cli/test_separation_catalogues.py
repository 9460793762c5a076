"""Catalogues that reach beyond the stripe, or that only the Python package reads."""

import ast
import gzip
import json

import pytest
from conftest import DATA, run

UNIT = DATA / "separation" / "stripe.lua"
INSIDE = "l,b,r\n213.07997,44.57909,17.48131\n218.52808,62.45046,9.74145\n"
OUTSIDE = "100,-20,10\n213.07997,44.57909,90\n"
FITS = b"SIMPLE  =                    T".ljust(80) + b"BITPIX  =  8".ljust(2800)


@pytest.mark.parametrize("words", [[], ["fit", "--starts", 1]])
def test_stars_outside_are_counted_and_cut_on_request(words, tmp_path):
    def report(text, *flags, status=0):
        (tmp_path / "stars.txt").write_text(text)
        arguments = ["separation", *words, "-a", UNIT, "-f", "--json", *flags]
        return run(*arguments, status=status, cwd=tmp_path)

    clean = json.loads(report(INSIDE).stdout)
    done = report(INSIDE + OUTSIDE, "--cut")
    assert "cut 2 stars outside the stripe, which leaves 2" in done.stderr
    cut = json.loads(done.stdout)
    assert cut["stars_cut"] == 2
    assert cut["parameters" if words else "sets"] == clean["parameters" if words else "sets"]
    assert "no star is left" in report("l,b,r\n" + OUTSIDE, "--cut", status=2).stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("stars.fits", FITS),
        ('a "b" \\c\n.fits.gz', gzip.compress(FITS)),
        ("stars.vot", b'<?xml version="1.0"?>\n<VOTABLE>'),
        ("stars.csv", b"RAJ2000,DEJ2000,gmag\n150,20,19\n"),
        ("magnitudes.csv", b"l,b,g,r\n213,44,20.4,20.1\n"),
    ],
)
def test_a_catalogue_for_python_is_refused_with_the_lines_that_read_it(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    flags = ["-a", UNIT, "-s", name, "-f", "--cut", "--quiet"]
    log = run("separation", "fit", *flags, status=2, cwd=tmp_path).stderr
    program = ast.parse("\n".join(line[4:] for line in log.splitlines() if line[:4] == "    "))
    (call,) = (node.value for node in program.body if isinstance(node, ast.Assign))
    assert [argument.value for argument in call.args] == [str(UNIT), name]
    assert [keyword.arg for keyword in call.keywords] == ["modified_fit", "cut"]


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (INSIDE + "1,2,x\n", []),
        ("l,b,g,d\n213,44,20.4,x\n", ["--columns", "l,b,d"]),
        ("%PDF-1.4 %", []),
    ],
)
def test_other_faults_get_no_python_lines(content, flags, tmp_path):
    (tmp_path / "stars.txt").write_text(content)
    assert "Python" not in run("separation", "-a", UNIT, *flags, status=2, cwd=tmp_path).stderr
