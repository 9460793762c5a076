"""What the package raises."""

import reprlib
from collections.abc import Iterator
from contextlib import contextmanager


class Error(Exception):
    """The message names the cause and, where there is one, the remedy."""


class InputError(Error, ValueError):
    """Bad arguments or a bad file."""


class ScanOverflowError(InputError, OverflowError):
    """A sum or product left the range of the output's type."""

    index: int
    """Where a running total first left it, as an index into the flattened `values`."""


class ResourceError(Error, RuntimeError):
    """Device, memory or disk."""


class CheckError(Error, RuntimeError):
    """A result failed its check."""


class SurewarpWarning(UserWarning):
    """A doubt about the input or the result."""


def error_for(message: str, exit_status: int, overflow_index: int | None) -> Error:
    if overflow_index is None:
        return {2: InputError, 3: ResourceError, 4: CheckError}.get(exit_status, Error)(message)
    error = ScanOverflowError(message)
    error.index = overflow_index
    return error


def wrong_type(name: str, value: object, expected: str) -> TypeError:
    return TypeError(f"cannot take {name}={reprlib.repr(value)}; it must be {expected}")


@contextmanager
def extra(name: str, purpose: str) -> Iterator[None]:
    """Around the imports of a library that comes with an optional extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = (
            f"{purpose} needs {str(error.name).partition('.')[0]}: pip install 'surewarp[{name}]'"
        )
        raise ModuleNotFoundError(message, name=error.name) from None
