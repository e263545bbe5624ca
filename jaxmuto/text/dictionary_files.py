"""Pairs of words from dictionaries: Ding's format, CEDICT's, and lists in columns."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from jaxmuto.errors import InputError
from jaxmuto.text.code_pages import CODE_PAGES
from jaxmuto.text.files import collector_paused, decode_lines, fault, quote, read_blocks
from jaxmuto.text.languages import language_code
from jaxmuto.text.listings import NUMBER, binary_rows, json_rows, text_rows
from jaxmuto.text.rows import Row, common_delimiter, header_position

logger = logging.getLogger(__name__)

Pair = tuple[str, str]
Numbered = Sequence[tuple[int, str]]

_DELIMITERS = ("\t", "|||", "->", "=>", "→", " - ", " – ", " — ", ";", ",", "|", "=", ":")
# Python and polars both read these patterns.
# {grammar}, [domain], (comment) and <other spelling>. Comments nest three deep.
_NOTE = re.compile(r"\{[^{}]*\}|\[[^\[\]]*\]|<[^<>]*>|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")
_ABBREVIATION = re.compile(r"(?: /[^/ |][^/|]*/)+([ ;,]|$)")
_OBJECT = r"(?:etw|jd[mns]?|sth|sb)\.(?:/(?:etw|jd[mns]?|sth|sb)\.)*"
# The marks of a verb round its one word: `to see sb./sth.`, `sich etw. merken`.
_VERB_MARKS = re.compile(rf"^(?:(?:to|sich|{_OBJECT})\s+)+|(?:\s+(?:oneself|{_OBJECT}))+$")
_ALTERNATIVES = re.compile(";|,(?![0-9])")
# `貓 猫 [mao1] /cat/feline/` in CEDICT, and `猫 [ねこ] /(n) cat/` in EDICT.
_GLOSSED = re.compile(r"([^\s/\[]+(?: [^\s/\[]+)?) (?:\[[^\]]*\] )?/(.*)/\s*")
_NAME_PARTS = re.compile(r"[\s_()]+")


def _ding_pairs(path: Path, lines: Numbered) -> list[Pair]:
    """`a; b | c :: x | y` pairs a and b with x, and c with y. Phrases are left out."""
    import polars as pl

    if wrong := next(((number, line) for number, line in lines if "::" not in line), None):
        raise fault(path, wrong[0], f"expected `words :: translations`, not {quote(wrong[1])}")
    halves = pl.Series([line for _, line in lines]).str.splitn("::", 2).struct.unnest()
    bare = pl.all().str.replace_all(_NOTE.pattern, "").str.replace_all(_ABBREVIATION.pattern, "$1")
    halves = halves.select(bare.str.split("|"))
    left, right = map(pl.col, halves.columns)
    # Where the sides have unequal numbers of sub-entries, only the first are sure to correspond.
    kept = pl.when(left.list.len() == right.list.len()).then(left.list.len()).otherwise(1)
    entries = halves.select(left.list.head(kept), right.list.head(kept)).explode(halves.columns)
    for name in halves.columns:
        synonyms = entries.with_columns(pl.col(name).str.split(";")).explode(name)
        word = pl.col(name).str.strip_chars().str.replace_all(_VERB_MARKS.pattern, "")
        entries = synonyms.with_columns(word).filter(~pl.col(name).str.contains(r"[\s/]|^$"))
    return list(zip(*(words.to_list() for words in entries), strict=True))


def _alternatives(cell: str) -> list[str]:
    """The entries of a cell such as `Haus {n}, Heim` or `to go`. Phrases stay whole."""
    if cell.isalpha():
        return [cell]
    if " " in cell:
        cell = _ABBREVIATION.sub(r"\1", _NOTE.sub("", cell))
    entries = (" ".join(entry.split()) for entry in _ALTERNATIVES.split(cell))
    return [_VERB_MARKS.sub("", entry) for entry in entries if entry]


def _glossed_pairs(path: Path, lines: Numbered) -> list[Pair]:
    pairs: list[Pair] = []
    for number, line in lines:
        if (found := _GLOSSED.fullmatch(line)) is None:
            raise fault(path, number, f"expected `word [reading] /gloss/`, not {quote(line)}")
        words = re.split("[ ;]", _NOTE.sub("", found[1]))
        glosses = _alternatives(" " + found[2].replace("/", ";"))
        pairs += product(words, glosses)
    # `CL:個|个` is a note, and `EntL1234` a number.
    skipped = {gloss for _, gloss in pairs if re.search(r"[\s:0-9]", gloss)}
    logger.info("%s: %d glosses are phrases or notes, and are skipped", path, len(skipped))
    return [pair for pair in pairs if pair[1] not in skipped]


def _first_columns(name: Path | str, rows: list[Row], is_spaced: bool) -> Iterator[Pair]:
    """The first two words of each row. A row number, a score or a further column is ignored."""
    phrases = []
    for number, cells in rows:
        if len(cells) > 2:
            words = [cell for cell in cells if not NUMBER.fullmatch(cell)]
            cells = words if len(words) >= 2 else cells
            while len(cells) > 2 and not cells[0]:  # A sheet that starts in a later column.
                del cells[0]
        if len(cells) == 1:
            if number != rows[0][0]:  # The first may be a title.
                reason = "expected a word and its translation, with a tab between them"
                raise fault(name, number, f"{reason}, not {quote(cells[0])}")
        elif len(cells) > 2 and is_spaced:  # Nothing tells where the translation starts.
            phrases.append(number)
        elif cells[0].isalpha() and cells[1].isalpha():
            yield cells[0], cells[1]
        else:
            yield from product(_alternatives(cells[0]), _alternatives(cells[1]))
    if 2 * len(phrases) > len(rows):
        reason = "most lines have more than two words; put a tab between a word and its translation"
        raise fault(name, phrases[0], reason)
    if phrases:
        logger.info(
            "%s: %d lines hold phrases, and are skipped (first line %d)",
            name,
            len(phrases),
            phrases[0],
        )


def _language_of(name: str, languages: Sequence[str]) -> str | None:
    """The language that a column's name stands for: one of `languages`, or another one's code."""
    if name in languages or not name or len(name) > 30:
        return name if name in languages else None
    parts = [part for part in _NAME_PARTS.split(name) if part]
    for part in parts if len(parts) <= 2 else ():
        code = language_code(part)
        if own := [label for label in languages if language_code(label) == code]:
            return own[0]
        # `id` is a row's id, and `cat` or `fin` more likely a word than a code.
        if code in CODE_PAGES and (len(part) > 3 or part.lower() == code != "id"):
            return code
    return None


def row_pairs(
    name: Path | str,
    rows: list[Row],
    languages: Sequence[str],
    is_spaced: bool = False,
    has_header: bool = False,
) -> list[list[Pair]]:
    """A list of pairs for each language that a header names beside the first, or else one list."""

    def named(names: list[str]) -> dict[str, int]:
        found = [(_language_of(cell, languages), at) for at, cell in enumerate(names)]
        return {language: at for language, at in reversed(found) if language}

    def is_header(names: list[str]) -> bool:
        found = named(names).keys()  # `it, es` is an English-German pair.
        return len(found) > 1 and not (languages and found.isdisjoint(languages))

    at = header_position((cells for _, cells in rows[:5]), is_header)
    columns = {} if at is None else named(rows[at][1])
    body = [row for row in rows[has_header if at is None else at + 1 :] if any(row[1])]
    if at is None or not languages:
        return [list(_first_columns(name, body, is_spaced))]
    used = [language for language in languages if language in columns]
    if len(used) < 2 or used[0] != languages[0]:
        raise InputError(
            f"{name} has columns for {', '.join(reversed(columns))}, but needs one for "
            f"{languages[0]} and one for {' or '.join(languages[1:])}"
        )
    if is_spaced:
        body = [row for row in body if len(row[1]) == len(rows[at][1])]
    return [
        [
            (first, second)
            for _, cells in body
            if max(columns[used[0]], columns[other]) < len(cells)
            for first, second in product(
                *(_alternatives(cells[columns[x]]) for x in (used[0], other))
            )
        ]
        for other in used[1:]
    ]


def _file_pairs(path: Path, encoding: str, languages: Sequence[str]) -> list[list[Pair]]:
    data = b"".join(read_blocks(path))
    if (rows := binary_rows(data, path)) is not None:
        return row_pairs(path, rows, languages)
    lines = list(decode_lines([data], path, encoding, languages))
    if (rows := json_rows(lines, path)) is not None:
        return row_pairs(path, rows, languages)
    filled = [(n, line) for n, line in enumerate(lines, 1) if line.strip() and line[0] != "#"]
    if filled and common_delimiter([line for _, line in filled], ["::"]):
        return [_ding_pairs(path, filled)]
    if filled and all(_GLOSSED.fullmatch(line) for _, line in filled[1:20] or filled):
        return [_glossed_pairs(path, filled)]
    rows, delimiter = text_rows(lines, _DELIMITERS)
    return row_pairs(path, rows, languages, is_spaced=delimiter is None)


@collector_paused()
def read_pair_lists(
    path: Path | str, encoding: str = "auto", languages: Sequence[str] = ()
) -> list[list[Pair]]:
    """A file's distinct pairs, in one list for each later one of `languages` that it names."""
    lists = [list(dict.fromkeys(pairs)) for pairs in _file_pairs(Path(path), encoding, languages)]
    if not any(lists):
        raise InputError(f"{path} holds no pairs of words")
    return list(filter(None, lists))


def read_dictionary(
    path: Path | str, encoding: str = "auto", languages: Sequence[str] = ()
) -> list[Pair]:
    """The distinct pairs of a file, as it spells and orders them.

    Parameters
    ----------
    path
        A list in columns, or a file in the format of Ding or of CEDICT.
    encoding
        The encoding of a file that is not Unicode.
    languages
        The two languages, which choose the columns where a header names any.
    """
    return [pair for pairs in read_pair_lists(path, encoding, languages) for pair in pairs]
