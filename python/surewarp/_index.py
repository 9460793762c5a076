from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._call import FileName, RunOptions, call, strings
from ._errors import wrong_type


@dataclass(frozen=True)
class Index:
    bases: int
    records: int
    files: list[Path]
    device: str
    ambiguous_bases: int
    """How many were N or the like, and are random bases in the index."""
    crcs: list[int]
    """With `crc`: the CRC-32 of the bases, of their BWT and of the reversed bases' BWT."""


def index(
    path: FileName,
    prefix: FileName | None = None,
    *,
    formats: str | Iterable[str] = "bwa",
    verify: bool = False,
    max_length: int | None = None,
    word_packing: bool = False,
    crc: bool = False,
    **run: Unpack[RunOptions],
) -> Index:
    """Indexes a FASTA or FASTQ file for bwa, bwa-mem2, both, or nvbwt.

    `max_length`, `word_packing` and `crc` are nvBWT's options, and serve only its format.
    """
    nvbwt = {"max_length": max_length, "word_packing": word_packing, "crc": crc}
    options = {"prefix": prefix, "formats": strings("formats", formats), "verify": verify}
    return Index(**call("index", _native.index, run, path=path, **options, **nvbwt))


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
    if not isinstance(text, str | bytes):
        raise wrong_type("text", text, "a string or bytes")
    letters = text.encode() if isinstance(text, str) else text
    options = {"text": letters, "sample_interval": sample_interval}
    return Transform(**call("index", _native.burrows_wheeler, run, **options))
