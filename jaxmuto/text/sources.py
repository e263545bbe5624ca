"""A file of any supported format, or Python values, as texts with ids."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from jaxmuto.errors import InputError
from jaxmuto.paths import typed_path
from jaxmuto.text import conllu, records
from jaxmuto.text.files import read_lines, suffix
from jaxmuto.text.ids import complete_ids, numbered
from jaxmuto.text.records import Text
from jaxmuto.text.settings import Format, ReadSettings
from jaxmuto.text.tei import read_tei

_FORMATS: dict[str, Format] = {
    ".conllu": "conllu",
    ".csv": "csv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".tei": "tei",
    ".tsv": "tsv",
    ".xml": "tei",
}
_JSON_START = re.compile(r'\s*\[?\s*\{\s*"[^"]*"\s*:')


@dataclass(frozen=True)
class Texts:
    """What a source holds, in its order."""

    name: str
    """How messages call the source."""
    ids: list[str]
    texts: list[Text]
    has_ids: bool = False
    """Whether any id comes from the source rather than from a position."""
    annotated: list[conllu.Annotated] | None = None
    """The sentences behind the texts, in CoNLL-U and TEI."""
    is_lines: bool = False


def as_path(source: object) -> Path | None:
    """`source` as a path, if it is one. A lone string is a path, never a text."""
    if not isinstance(source, str | os.PathLike):
        return None
    name = os.fspath(source)
    if not name or "\n" in name or "\0" in name:
        raise InputError("a string is taken as the name of a file; put texts in a list")
    return typed_path(name)


def is_conllu(head: Sequence[str]) -> bool:
    """Whether the first lines of a file are those of CoNLL-U."""
    first = next((line for line in head if line.strip() and not line.startswith("#")), "")
    return first[:1].isdecimal() and first.count("\t") == conllu.COLUMNS - 1


def _format_of(head: Sequence[str], settings: ReadSettings) -> Format:
    """The format of a file whose name does not tell, such as a pipe or Excel's `.txt`."""
    first = next((line for line in head if line.strip()), "")
    if _JSON_START.match(first):
        return "jsonl"
    if is_conllu(head):
        return "conllu"
    header = records.find_header([first], settings)
    is_table = header and len(header.names) > 1 and ("\t" in first or " " not in first)
    return "csv" if is_table else "lines"


def _from_sentences(path: Path, sentences: list[conllu.Annotated]) -> Texts:
    typed = [sentence.id for sentence in sentences]
    ids = complete_ids(typed, [sentence.line for sentence in sentences], path)
    return Texts(str(path), ids, [s.forms for s in sentences], any(typed), sentences)


def named_format(path: Path, settings: ReadSettings) -> Format:
    """The format that the settings or the file's name give; `auto` if neither does."""
    return _FORMATS.get(suffix(path), "auto") if settings.format == "auto" else settings.format


def _read_file(path: Path, settings: ReadSettings) -> Texts:
    format_ = named_format(path, settings)
    if format_ == "tei":
        return _from_sentences(path, read_tei(path))
    rest = read_lines(path, settings.encoding)
    head = list(islice(rest, records.HEAD_LINES))
    lines = chain(head, rest)
    if format_ == "auto":
        format_ = _format_of(head, settings)
    if format_ == "conllu":
        return _from_sentences(path, list(conllu.read_conllu(path, lines)))
    if format_ == "lines":
        texts: list[Text] = list(lines)
        return Texts(str(path), numbered(len(texts)), texts, is_lines=True)
    if format_ == "jsonl":
        rows = list(records.read_json(path, lines, settings))
    else:
        rows = list(records.read_table(path, list(lines), settings))
    typed = [row.id for row in rows]
    ids = complete_ids(typed, [row.line for row in rows], path)
    return Texts(str(path), ids, [row.text for row in rows], any(typed))


def _as_text(value: Any, id_: str) -> Text:
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and value != value):  # pandas' empty cell
        return ""
    if isinstance(value, Iterable) and not isinstance(value, Mapping | Set | bytes):
        tokens = list(value)
        if all(isinstance(token, str) for token in tokens):
            return [str(token) for token in tokens]
    raise InputError(
        f"text {id_} must be a string or a list of strings, not {type(value).__name__}"
    )


def _read_values(source: Any) -> Texts:
    if hasattr(source, "columns"):
        raise InputError("pass one column of the table, such as frame['text'], not all of it")
    if not isinstance(source, Iterable) or isinstance(source, Set | bytes):
        raise InputError(f"expected a path or a list of texts, not {type(source).__name__}")
    has_ids = isinstance(source, Mapping)
    values = list(source.values() if isinstance(source, Mapping) else source)
    ids = numbered(len(values))
    if has_ids:
        ids = complete_ids([str(key) for key in source], range(1, len(values) + 1), "the mapping")
    texts = [_as_text(value, id_) for id_, value in zip(ids, values, strict=True)]
    return Texts("the list", ids, texts, has_ids)


def read_texts(source: Any, settings: ReadSettings) -> Texts:
    """Read a file, a mapping from ids to texts, or texts that get numbered from 1."""
    path = as_path(source)
    return _read_values(source) if path is None else _read_file(path, settings)


def is_blank(text: Text) -> bool:
    """Whether a text holds nothing but white space."""
    return not (text.strip() if isinstance(text, str) else text)


def filled_length(texts: Sequence[Text]) -> int:
    """The number of texts, not counting the blank ones at the end."""
    return next((i for i in range(len(texts), 0, -1) if not is_blank(texts[i - 1])), 0)
