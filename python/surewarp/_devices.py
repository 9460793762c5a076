from typing import NamedTuple

from . import _native
from ._call import call


class Card(NamedTuple):
    name: str
    memory_bytes: int
    fp64: bool


def cards() -> list[Card]:
    """Each GPU once. A position in this list is a `device`."""
    return [Card(*fields) for fields in call("scan", _native.cards, {})]
