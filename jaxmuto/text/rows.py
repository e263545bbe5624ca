"""Rows of cells from delimited text and from workbooks, and the header among them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, tee
from pathlib import Path
from typing import NamedTuple

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.text.files import NoTextError, fault
from jaxmuto.text.frames import Columns, frame_columns

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""
IsHeader = Callable[[list[str]], bool]

HEAD_LINES = 50
DELIMITERS = "\t,;|"
_NO_DELIMITER = "\0"
_SAMPLED_LINES = 200
_WORKBOOK = re.compile(rb"\xd0\xcf\x11\xe0|PK\x03\x04.*?(?:xl/workbook|opendocument\.spread)", re.S)


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def split_row(line: str, delimiter: str) -> list[str]:
    """The cells of one line, unquoted if the line is quoted as a spreadsheet would do it."""
    if '"' in line and len(delimiter) == 1:
        try:
            padded = delimiter not in "\t "
            return next(
                csv.reader([line], delimiter=delimiter, strict=True, skipinitialspace=padded)
            )
        except csv.Error:
            pass
    return line.split(delimiter)


def common_delimiter(lines: Sequence[str], marks: Iterable[str]) -> str | None:
    """The first of `marks` that half of the lines hold; None stands for white space."""
    sample = lines[:: len(lines) // _SAMPLED_LINES + 1]
    return next((m for m in marks if 2 * sum(m in line for line in sample) >= len(sample)), None)


def width(cells: Sequence[str]) -> int:
    """The number of cells up to the last one that is filled."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def header_position(rows: Iterable[list[str]], is_header: IsHeader) -> int | None:
    """The first row that passes for a header and has only titles right above it.

    Beneath a row of its own width it is a row of data that happens to hold a column's name.
    """
    widest = 0
    for position, cells in zip(range(HEAD_LINES), rows, strict=False):
        if (widest < width(cells) or not widest) and is_header(cells):
            return position
        filled = sum(bool(cell.strip()) for cell in cells)
        if filled != 1 and not "".join(cells).startswith("# "):
            widest = max(widest, width(cells)) if filled else 0
    return None


def find_header(lines: Sequence[str], is_header: IsHeader) -> Header | None:
    """The header of delimited text, whose delimiter is the one that makes it a header."""
    found = [
        Header(at + 1, delimiter, split_row(lines[at], delimiter))
        for delimiter in (_NO_DELIMITER, *DELIMITERS)
        for at in [header_position((split_row(line, delimiter) for line in lines), is_header)]
        if at is not None
    ]
    return min(found, key=lambda header: header.line, default=None)


def rows_beneath(
    header: Header,
    lines: Iterable[str],
    path: Path,
    make_row: Callable[[int, list[str]], Row] = lambda number, cells: (number, cells),
) -> list[Row]:
    """The rows of delimited text, whose lines are read once and not held.

    The `csv` module splits them, since polars takes a broken row for a short one, rejects a
    stray quote inside a cell, and names no line.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    body, behind = tee(islice(lines, header.line, None))
    is_tsv, tabs = header.delimiter == "\t", len(header.names) - 1
    ended = (f"{line}\n" for line in body)
    reader = csv.reader(ended, delimiter=header.delimiter, strict=True, skipinitialspace=not is_tsv)
    rows: list[Row] = []
    # Many programs write TSV with no quoting at all, and then each line is a whole row.
    unquoted: list[Row] | None = [] if is_tsv else None

    def follow(own: Iterable[str], row: Row | None) -> None:
        """Read the lines of a row again without quoting, for as long as they make a table."""
        nonlocal unquoted
        for number, line in enumerate(own, start):
            if unquoted is None or (line and line.count("\t") != tabs):
                unquoted = None
            elif row and row[0] == number and '"' not in line:
                unquoted.append(row)
            else:
                unquoted.append(make_row(number, line.split("\t")))

    start = header.line + 1
    try:
        for cells in reader:
            end = header.line + reader.line_num + 1
            rows.append(make_row(start, cells))
            follow(islice(behind, end - start), rows[-1])
            start = end
    except csv.Error as error:
        del body, ended, reader  # Or `tee` would keep the rest of the lines for them.
        follow(behind, None)
        if unquoted is None:
            reason = f"a quoted cell does not end properly ({error}); write a quote in a cell twice"
            raise fault(path, start, reason) from None
        return unquoted
    # An open quote in such a file must not swallow the rows up to the next quote.
    return rows if unquoted is None or len(rows) == len(unquoted) else unquoted


def workbook_sheets(data: bytes, path: Path) -> dict[str, list[Row]] | None:
    """The rows of each visible sheet, if the file is an Excel or OpenDocument workbook."""
    if not _WORKBOOK.match(data):
        return None
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
        cells = {
            s.name: s.to_polars().fill_null("").rows() for s in sheets if s.visible == "visible"
        }
    except fastexcel.FastExcelError:
        raise NoTextError(f"{path} is damaged, locked or no workbook; export it as CSV") from None
    return {name: list(enumerate(map(list, rows), 1)) for name, rows in cells.items()}


def stored_frame(data: bytes, path: Path) -> Columns | None:
    """The columns of a file, if it is Parquet or Arrow (Feather)."""
    if not data.startswith((b"PAR1\x15", b"ARROW1\0")):
        return None
    import polars as pl

    try:
        frame = (pl.read_parquet if data.startswith(b"PAR1") else pl.read_ipc)(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(f"cannot read {path}: it is truncated or damaged") from None
    return frame_columns(frame)
