#!/usr/bin/env python3
"""Draws the README's chart from the benchmarks' tables in docs/performance.md.

bench/chart.py > docs/speed.svg
"""

import math
import re
import statistics
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"

# The job, the case, the peer, and a pattern that finds both times: `o` is ours and `p` the peer's.
# Several matches give their geometric mean.
N = r"[\d.]+"
BARS = [
    ("index", "human chrX", "bwa", rf"gpu` \| (?P<o>{N}) \| {N} \| bwa {N}: (?P<p>{N}) s"),
    ("index", "BWT of 1 G bases", "libcubwt", rf"1G` \| (?P<o>{N}) \| (?P<p>{N}) s on the"),
    (
        "components",
        "a 1 GB file",
        "SciPy",
        rf"SciPy {N} \| \| (?P<p>{N}) .*\n.* cpu \| {N} \| (?P<o>{N})",
    ),
    (
        "components",
        "four graphs on the card",
        "GConn",
        rf"(kron|uniform|grid|tiny) .* M \| [\d,]+ \| (?P<o>{N}) \| (?P<p>{N})",
    ),
    ("scan", "2^30 integers", "CUB", rf"2\^30 \| i32 \| (?P<o>{N}) \| (?P<p>{N})"),
    ("scan", "a 1 GiB file", "NumPy", rf"NumPy {N} \| (?P<p>{N}) .*\n.* cpu \| (?P<o>{N})"),
    ("mersenne", "exponent 94741139", "PRPLL, tuned", rf"139 \| 5M \| (?P<o>{N}) \| (?P<p>{N})"),
    (
        "separation",
        "a bundle of 4 sets",
        "the original",
        rf"(?s)\| CPU \|[^|]*\| (?P<o>{N}) s.*?The original[^|]*\|[^|]*\| (?P<p>{N}) s",
    ),
]
ROW, EVEN, DECADE = 26, 440, 100


def ratio(page: str, pattern: str) -> float:
    found = re.finditer(pattern, page)
    return statistics.geometric_mean(float(match["p"]) / float(match["o"]) for match in found)


def draw(page: str) -> str:
    height = ROW * (len(BARS) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{EVEN}" y="18" font-weight="bold">Times as fast as the peer (log scale)</text>',
    ]
    for row, (job, case, peer, pattern) in enumerate(BARS, 1):
        times, y = ratio(page, pattern), ROW * row + 6
        length = DECADE * math.log10(times)
        label = f"{times:.0f}" if times >= 10 else f"{times:.2g}"
        parts += [
            f'<text x="8" y="{y + 14}" font-weight="bold">{job}</text>',
            f'<text x="110" y="{y + 14}">{case}; {peer}</text>',
            f'<rect x="{EVEN + min(length, 0):.0f}" y="{y}" width="{abs(length):.0f}" height="19"'
            f' fill="{"#2b7bba" if times >= 1 else "#d9822b"}"/>',
            f'<text x="{EVEN + max(length, 0) + 6:.0f}" y="{y + 14}">{label}&#215;</text>',
        ]
    parts.append(f'<path d="M{EVEN} {ROW} V{height - ROW + 6}" stroke="black"/>')
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(draw(PAGE.read_text()))
