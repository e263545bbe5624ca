"""A file of any supported format, a folder, or Python values, as texts with ids."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from jaxmuto.errors import InputError
from jaxmuto.exchange import ALONE
from jaxmuto.paths import is_standard_stream, typed_path, visible_files
from jaxmuto.text import conllu, markup, records, rows, values
from jaxmuto.text.files import (
    NoTextError,
    collector_paused,
    decode_lines,
    is_utf_8,
    read_blocks,
    suffix,
)
from jaxmuto.text.ids import complete_ids, numbered, without_spaces
from jaxmuto.text.metadata import stacked
from jaxmuto.text.parts import ELSEWHERE, check_alike, file_hosts, thinned
from jaxmuto.text.records import Request
from jaxmuto.text.settings import Format, ReadSettings
from jaxmuto.text.tei import read_raw_tei, read_tei
from jaxmuto.text.texts import Text, Texts
from jaxmuto.text.word_tags import is_word_tags, read_word_tags

logger = logging.getLogger(__name__)

_SUFFIXES: dict[Format, tuple[str, ...]] = {
    "conll": (".conll", ".vert", ".vrt"),
    "conllu": (".conllu", ".conllx"),
    "csv": (".csv",),
    "html": (".htm", ".html", ".xhtml"),
    "jsonl": (".json", ".jsonl", ".ndjson"),
    "tei": (".tei", ".xml"),
    "tsv": (".tsv",),
}
_FORMATS = {name: format_ for format_, names in _SUFFIXES.items() for name in names}
_STARTS: dict[Format, re.Pattern[str]] = {
    "jsonl": values.JSON_START,
    "html": re.compile(r"\s*+(?:<\?xml[^>]*>\s*|<!--[^>]*>\s*)*+<(?:!doctype\s+)?html\b", re.I),
    "tei": re.compile(r"\s*+<(?:\?xml|TEI|teiCorpus)\b"),
}
_BY_ROWS = ("csv", "jsonl", "tsv")
_PAGE_PARTS = (".css", ".js", ".svg")
_NAMED_FILES = 10


def as_path(source: object) -> Path | None:
    """`source` as a path, if it is one. A lone string is a path, never a text."""
    if not isinstance(source, str | os.PathLike):
        return None
    name = os.fspath(source)
    if not name or "\n" in name or "\0" in name:
        raise InputError("a string is taken as the name of a file; put texts in a list")
    return typed_path(name)


def is_folder(path: Path | None) -> bool:
    """Whether a path names a folder. Unlike `Path.is_dir`, it raises on no name."""
    return path is not None and not is_standard_stream(path) and os.path.isdir(path)  # noqa: PTH112


def named_format(path: Path, settings: ReadSettings) -> Format:
    """The format that the settings or the file's name give; `auto` if neither does."""
    return _FORMATS.get(suffix(path), "auto") if settings.format == "auto" else settings.format


def _is_table(head: Sequence[str], request: Request) -> bool:
    """Whether text starts as a table does, rather than with prose such as `Read, text, call`."""
    header = rows.find_header(head, request.is_header)
    if header is None or len(header.names) < 2:
        return False
    first = head[header.line - 1]
    is_top = not any(line.strip() for line in head[: header.line - 1])
    body = [rows.split_row(line, header.delimiter) for line in head[header.line :] if line.strip()]
    is_regular = len(body) > 1 and all(len(cells) == len(header.names) for cells in body)
    return is_regular or (
        is_top and (header.delimiter == "\t" or f"{header.delimiter} " not in first)
    )


def text_format(path: Path, head: list[str], request: Request, is_tagged: bool = False) -> Format:
    """The format of a text file: as the settings say, or else its name, or else its start."""
    named = named_format(path, request.settings)
    is_open = request.settings.format == "auto" and named in ("auto", "conll", "csv", "tsv")
    if not is_open:
        return named
    if conllu.is_conllu(head):
        return "conllu"
    if named == "auto" and (
        found := [name for name, start in _STARTS.items() if start.match("\n".join(head))]
    ):
        return found[0]
    # Before tables, since a sentence may start with the word `Text`.
    if is_tagged or named == "conll" or is_word_tags(head):
        return "conll"
    if named == "auto":
        return "csv" if _is_table(head, request) else "lines"
    return named


def _from_sentences(path: Path, sentences: list[conllu.Annotated], keep_ids: bool) -> Texts:
    typed = [sentence.id for sentence in sentences]
    if not keep_ids and len(set(typed)) < len(typed):
        typed = [""] * len(typed)
    ids = complete_ids(typed, [sentence.line for sentence in sentences], path)
    return Texts(str(path), ids, [s.forms for s in sentences], any(typed), sentences)


def _tei_texts(path: Path, data: bytes, keep_ids: bool) -> Texts:
    if sentences := read_tei(path, data):
        return _from_sentences(path, sentences, keep_ids)
    typed, texts = zip(*read_raw_tei(path, data), strict=True)
    ids = complete_ids(typed, range(1, len(typed) + 1), path, "element")
    return Texts(str(path), ids, list(texts), any(typed), kind="page")


def _table_texts(path: Path, blocks: Iterable[bytes], request: Request) -> Texts:
    def read(blocks: Iterable[bytes], *labels: str) -> Texts:
        lines = decode_lines(blocks, path, request.settings.encoding, labels)
        return records.delimited_texts(path, lines, request)

    if not request.language_column:
        return read(blocks, request.language)
    is_spared = request.hosts.count > 1 and not is_standard_stream(path) and path.is_file()
    again = partial(read_blocks, path) if is_spared else list(blocks).copy
    if all(map(is_utf_8, again())):
        return read(again(), request.language)
    # The labels, which choose the code pages, are in the table itself.
    labels = set(read(again()).metadata.get(request.language_column, ()))
    return read(again(), *sorted(map(str, labels)))


def parse(path: Path, blocks: Iterable[bytes], request: Request, is_tagged: bool = False) -> Texts:
    """The texts in a file's bytes. Text that `is_tagged` needs no distinct ids."""
    name, settings, blocks = str(path), request.settings, iter(blocks)
    start = next(blocks, b"")
    if (frame := rows.stored_frame(start, path)) is not None:
        return records.table_texts(name, frame, request)
    if (sheets := rows.workbook_sheets(start, path)) is not None:
        return records.workbook_texts(path, sheets, request)
    format_, head = named_format(path, settings), []
    if format_ != "tei":  # XML declares its own encoding.
        first_lines = decode_lines([start], path, settings.encoding, [request.language])
        head = list(islice(first_lines, rows.HEAD_LINES))
        format_ = text_format(path, head, request, is_tagged)
    blocks = chain([start], blocks)
    lines = decode_lines(blocks, path, settings.encoding, [request.language])
    if settings.format == "auto" and markup.ARTICLE_START.match("\n".join(head)):
        return records.table_texts(name, markup.wikiextractor_articles("\n".join(lines)), request)
    match format_:
        case "tei":
            return _tei_texts(path, b"".join(blocks), not is_tagged)
        case "jsonl":
            return values.json_texts(path, lines, request)
        case "html":
            paragraphs = markup.page_paragraphs("\n".join(lines))
            return Texts(name, numbered(len(paragraphs)), list(paragraphs), kind="page")
        case "conllu":
            return _from_sentences(path, list(conllu.read_conllu(path, lines)), not is_tagged)
        case "conll":
            return _from_sentences(path, list(read_word_tags(path, list(lines))), not is_tagged)
        case "lines":
            if request.hosts.count > 1:
                lines = (thinned(line, at, request.hosts) for at, line in enumerate(lines))
            texts: list[Text] = list(lines)
            return Texts(name, numbered(len(texts)), texts, kind="lines")
    return _table_texts(path, blocks, request)


def _sentences_of(file: str, part: Texts) -> Texts:
    """A folder's file as sentences, under ids that hold its name."""
    ids = [f"{file}#{id_}" for id_ in part.ids[: len(part)]]
    annotated = part.annotated and [
        replace(sentence, block=conllu.with_id(sentence.block, id_))
        for sentence, id_ in zip(part.annotated, without_spaces(ids), strict=True)
    ]
    return replace(part, ids=ids, texts=part.texts[: len(part)], annotated=annotated)


def _file_texts(
    folder: Path, request: Request, convert: Callable[[str, Texts], Texts], is_tagged: bool
) -> dict[str, Texts | str]:
    """Each file's texts, or why it has none. Of several hosts, each opens only its own files."""
    hosts, alone = request.hosts, replace(request, hosts=ALONE)
    paths = {path.relative_to(folder).as_posix(): path for path in visible_files(folder)}

    def read(file: str, request: Request) -> Texts | str:
        path = paths[file]
        try:
            if suffix(path) in _PAGE_PARTS:
                raise NoTextError(f"{path} is part of a web page's design, not text")
            return convert(file, parse(path, read_blocks(path), request, is_tagged))
        except NoTextError as error:
            if suffix(path) == ".txt":  # It is text, in an encoding that must be named.
                raise
            return str(error)

    if hosts.count == 1:
        return {file: read(file, request) for file in paths}
    sizes = {file: path.stat().st_size if path.is_file() else 0 for file, path in paths.items()}
    check_alike(sizes, f"files in {folder}", hosts)
    # A table that would leave the others idle is divided by rows, as if it stood alone.
    large = sum(sizes.values()) / (2 * hosts.count)
    tables = [file for file in paths if named_format(paths[file], request.settings) in _BY_ROWS]
    shared = {file: read(file, request) for file in tables if sizes[file] > large}
    rest = [file for file in paths if file not in shared]
    readers = zip(rest, file_hosts([sizes[file] for file in rest], hosts), strict=True)
    own = {file: read(file, alone) for file, host in readers if host == hosts.number}
    outlines = {file: x if isinstance(x, str) else (x.ids, x.metadata) for file, x in own.items()}
    others = {
        file: x if isinstance(x, str) else Texts(file, x[0], [ELSEWHERE] * len(x[0]), metadata=x[1])
        for told in hosts.gather(outlines)
        for file, x in told.items()
    }
    found = others | own | shared
    return {file: found[file] for file in paths}


@collector_paused()
def read_folder(
    folder: Path,
    request: Request,
    convert: Callable[[str, Texts], Texts] = _sentences_of,
    is_tagged: bool = False,
) -> Texts:
    """The texts of all files, each read as if named and then passed through `convert`."""
    found = _file_texts(folder, request, convert, is_tagged)
    parts = [own for own in found.values() if isinstance(own, Texts)]
    skipped = {file: own for file, own in found.items() if isinstance(own, str)}
    if skipped and not parts:
        raise NoTextError(next(iter(skipped.values())))
    if skipped:
        more = f" and {len(skipped) - _NAMED_FILES} more" * (len(skipped) > _NAMED_FILES)
        names = ", ".join(islice(skipped, _NAMED_FILES))
        logger.warning(
            "%s: skipped, as they are not text or lack the text column: %s%s", folder, names, more
        )
    annotated = None
    if any(part.annotated for part in parts):
        annotated = [
            sentence
            for part in parts
            for sentence in part.annotated or [conllu.Annotated(0) for _ in part.ids]
        ]
    return Texts(
        str(folder),
        list(chain.from_iterable(part.ids for part in parts)),
        list(chain.from_iterable(part.texts for part in parts)),
        annotated=annotated,
        metadata=stacked([part.metadata for part in parts], [len(part.ids) for part in parts]),
    )


@collector_paused()
def read_texts(source: Any, request: Request, is_tagged: bool = False) -> Texts:
    """Read a file, a folder, a frame, a mapping from ids to texts, or a list of texts."""
    path = as_path(source)
    if path is None:
        return values.python_texts(source, request)
    if is_folder(path):
        return read_folder(path, request, is_tagged=is_tagged)
    return parse(path, read_blocks(path), request, is_tagged)
