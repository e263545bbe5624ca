"""A table of any origin as texts: which column is the text, which the id, and what is left."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from jaxmuto.errors import InputError
from jaxmuto.exchange import ALONE, Hosts
from jaxmuto.text import metadata
from jaxmuto.text.code_pages import CODE_PAGES
from jaxmuto.text.files import NoTextError, fault, quote
from jaxmuto.text.frames import Columns, is_missing
from jaxmuto.text.ids import complete_ids, numbered
from jaxmuto.text.languages import language_code
from jaxmuto.text.normalise import clean
from jaxmuto.text.parts import thinned
from jaxmuto.text.rows import (
    DELIMITERS,
    HEAD_LINES,
    Row,
    find_header,
    header_position,
    rows_beneath,
    width,
)
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.texts import Text, Texts

logger = logging.getLogger(__name__)

_SPACES_IN_PROSE = 3
_SAVED_INDEX = ("", "unnamed: 0", "__index_level_0__")
"""What pandas' index is called once it has been saved."""


def column_key(name: str) -> str:
    """The spelling under which a column is looked up."""
    return clean(name).strip().casefold()


@dataclass(frozen=True)
class Request:
    """What is asked of a source."""

    settings: ReadSettings
    language: str = ""
    """The label of its language, if it has only one."""
    language_column: str | None = None
    hosts: Hosts = ALONE
    """A reader may let go of a record's text, if `parts.thinned` gives it to another host."""

    def text_columns(self, names: Sequence[str]) -> list[int]:
        """The text column or, in a table with a column for each language, the language's."""
        found = _positions(names, self.settings.text_column)
        if found or not self.language or self.settings.text_column != "text":
            return found
        labels = (self.language, language_code(self.language))
        spellings = [form.format(label) for label in labels for form in ("text_{}", "{}_text")]
        # A bare code is a column's name only beside another: in `1,de,Hallo` it is a cell.
        codes = {name.strip().lower() for name in names} & (CODE_PAGES.keys() - {"id", labels[1]})
        spellings += [label for label in labels if codes and label != self.settings.id_column]
        return next(filter(None, (_positions(names, name) for name in spellings)), [])

    def is_header(self, cells: list[str]) -> bool:
        """Whether a row names the text column."""
        return bool(self.text_columns(cells))

    def no_text(self, name: Path | str, names: Sequence[str]) -> NoTextError:
        """The error for a table that lacks the text column."""
        return NoTextError(
            f"{name} has no column {self.settings.text_column!r}, only {_listed(names)}; "
            "name the right one with --text-column, or add a header row"
        )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(quote, names[:20])) + "..." * (len(names) > 20)


def _positions(names: Sequence[str], wanted: str) -> list[int]:
    key = column_key(wanted)
    exact = [i for i, name in enumerate(names) if name == wanted]
    return exact or [
        i for i, name in enumerate(names) if len(name) < 200 and column_key(name) == key
    ]


def _only(found: list[int], names: Sequence[str], name: str) -> int | None:
    if len(found) > 1:
        raise InputError(
            f"{name}: {len(found)} columns are called {names[found[0]]!r}; rename all but one"
        )
    return found[0] if found else None


def as_text(value: Any) -> Text | None:
    """A value as running text or as tokens; None if it is neither. A missing text is empty."""
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    if isinstance(value, Iterable) and not isinstance(value, Mapping | Set | bytes):
        tokens = list(value)
        if all(isinstance(token, str) for token in tokens):
            return list(map(str, tokens))
    return None


def running(text: Text) -> Text:
    """A list of sentences or paragraphs as running text. A list of tokens stays as it is."""
    start = [] if isinstance(text, str) else text[:5]
    is_prose = start and "".join(start).count(" ") >= _SPACES_IN_PROSE * len(start)
    return "\n".join(text) if is_prose else text


def as_label(value: Any) -> str:
    """An id or a language as text. pandas turns 7 into 7.0 when another cell is empty."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, tuple):
        return "/".join(map(as_label, value))
    value = None if is_missing(value) else metadata.plain(value)
    return "" if value is None else str(value).removesuffix(".0")


def table_texts(
    name: str, table: Columns, request: Request, lines: Sequence[int] | None = None
) -> Texts:
    """The texts of a table. One with `lines` comes from a text file, whose cells have no types."""
    names, settings = table.names, request.settings
    text_at = _only(request.text_columns(names), names, name)
    if text_at is None:
        raise request.no_text(name, names)

    def find(wanted: str | None, option: str, is_optional: bool) -> int | None:
        at = _only(_positions(names, wanted), names, name) if wanted else None
        if wanted and at is None and not is_optional:
            raise InputError(
                f"{name} has no column {wanted!r}, only {_listed(names)}; "
                f"name the right one with {option}"
            )
        return at

    id_at = find(settings.id_column, "--id-column", settings.id_column == "id")
    language_at = find(request.language_column, "--language-column", False)
    count = len(table.values[text_at])
    unit, places = ("line", lines) if lines else ("row", range(1, count + 1))
    texts = []
    for place, value in zip(places, table.values[text_at], strict=True):
        text = str(value) if type(value) in (int, float, bool) else as_text(value)
        if text is None:
            reason = f"{names[text_at]!r} must be a string or a list of tokens"
            raise InputError(f"{name}, {unit} {place}: {reason}")
        texts.append(running(text))

    others: metadata.Metadata = {}
    index, languages = table.row_labels, None
    for at, (column, values) in enumerate(zip(names, table.values, strict=True)):
        if at == language_at:
            languages = list(map(as_label, values))
            others[str(request.language_column)] = list(languages)
        elif column_key(column) in _SAVED_INDEX:
            labels = list(map(as_label, values))
            index = index or (labels if all(labels) and len(set(labels)) == count else None)
        elif at not in (text_at, id_at):
            plain = metadata.parsed(values) if lines else list(map(metadata.plain, values))
            others.setdefault(column.strip(), plain)
    is_indexed = id_at is None and index is not None
    typed = list(map(as_label, index or [""] * count if id_at is None else table.values[id_at]))
    fix = "; `reset_index(drop=True)` numbers the rows anew" if is_indexed else ""
    ids = complete_ids(typed, places, name, unit, languages, fix)
    if is_indexed:  # An index that only counts the rows is no ground for pairing them by id.
        return Texts(name, ids, texts, ids != numbered(count, 0), None, others, "indexed")
    return Texts(name, ids, texts, any(typed), None, others)


def _row_texts(path: Path, names: list[str], rows: list[Row], request: Request) -> Texts:
    named = width(names)
    needed = max(request.text_columns(names) + _positions(names, request.settings.id_column))
    kept = []
    for number, row in rows:
        # A lone `""` is how a table of one column writes an empty document.
        is_blank = not width(row) and not (row == [""] and named == 1)
        if is_blank or (row == names and named > 1):
            continue
        if len(row) <= needed or width(row) > named:
            reason = "put quotes round text that holds the delimiter or a line break"
            raise fault(path, number, f"{len(row)} cells where the header has {named}; {reason}")
        kept.append((number, row))
    columns = [[row[at] if at < len(row) else "" for _, row in kept] for at in range(named)]
    lines = [number for number, _ in kept]
    return table_texts(str(path), Columns(names[:named], columns), request, lines)


def delimited_texts(path: Path, lines: Iterator[str], request: Request) -> Texts:
    """The rows of a CSV or TSV file. Whatever stands above the header is a title."""
    head = list(islice(lines, HEAD_LINES))
    header = find_header(head, request.is_header)
    if header is None:
        first = next((line for line in chain(head, lines) if line.strip()), None)
        if first is None:
            return Texts(str(path), [], [])
        raise request.no_text(path, first.split(max(DELIMITERS, key=first.count)))
    if any(line.strip() for line in head[: header.line - 1]):
        logger.info("%s: the header is on line %d; what is above is skipped", path, header.line)
    at = request.text_columns(header.names)[0]

    def thin(number: int, cells: list[str]) -> Row:
        if request.hosts.count > 1 and at < len(cells) and cells != header.names:
            cells[at] = thinned(cells[at], number, request.hosts)
        return number, cells

    rows = rows_beneath(header, chain(head, lines), path, thin)
    return _row_texts(path, header.names, rows, request)


def workbook_texts(path: Path, sheets: Mapping[str, list[Row]], request: Request) -> Texts:
    """The rows of the sheet that is named, or else of the one sheet that has the text column."""
    if (wanted := request.settings.sheet) is not None:
        found = _positions(titles := list(sheets), wanted)
        if not found:
            raise InputError(f"{path} has no sheet {wanted!r}, only {_listed(titles)}")
        sheets = {titles[found[0]]: sheets[titles[found[0]]]}
    tables = {
        title: rows[at:]
        for title, rows in sheets.items()
        if (at := header_position((cells for _, cells in rows), request.is_header)) is not None
    }
    if not tables:
        heads = (cells for rows in sheets.values() for _, cells in rows[:10])
        raise request.no_text(path, max(heads, key=width, default=[]))
    # A workbook may have a sheet for each language.
    own = _positions(list(tables), request.language) if request.language else []
    if len(tables) > 1 and not own:
        raise InputError(
            f"{path} has texts in the sheets {_listed(list(tables))}; choose one with --sheet"
        )
    (_, names), *rows = list(tables.values())[own[0] if own else 0]
    return _row_texts(path, names, [row for row in rows if width(row[1])], request)
