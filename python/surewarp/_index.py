from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._reports import FileName, RunOptions, choose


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
