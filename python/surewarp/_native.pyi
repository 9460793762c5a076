# Most functions take their arguments by name from a `Call`.

from collections.abc import Callable
from typing import Any, TypeAlias

from ._call import Call

_Function: TypeAlias = Callable[[Call], Any]

version: str

areas: _Function
burrows_wheeler: _Function
cards: _Function
components: _Function
default_type: _Function
density: _Function
describe_unit: _Function
evaluate: _Function
file_components: _Function
fit: _Function
fit_streams: _Function
footprint: _Function
format_unit: _Function
index: _Function
likelihoods: _Function
load: _Function
membership: _Function
mersenne: _Function
number_ids: _Function
places: _Function
read_stars: _Function
read_unit: _Function
recurrence: _Function
scan: _Function
simulate: _Function
star_columns: _Function
star_text: _Function
table_components: _Function

def run_program(argv: list[bytes], /) -> int: ...
def start_scan(
    call: Call,
    values: object,
    out: object,
    op: str,
    axis: int,
    reverse: bool,
    stream: int,
    first_overflow: object,
    /,
) -> None: ...

class LoadedModel: ...

class Coordinates:
    toward_foot: float
    def __init__(self, fixed: list[float], free: list[int], /) -> None: ...
    def add_stream(
        self,
        mu: int,
        moves: bool,
        turns: bool,
        widens: bool,
        start: list[float],
        widening: tuple[float, float],
        axes: list[list[float]],
        /,
    ) -> None: ...
    def add_wall(self, constant: float, linear: list[float], square: list[float], /) -> None: ...
    def sets(self, points: Any, mirrored: Any, /) -> Any: ...
    def gradients(self, points: Any, mirrored: Any, by_sets: Any, /) -> Any: ...
    def drift(self, covariance: Any, times: Any, points: Any, momenta: Any, /) -> None: ...
