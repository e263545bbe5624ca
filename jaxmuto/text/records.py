"""Texts with ids from JSON Lines, CSV and TSV."""

import csv
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.text.files import fault, quote
from jaxmuto.text.normalise import clean
from jaxmuto.text.settings import ReadSettings

logger = logging.getLogger(__name__)

Text = str | list[str]
"""Running text, or its tokens."""
_Keys = Callable[[tuple[str, ...]], tuple[str, str | None]]
"""From the keys of an object to those of its text and its id."""

HEAD_LINES = 50
_SAMPLED_LINES = 200
_DELIMITERS = "\t,;|"
_NO_DELIMITER = "\0"
# Numbers stay as typed, so that the id 1.10 is not 1.1.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: "", strict=False)


class Record(NamedTuple):
    line: int
    id: str
    text: Text


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def _key(name: str) -> str:
    return clean(name).strip().casefold()


def _columns(names: Sequence[str], settings: ReadSettings) -> tuple[int, int | None]:
    """The positions of the text and the id among `names`."""

    def find(wanted: str, option: str, required: bool) -> int | None:
        found = [i for i, name in enumerate(names) if name == wanted]
        found = found or [i for i, name in enumerate(names) if _key(name) == _key(wanted)]
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are called {wanted!r}; rename all but one")
        if not found and required:
            raise InputError(
                f"no {wanted!r} among {quote(', '.join(names))}; name the right one with {option}"
            )
        return found[0] if found else None

    text = find(settings.text_column, "--text-column", True)
    assert text is not None
    return text, find(settings.id_column, "--id-column", settings.id_column != "id")


def _from_json(value: Any, settings: ReadSettings, keys_of: _Keys) -> tuple[str, Text]:
    if not isinstance(value, dict):
        raise InputError(f"expected a JSON object with the key {settings.text_column!r}")
    text_key, id_key = keys_of(tuple(value))
    text, id_ = value[text_key], value.get(id_key)
    text, id_ = "" if text is None else text, "" if id_ is None else id_
    if not isinstance(text, str) and not (
        isinstance(text, list) and all(isinstance(token, str) for token in text)
    ):
        raise InputError(f"{settings.text_column!r} must be a string or a list of tokens")
    if not isinstance(id_, str):
        raise InputError(f"{settings.id_column!r} must be a string or a number")
    return id_, text


def _decode(path: Path, line: int, text: str) -> Any:
    try:
        return _JSON.decode(text)
    except json.JSONDecodeError as error:
        reason = f"not valid JSON ({error.msg}, column {error.colno})"
        raise fault(path, line + error.lineno - 1, reason) from None
    except RecursionError:
        raise fault(path, line, "the JSON is nested too deeply") from None


def read_json(path: Path, lines: Iterable[str], settings: ReadSettings) -> Iterator[Record]:
    """One object a line, or one array of objects, whose positions then stand for lines."""

    @lru_cache  # Most objects of a file have the same keys.
    def keys_of(names: tuple[str, ...]) -> tuple[str, str | None]:
        text_at, id_at = _columns(names, settings)
        return names[text_at], None if id_at is None else names[id_at]

    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for number, line in filled:
        values: Iterable[tuple[int, Any]]
        if line.lstrip().startswith("["):
            whole = "\n".join(chain([line], (rest for _, rest in filled)))
            values = enumerate(_decode(path, number, whole), 1)
        else:
            values = [(number, _decode(path, number, line))]
        for position, value in values:
            try:
                yield Record(position, *_from_json(value, settings, keys_of))
            except InputError as error:
                raise fault(path, position, str(error)) from None


def split_row(line: str, delimiter: str) -> list[str]:
    """The cells of one line, unquoted if the line is quoted as a spreadsheet would do it."""
    if '"' in line:
        try:
            return next(csv.reader([line], delimiter=delimiter, strict=True))
        except csv.Error:
            pass
    return line.split(delimiter)


def common_delimiter(lines: Sequence[str], marks: Iterable[str]) -> str | None:
    """The first of `marks` that half of the lines hold; None stands for white space."""
    sample = lines[:: len(lines) // _SAMPLED_LINES + 1]
    return next((m for m in marks if 2 * sum(m in line for line in sample) >= len(sample)), None)


def find_header(head: Sequence[str], settings: ReadSettings) -> Header | None:
    """The first row that names the text column. Whatever stands above it is a title."""
    wanted = _key(settings.text_column)
    for number, line in enumerate(head[:HEAD_LINES], 1):
        for delimiter in (_NO_DELIMITER, *_DELIMITERS):
            names = split_row(line, delimiter)
            if wanted in map(_key, names):
                return Header(number, delimiter, names)
    return None


def _rows(path: Path, lines: list[str], header: Header) -> list[tuple[int, list[str]]]:
    """The rows beneath the header, each with its first line."""
    body = lines[header.line :]
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    reader = csv.reader(
        (f"{line}\n" for line in body),
        delimiter=header.delimiter,
        strict=True,
        skipinitialspace=header.delimiter != "\t",
    )
    rows, start = [], header.line + 1
    try:
        for row in reader:
            rows.append((start, row))
            start = header.line + reader.line_num + 1
    except csv.Error as error:
        # Many programs write TSV with no quoting at all, and then each line is a whole row.
        if not _is_plain_tsv(body, header):
            reason = f"a quoted cell does not end properly ({error}); write a quote in a cell twice"
            raise fault(path, start, reason) from None
    else:
        # An open quote in such a file must not swallow the rows up to the next quote.
        if len(rows) == len(body) or not _is_plain_tsv(body, header):
            return rows
    return [(number, line.split("\t")) for number, line in enumerate(body, header.line + 1)]


def _is_plain_tsv(body: list[str], header: Header) -> bool:
    tabs = len(header.names) - 1
    return header.delimiter == "\t" and all(line.count("\t") == tabs for line in body if line)


def read_table(path: Path, lines: list[str], settings: ReadSettings) -> Iterator[Record]:
    """The rows of a CSV or TSV file, whose delimiter is the one that its header uses."""
    header = find_header(lines, settings)
    if header is None:
        first = next((line for line in lines if line.strip()), None)
        if first is None:
            return
        raise InputError(
            f"{path} has no column {settings.text_column!r} (it starts {quote(first)}); "
            "add a header row, or name the column with --text-column"
        )
    try:
        text_at, id_at = _columns(header.names, settings)
    except InputError as error:
        raise fault(path, header.line, str(error)) from None
    if any(line.strip() for line in lines[: header.line - 1]):
        logger.info("%s: the header is on line %d; what is above is skipped", path, header.line)
    named = max(i for i, name in enumerate(header.names) if name.strip()) + 1
    for number, row in _rows(path, lines, header):
        # A lone `""` is how a table of one column writes an empty document.
        is_blank = not "".join(row).strip() and not (row == [""] and named == 1)
        if is_blank or (row == header.names and named > 1):
            continue
        if len(row) <= max(text_at, id_at or 0) or "".join(row[named:]).strip():
            raise fault(
                path,
                number,
                f"{len(row)} cells where the header has {named}; "
                f"put quotes round text that holds {header.delimiter!r} or a line break",
            )
        yield Record(number, "" if id_at is None else row[id_at].strip(), row[text_at])
