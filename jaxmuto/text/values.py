"""Texts from Python's values and frames, and from JSON, which holds the same shapes."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from jaxmuto.errors import InputError
from jaxmuto.text.files import fault
from jaxmuto.text.frames import Columns, frame_columns
from jaxmuto.text.ids import complete_ids, numbered
from jaxmuto.text.parts import thinned
from jaxmuto.text.records import Request, as_text, column_key, running, table_texts
from jaxmuto.text.texts import Text, Texts

# Numbers stay as typed, so that the id 1.10 is not 1.1.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: "", strict=False)
JSON_START = re.compile(r'[\s\[]*+\{\s*+"[^"]*+"\s*+:|\s*+\[[\s\[]*+"(?:[^"\\]|\\.)*+"\s*+[,\]]')
_FILLED = re.compile(r"\S")


def json_values(path: Path, lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Each value with its line, whether the file has one a line or spreads one over many."""
    lines = iter(lines)
    for number, line in enumerate(lines, 1):
        try:
            if line and not line.isspace():
                yield number, _JSON.decode(line)
        except (json.JSONDecodeError, RecursionError):
            yield from _spread_values(path, "\n" * (number - 1) + "\n".join([line, *lines]))


def _spread_values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    line, start, end = 1, 0, 0
    while found := _FILLED.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = _JSON.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # In JSON Lines, a value that lacks its end is found out only on a later line.
            place = f"line {error.lineno}, column {error.colno}"
            raise fault(path, line, f"not valid JSON ({error.msg}: {place})") from None
        except RecursionError:
            raise fault(path, line, "the JSON is nested too deeply") from None
        yield line, value


def _is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, Mapping) for x in value)


def _record_columns(records: Iterable[Any], index: list[Any] | None = None) -> Columns:
    """Records as columns. A key that a record lacks is missing there, however others case it."""
    spellings: dict[str, str] = {}
    columns: dict[str, list[Any]] = {}

    @cache  # Most records have the same keys.
    def names(keys: tuple[Any, ...]) -> list[str]:
        known = [spellings.setdefault(column_key(str(key)), str(key)) for key in keys]
        return known if len(set(known)) == len(known) else list(map(str, keys))

    count = 0
    for count, record in enumerate(records, 1):
        for name, value in zip(names(tuple(record)), record.values(), strict=True):
            column = columns.setdefault(name, [])
            if len(column) < count - 1:
                column += [None] * (count - 1 - len(column))
            column.append(value)
    filled = [column + [None] * (count - len(column)) for column in columns.values()]
    return Columns(list(columns), filled, index)


def _as_table(whole: Mapping[Any, Any], request: Request) -> Columns | None:
    """The table that one mapping holds, in any of the orientations of pandas' `to_json`."""
    names, values = list(map(str, whole)), list(whole.values())
    if request.text_columns(names):
        if _is_records(values):
            index = list(values[request.text_columns(names)[0]])
            columns = [[column.get(key) for key in index] for column in values]
            return Columns(names, columns, index) if len(index) > 1 or len(names) > 1 else None
        if not all(isinstance(own, list) for own in values) or len(set(map(len, values))) > 1:
            return None
        is_tokens = len(names) == 1 and isinstance(running(as_text(values[0]) or ""), list)
        return None if is_tokens else Columns(names, values)
    columns_, rows = whole.get("columns"), whole.get("data")
    if isinstance(columns_, list) and isinstance(rows, list):
        if not all(isinstance(row, list) and len(row) == len(columns_) for row in rows):
            return None
        labels = whole.get("index")
        is_index = isinstance(labels, list) and len(labels) == len(rows)
        records = (dict(zip(map(str, columns_), row, strict=True)) for row in rows)
        return _record_columns(records, labels if is_index else None)
    if _is_records(values):
        return _record_columns(values, list(whole))
    wrapped = [value for value in values if _is_records(value)]
    return _record_columns(wrapped[0]) if len(wrapped) == 1 else None


def _list_texts(name: str, values: Sequence[Any], keys: Iterable[Any] | None = None) -> Texts:
    ids = numbered(len(values))
    if keys is not None:
        ids = complete_ids(list(map(str, keys)), range(1, len(values) + 1), name, "item")
    texts: list[Text] = []
    for id_, value in zip(ids, values, strict=True):
        if (text := as_text(value)) is None:
            kind = type(value).__name__
            raise InputError(
                f"{name}: text {id_} must be a string or a list of strings, not {kind}"
            )
        texts.append(text)
    # The rows of a table look like lists of tokens, but their cells hold whole sentences.
    widths = {-1 if isinstance(text, str) else len(text) for text in texts}
    if widths == {1} and any(" " in text[0] for text in texts):
        texts = [text[0] for text in texts]
    elif len(widths) == 1 and widths != {-1}:
        is_prose = {isinstance(running(list(cells)), str) for cells in zip(*texts[:5], strict=True)}
        if len(is_prose) > 1:
            raise InputError(
                f"{name} has rows of several cells, not lists of tokens; give a frame with a "
                "header, or its text column alone"
            )
    return Texts(name, ids, list(map(running, texts)), keys is not None)


def json_texts(path: Path, text: Iterable[str], request: Request) -> Texts:
    """The texts of JSON Lines or of JSON. In an array, positions stand for lines."""
    values = json_values(path, text)
    first = list(islice(values, 2))
    whole = first[0][1] if len(first) == 1 else None
    if isinstance(whole, dict) and (table := _as_table(whole, request)) is not None:
        count = max(map(len, table.values), default=0)
        return table_texts(str(path), table, request, range(1, count + 1))
    if isinstance(whole, list):
        first = list(enumerate(whole, 1))
    if not any(isinstance(value, dict) for _, value in first):
        return _list_texts(str(path), [value for _, value in chain(first, values)])
    lines: list[int] = []
    column = request.settings.text_column

    @cache
    def has_text(keys: tuple[str, ...]) -> bool:
        """Only the column's own name is sure to stay the text's, whatever records follow."""
        return [key for key in keys if column_key(key) == column_key(column)] == [column]

    def records() -> Iterator[dict[str, Any]]:  # One at a time, as they outweigh a short text.
        for line, value in chain(first, values):
            if not isinstance(value, dict):
                raise fault(path, line, f"expected a JSON object with the key {column!r}")
            lines.append(line)
            if request.hosts.count > 1 and has_text(tuple(value)):
                value[column] = thinned(value[column], line, request.hosts)
            yield value

    return table_texts(str(path), _record_columns(records()), request, lines)


def python_texts(source: Any, request: Request) -> Texts:
    """The texts of a frame, a series, records, a mapping from ids to texts, or a list."""
    if (frame := frame_columns(source)) is not None:
        if len(frame.names) == 1:
            frame = frame._replace(names=[request.settings.text_column])
        return table_texts("the frame", frame, request)
    if isinstance(source, Mapping):
        if (table := _as_table(source, request)) is not None:
            return table_texts("the mapping", table, request)
        return _list_texts("the mapping", list(source.values()), source)
    if hasattr(source, "to_pylist"):  # Arrow's arrays and batches
        source = source.to_pylist()
    elif getattr(source, "shape", ())[1:] == (1,) and hasattr(source, "ravel"):
        source = source.ravel().tolist()
    if not isinstance(source, Iterable) or isinstance(source, Set | bytes):
        raise InputError(f"expected a path or a list of texts, not {type(source).__name__}")
    values = list(source)
    if _is_records(values):
        return table_texts("the list", _record_columns(values), request)
    return _list_texts("the list", values)
