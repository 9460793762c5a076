from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._reports import FileName, RunOptions, choose


class Card(NamedTuple):
    name: str
    memory_bytes: int
    fp64: bool


def cards() -> list[Card]:
    """Each GPU once. A position in this list is a `device`."""
    return [Card(*fields) for fields in _native.cards()]


@dataclass(frozen=True)
class Index:
    bases: int
    records: int
    files: list[Path]
    device: str


def index(
    path: FileName,
    prefix: FileName | None = None,
    *,
    formats: str | Iterable[str] = "bwa",
    verify: bool = False,
    **run: Unpack[RunOptions],
) -> Index:
    """Indexes a FASTA or FASTQ file for bwa, bwa-mem2, both, or nvbwt."""
    names = formats.split(",") if isinstance(formats, str) else formats
    chosen = [choose(_native.Format, name.strip()) for name in names]
    return Index(**_native.index(path, prefix, chosen, verify, run))


@dataclass(frozen=True)
class Transform:
    """Rows number the sorted suffixes, from the empty one."""

    bwt: bytes
    """The letter before each suffix but the primary one."""
    primary: int
    """The row of the whole text."""
    samples: NDArray[np.uint64]
    """Where the suffixes in rows 0, `sample_interval` and so on start."""
    device: str


def burrows_wheeler(
    text: str | bytes, *, sample_interval: int = 32, **run: Unpack[RunOptions]
) -> Transform:
    """Sorts the suffixes of a text of A, C, G and T."""
    letters = text.encode() if isinstance(text, str) else text
    return Transform(**_native.burrows_wheeler(letters, sample_interval, run))


@dataclass(frozen=True)
class MersenneResult:
    finished: bool
    iteration: int
    prime: bool | None
    """Of a finished PRP or LL test."""
    res64: int
    factor: int | None
    """What P-1 found, which may be composite."""
    proof: Path | None
    errors: int
    """Checks that failed and were recovered from."""
    device: str


def mersenne(
    exponent: int,
    method: str = "prp",
    *,
    folder: FileName | None = None,
    iterations: int | None = None,
    known_factors: Iterable[int] = (),
    b1: int = 0,
    b2: int = 0,
    proof_power: int = 0,
    **run: Unpack[RunOptions],
) -> MersenneResult:
    """Tests 2^exponent - 1 by "prp" or "ll", or searches for a factor by "pm1" with bounds.

    With a `folder` it saves there, also on Ctrl-C and after `iterations`, and resumes.
    """
    work = exponent, choose(_native.Method, method), folder, iterations
    factors = [str(factor) for factor in known_factors]
    return MersenneResult(**_native.mersenne(*work, factors, b1, b2, proof_power, run))
