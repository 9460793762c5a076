"""What every job takes, and how it reports: errors, notices and progress."""

import enum
import logging
import os
from collections.abc import Callable
from typing import TypeAlias, TypedDict, TypeVar

FileName: TypeAlias = str | os.PathLike[str]

_logger = logging.getLogger("surewarp")


class RunOptions(TypedDict, total=False):
    """The keywords of every job."""

    device: str | int
    """One of auto (the default), cpu, gpu and opencl:P:D, or a position in `cards()`."""
    device_memory: int
    """The most bytes to allocate on a GPU."""
    threads: int
    progress: Callable[[str, int, int], object] | None
    """Called, on any thread, with the stage, the work done and the total, or 0 if unknown."""


class Error(Exception):
    """The message names the cause and, where there is one, the remedy."""


class InputError(Error, ValueError):
    """Bad arguments or a bad file."""


class ScanOverflowError(InputError, OverflowError):
    """A sum or product left the range of the output's type."""

    index: int
    """The first output that is out of range."""


class ResourceError(Error, RuntimeError):
    """Device, memory or disk."""


class CheckError(Error, RuntimeError):
    """A result failed its check."""


def error_of(exit_status: int, message: str, overflow_index: int | None) -> Error:
    if overflow_index is None:
        return {2: InputError, 3: ResourceError, 4: CheckError}.get(exit_status, Error)(message)
    error = ScanOverflowError(message)
    error.index = overflow_index
    return error


def log_notice(message: str) -> None:
    warning = message.removeprefix("warning: ")
    _logger.log(logging.INFO if warning == message else logging.WARNING, "%s", warning)


Choice = TypeVar("Choice", bound=enum.Enum)


def choose(choices: type[Choice], name: str) -> Choice:
    if name.lower() not in choices.__members__:
        raise InputError(f"{name!r} is not one of: {', '.join(choices.__members__)}")
    return choices[name.lower()]
