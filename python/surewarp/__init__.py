"""Five GPU jobs, each of which also runs on the CPU. docs/python.md is the manual."""

from . import _native, separation
from ._call import RunOptions
from ._components import Components, components_of_edges, components_of_file, connected_components
from ._devices import Card, cards
from ._errors import (
    CheckError,
    Error,
    InputError,
    ResourceError,
    ScanOverflowError,
    SurewarpWarning,
)
from ._index import Index, Transform, burrows_wheeler, index
from ._mersenne import MersenneResult, mersenne
from ._recurrence import linear_recurrence
from ._scan import scan
from ._tables import components_of_table

__version__ = _native.version

__all__ = [
    "Card",
    "CheckError",
    "Components",
    "Error",
    "Index",
    "InputError",
    "MersenneResult",
    "ResourceError",
    "RunOptions",
    "ScanOverflowError",
    "SurewarpWarning",
    "Transform",
    "burrows_wheeler",
    "cards",
    "components_of_edges",
    "components_of_file",
    "components_of_table",
    "connected_components",
    "index",
    "linear_recurrence",
    "mersenne",
    "scan",
    "separation",
]
