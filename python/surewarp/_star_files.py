"""Rows of l, b and r from a file. The library reads plain text, and astropy its own formats."""

import importlib.util
import os
import re
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from . import _native
from ._call import FileName, warn
from ._catalogues import Asked, rows_of_columns, star_rows
from ._errors import InputError, extra
from ._estimates import Numbers
from ._star_column import Cells, Column, needs_conversion

# Text that describes its own columns.
_DESCRIBED = re.compile(
    rb"""\A\W*%ECSV
    | ^\|[ -]*(double|real|float|int|long|char|[cdfilr])[ -]*\|  # IPAC's
    | Byte-by-byte\ Description                                 # that of the journals and CDS
    | ^\d*[NS](\t\d*[NS])+\r?$                                  # RDB
    | \A\#\ +1\ \w+.*\n\#\ +\d                                  # SExtractor's
    """,
    re.MULTILINE | re.VERBOSE,
)
_HEAD_BYTES = 1 << 16


def _identified(path: Path) -> str | None:
    """astropy's name for a format that the file's start or its suffix shows, but for plain text."""
    from astropy.io import registry
    from astropy.table import Table
    from astropy.utils.data import get_readable_fileobj

    with get_readable_fileobj(path, encoding="binary") as file:
        head = file.read(_HEAD_BYTES)
        file.seek(0)
        formats = registry.identify_format("read", Table, str(path), file, [file], {})
    own = [str(name) for name in formats if name not in ("ascii.csv", "ascii.tsv")]
    return own[0] if own else "ascii" if _DESCRIBED.search(head) else None


def _votable(path: Path) -> Any:
    """`Table.read` would drop the columns' coordinate systems."""
    from astropy.io.votable import parse

    document = parse(os.fspath(path))
    if len(tables := list(document.iter_tables())) != 1:
        raise ValueError(f"it holds {len(tables)} tables")
    table = tables[0].to_table(use_names_over_ids=True)
    systems = {each.ID: each for each in document.iter_coosys()}
    for field, column in zip(tables[0].fields, table.itercols(), strict=True):
        if system := systems.get(field.ref or (len(systems) == 1 and next(iter(systems)))):
            column.meta["frame"] = f"{system.system or ''} {system.equinox or ''}"
    return table


def _read(path: Path, format: str, separator: str | None) -> Any:
    with extra("astro", f"reading {path}"):
        from astropy.table import Table
        from astropy.units import UnitsWarning

    options = {} if separator is None else {"delimiter": separator}
    if format in ("ascii", "ascii.csv", "ascii.ecsv"):
        options["encoding"] = "utf-8-sig"
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", UnitsWarning)  # only those of three columns matter
        warnings.filterwarnings("error", ".*(multiple tables|truncated)")
        try:
            table = (
                _votable(path)
                if format == "votable"
                else Table.read(path, format=format, **options)
            )
        except (MemoryError, ImportError):
            raise
        except Exception as error:  # each reader has its own kinds
            cause = str(error).strip().partition("\n")[0].rstrip(".:")
            raise InputError(
                f"astropy cannot read {path} as {format}: {cause}; name its `format`, or read it "
                "with `Table.read` and pass the table"
            ) from error
    for doubt in doubts:
        if issubclass(doubt.category, UserWarning):
            warn(f"{path}: {doubt.message}")
    return table


def _text_columns(read: Callable[..., Any], asked: Asked) -> list[Column]:
    """Only the columns that turn out to matter are read, each by itself."""
    read = partial(
        read, _native.star_text, columns=list(asked.values() if isinstance(asked, dict) else asked)
    )

    def cells(position: int) -> Cells:
        _, texts, lines = read(column=position)
        # VizieR puts the units below the titles, and a rule below those.
        if len(texts) > 1 and re.fullmatch("-+", texts[1]):
            return Cells(texts[2:], lines[2:], texts[0])
        return Cells(texts, lines, "")

    titles = enumerate(read()[0])
    return [
        Column(title or f"column {k + 1}", cells=cache(partial(cells, k))) for k, title in titles
    ]


def read_star_file(
    file: FileName,
    asked: Asked,
    format: str | None,
    layout: dict[str, Any],
    read: Callable[..., Any],
) -> Numbers:
    """`read` calls one of the library's readers on the file."""
    path, refusal = Path(file), None
    if isinstance(asked, dict) and set(asked) == {"l", "b", "distance"}:
        plain: list[str] | None = [asked["l"], asked["b"], asked["distance"]]
    else:
        plain = None if isinstance(asked, dict) or any(map(needs_conversion, asked)) else asked
    # It can be read twice, and astropy will not take its name for an address.
    is_file = path.is_file() and os.access(path, os.R_OK)
    if format is None and plain is not None:
        try:
            rows: Numbers = read(_native.read_stars, columns=plain)
            return rows.reshape(-1, 3)
        except InputError as error:
            if not is_file:
                raise
            refusal = error
    if not is_file:
        raise InputError(f"cannot read {path}; it must be a file")
    if format is None and importlib.util.find_spec("astropy"):
        format = _identified(path)
    if format is None:
        try:
            columns = _text_columns(read, asked)
        except InputError as error:
            raise refusal or error from None
        # What is wrong with a plain table of l, b and r, the library has said best.
        if refusal and not any(needs_conversion(column.title) for column in columns):
            raise refusal
        convert = partial(rows_of_columns, columns)
    elif layout["header"] is not None or layout["comments"] is not None:
        raise InputError(f"astropy reads {path}, and takes neither `header` nor `comments`")
    else:
        convert = partial(star_rows, _read(path, format, layout["separator"]))
    try:
        return convert(asked)
    except InputError as error:
        raise (
            error if str(error).startswith(str(file)) else InputError(f"{path}: {error}")
        ) from None
