"""The other columns of a table, as plain values that JSON can hold."""

import datetime
import json
import math
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import Any

Value = str | int | float | bool | None
Metadata = dict[str, list[Value]]
"""Each column's values under its name, with one value for each document."""

_MISSING = re.compile(r"|-|#?n/a|nan?|none|null|#[a-z/0]+[!?]", re.IGNORECASE)
_TRUTH = {"true": True, "false": False}
# `007` and a code of twenty digits are labels, not amounts.
_WHOLE = r"(?:0|[1-9][0-9]{0,14})"
_NUMBER_STYLES = {
    (point, marks): re.compile(
        rf"[-+]?(?:(?:{_WHOLE}|[1-9][0-9]{{0,2}}(?:[{marks}][0-9]{{3}}){{1,4}})(?:[{point}][0-9]*)?"
        rf"|[{point}][0-9]+)(?:[eE][-+]?[0-9]{{1,2}})?"
    )
    for point, marks in ((".", ", '"), (",", ". '"))
}
"""The decimal mark, and the marks that may group thousands beside it."""
_MIDNIGHT = re.compile(r"(?<=^[0-9]{4}-[0-9]{2}-[0-9]{2})[ T]00:00:00$")


def plain(value: Any) -> Value:
    """A cell of a frame as JSON has it. Dates become ISO text, and nested values JSON text."""
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays
        value = value.tolist()
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)  # One label, however its accents were typed.
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return _MIDNIGHT.sub("", str(value)) if isinstance(value, datetime.date) else str(value)


def number_readings(texts: Collection[str]) -> list[dict[str, float]]:
    """The value of each text, first with a decimal point and then with a comma, if all have one."""
    plain_digits = {text: unicodedata.normalize("NFKC", text[:40]) for text in texts}
    return [
        {text: float(digits.translate(table)) for text, digits in plain_digits.items()}
        for (point, marks), pattern in _NUMBER_STYLES.items()
        for table in [str.maketrans(point, ".", marks)]
        if all(map(pattern.fullmatch, plain_digits.values()))
    ]


def parsed(column: Sequence[Any]) -> list[Value]:
    """A column that a file holds as text. It becomes numbers or truth values if all of it is."""
    cells = [plain(cell) for cell in column]
    texts = {cell: str(cell).strip() for cell in set(cells) if cell is not None}
    filled = {cell: text for cell, text in texts.items() if not _MISSING.fullmatch(text)}
    readings = number_readings(filled.values()) if filled else []
    # `1.500` is taken as programs write it. `1,500` alone may be either, and so stays text.
    if len(readings) > 1 and any("," in text for text in filled.values()):
        readings = []
    values: Mapping[Any, Value]
    if readings:
        numbers = readings[0]
        kind = int if all(x.is_integer() and abs(x) < 2**53 for x in numbers.values()) else float
        values = {cell: kind(numbers[text]) for cell, text in filled.items()}
    elif filled and all(text.lower() in _TRUTH for text in filled.values()):
        values = {cell: _TRUTH[text.lower()] for cell, text in filled.items()}
    else:  # Among labels, `NA` is Namibia.
        values = {cell: _MIDNIGHT.sub("", text) or None for cell, text in texts.items()}
    return list(map(values.get, cells))


def stacked(parts: Sequence[Metadata], lengths: Sequence[int]) -> Metadata:
    """The rows of all parts, with None where a part lacks a column."""
    columns: Metadata = {name: [] for part in parts for name in part}
    for name, column in columns.items():
        for part, length in zip(parts, lengths, strict=True):
            column += part.get(name) or [None] * length
        kinds = {isinstance(value, str) for value in column if value is not None}
        if len(kinds) > 1:  # What is a number in one file only is a label.
            columns[name] = [None if value is None else str(value) for value in column]
    return columns
