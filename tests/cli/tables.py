"""A table for tests, and the three jobs that read one."""

import csv
import io
import re

from conftest import DATA, run

UNIT = DATA / "separation" / "small-19.txt"

# One table that all three jobs can use: edges, amounts and stars.
TITLES = ["source", "target", "l", "b", "r"]
ROWS = [
    ["10", "20", "213.5", "44.25", "17.5"],
    ["20", "30", "218.5", "62.5", "9.75"],
    ["40", "50", "222.75", "64.75", "10.25"],
]


def table(separator=",", rows=ROWS, titles=TITLES, end="\n"):
    return "".join(separator.join(row) + end for row in [titles, *rows] if row)


def in_front(cells, rows=ROWS):
    return [[cell, *row] for cell, row in zip(cells, rows, strict=False)]


def quoted(cells):
    return [f'"{cell}"' for cell in cells]


def labels(text, *flags, **options):
    done = run("components", "-", "--labels", "-", *flags, stdin=text.encode(), **options)
    done.labels = list(csv.reader(io.StringIO(done.stdout), delimiter="\t"))
    return done


def sums(text, *flags, **options):
    return run("scan", "-", "-o", "-", *flags, stdin=text.encode(), **options)


def likelihood(text, *flags, **options):
    flags = ["-a", UNIT, "-s", "-", "--device", "cpu", "--json", *flags]
    return run("separation", *flags, stdin=text.encode(), **options)


def likelihood_of(text, *flags):
    done = likelihood(text, *flags)
    return re.search(r'"search_likelihood": ?(\S+?)[,}]', done.stdout)[1]


def counted(rows):
    """The original's star list, which is not read as a table."""
    return f"{len(rows)}\n" + "".join(" ".join(row[-3:]) + "\n" for row in rows)
