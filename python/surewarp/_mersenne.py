from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from . import _native
from ._call import FileName, RunOptions, call, strings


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
    work = {"exponent": exponent, "method": method, "folder": folder, "iterations": iterations}
    factoring = {"known_factors": strings("known_factors", known_factors), "b1": b1, "b2": b2}
    fields = call("mersenne", _native.mersenne, run, **work, **factoring, proof_power=proof_power)
    return MersenneResult(**fields)
