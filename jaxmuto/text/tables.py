"""Tab-separated tables in which users' ids and words stay text."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from jaxmuto.text.files import write_lines

# Leading apostrophes count too, so that the guard can always be told from the text and removed.
_FORMULA = re.compile(r"'*+\s*+[-+=@]")
_NUMBER = re.compile(r"[-+][0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_NEEDS_QUOTES = re.compile('[\t\n\r"]')


def quoted(text: str) -> str:
    """A cell in quotes, as CSV has it."""
    return '"' + text.replace('"', '""') + '"'


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that `write_table` puts before a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        value = f"'{value}"
    return quoted(value) if _NEEDS_QUOTES.search(value) else value


def table_line(row: Iterable[object]) -> str:
    """One row of `write_table`."""
    return "\t".join(map(_cell, row))


def write_table(path: Path | str, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a TSV file that is whole or untouched.

    A string is written as typed, `007` included, with two exceptions. One that a spreadsheet
    would run as a formula gets an apostrophe in front. One with a tab, a line break or a quote is
    quoted as in CSV, which spreadsheets, pandas and Python's `csv` all undo.
    """
    write_lines(path, map(table_line, chain([header], rows)))
