"""The rows of a dictionary or a lexicon, from delimited text, a workbook, Parquet or a frame."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from jaxmuto.text.frames import Columns
from jaxmuto.text.records import as_label
from jaxmuto.text.rows import (
    HEAD_LINES,
    Row,
    common_delimiter,
    split_row,
    stored_frame,
    workbook_sheets,
)
from jaxmuto.text.tables import unguarded
from jaxmuto.text.values import JSON_START, json_values

NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?")


def _cell(value: Any) -> str:
    """A value as a cell of text would list it."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | set | frozenset):
        return " ; ".join(map(as_label, value))
    return as_label(value)


def frame_rows(frame: Columns) -> list[Row]:
    """A frame's header and rows, as text."""
    rows = [frame.names, *zip(*frame.values, strict=True)]
    return [(number, list(map(_cell, row))) for number, row in enumerate(rows, 1)]


def binary_rows(data: bytes, path: Path) -> list[Row] | None:
    """The rows of a workbook's longest sheet, or of Parquet; None for any other file."""
    if (frame := stored_frame(data, path)) is not None:
        return frame_rows(frame)
    if (sheets := workbook_sheets(data, path)) is None:
        return None
    rows = max(sheets.values(), key=len, default=[])
    return [(number, [cell.strip() for cell in cells]) for number, cells in rows]


def json_rows(lines: Sequence[str], path: Path) -> list[Row] | None:
    """The rows of JSON that is one mapping, or pairs, or records; None for any other text."""
    if not JSON_START.match("\n".join(lines[:HEAD_LINES])):
        return None
    items: list[Any] = [value for _, value in json_values(path, lines)]
    if len(items) == 1:
        items = items[0] if isinstance(items[0], list) else list(items[0].items())
    if all(isinstance(item, dict) for item in items):
        names = list(dict.fromkeys(name for item in items for name in item))
        items = [names, *([item.get(name) for name in names] for item in items)]
    rows = (item if isinstance(item, list | tuple) else [item] for item in items)
    return [(number, list(map(_cell, row))) for number, row in enumerate(rows, 1)]


def cells_of(line: str, delimiter: str | None) -> list[str]:
    """The cells of a line, without the quotes and apostrophes that guard them."""
    if delimiter is None:
        return line.split()
    if '"' not in line and "'" not in line:
        return list(map(str.strip, line.split(delimiter)))
    if delimiter == "\t":  # Unquoted one by one, since a lone `"` is a word or a tag.
        cells = [split_row(cell, delimiter)[0] for cell in line.split(delimiter)]
    else:
        cells = split_row(line, delimiter)
    return [unguarded(cell.strip()) for cell in cells]


def text_rows(lines: Sequence[str], marks: Iterable[str]) -> tuple[list[Row], str | None]:
    """The rows of text, and the one of `marks` that delimits them.

    A line that starts with `#` is a comment, unless `#` starts a word that has a cell to itself.
    """
    delimiter = common_delimiter([x for x in lines if x.strip() and x[0] != "#"], marks)

    def is_comment(line: str) -> bool:
        word, *others = cells_of(line, delimiter)
        return not (delimiter and any(others) and " " not in word)

    rows = [
        (number, cells_of(line, delimiter))
        for number, line in enumerate(lines, 1)
        if not (line.startswith("#") and is_comment(line))
    ]
    return rows, delimiter
