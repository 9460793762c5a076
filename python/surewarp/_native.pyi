import enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._reports import FileName, RunOptions

version: str

Format = enum.Enum("Format", ["bwa", "bwa-mem2", "nvbwt"])
GraphFormat = enum.Enum("GraphFormat", ["auto", "mtx", "edges", "csv", "dimacs", "metis", "npz"])
Method = enum.Enum("Method", ["prp", "ll", "pm1"])
Version = enum.Enum("Version", ["1.46", "1.36", "1.30", "2011"])

def default_type(values_or_type: Any, op: str, /) -> str: ...
def scan(
    values: Any,
    out: Any,
    stream: int | None,
    op: str,
    exclusive: bool,
    initial: float | None,
    wrap: bool,
    verify: bool,
    mark_kind: str,
    marks: Any,
    row_length: int,
    run: RunOptions,
    /,
) -> None: ...
def components(
    first: Any,
    second: Any,
    vertices: int | None,
    symmetric: bool,
    strong: bool,
    verify: bool,
    run: RunOptions,
    /,
) -> dict[str, Any]: ...
def device_components(
    first: Any,
    second: Any,
    vertices: int | None,
    symmetric: bool,
    strong: bool,
    verify: bool,
    run: RunOptions,
    labels: Any,
    stream: int,
    /,
) -> int: ...
def file_components(
    path: FileName,
    strong: bool,
    verify: bool,
    format: GraphFormat,
    drop_zeros: bool,
    bipartite: bool,
    all_ids: bool,
    names: bool,
    header: bool | None,
    separator: str | None,
    columns: list[str],
    labels_file: FileName,
    largest_file: FileName,
    run: RunOptions,
    /,
) -> dict[str, Any]: ...
def index(
    path: FileName, prefix: FileName | None, formats: list[Format], verify: bool, run: RunOptions, /
) -> dict[str, Any]: ...
def burrows_wheeler(text: bytes, sample_interval: int, run: RunOptions, /) -> dict[str, Any]: ...
def mersenne(
    exponent: int,
    method: Method,
    folder: FileName | None,
    iterations: int | None,
    known_factors: list[str],
    b1: int,
    b2: int,
    proof_power: int,
    run: RunOptions,
    /,
) -> dict[str, Any]: ...
def cards() -> list[tuple[str, int, bool]]: ...

class Stripe:
    def __init__(
        self,
        file: FileName,
        version: Version | None,
        modified_fit: bool,
        broken_power_law: bool,
        expected_sets: int,
        run: RunOptions,
        /,
    ) -> None: ...
    def parameters(self) -> NDArray[np.float64]: ...
    def names(self) -> list[str]: ...
    def bounds(self) -> NDArray[np.float64]: ...
    def text(self, parameters: NDArray[np.float64], /) -> str: ...
    def read_stars(self, file: FileName, /) -> NDArray[np.float64]: ...
    def load(self, stars: NDArray[np.float64], /) -> None: ...
    def evaluate(self, sets: NDArray[np.float64], /) -> list[dict[str, Any]]: ...
    def membership(self, parameters: NDArray[np.float64], /) -> NDArray[np.float64]: ...
    def places(self, stars: NDArray[np.float64], /) -> NDArray[np.float64]: ...
    def fit(self, start: NDArray[np.float64], starts: int, seed: int, /) -> dict[str, Any]: ...
    def simulate(
        self, parameters: NDArray[np.float64], count: int, seed: int, /
    ) -> NDArray[np.float64]: ...
