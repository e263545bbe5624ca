"""Tagged text with a word and its tag a line, and a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from jaxmuto.text.conllu import NO_VALUE, UNIVERSAL_TAGS, Annotated
from jaxmuto.text.files import fault, quote
from jaxmuto.text.rows import common_delimiter, find_header, split_row

WORD_COLUMN = re.compile("(word[ _]?form|word|form|token|term)s?", re.IGNORECASE)
TAG_COLUMN = re.compile(r"((\w+[ _-])?[ux]?pos[ _-]?)?tags?|[ux]?pos|part.of.speech", re.IGNORECASE)
_SENTENCE_COLUMN = re.compile(r"sent(ence)?[ _]?(id|#|no|number)?", re.IGNORECASE)
# Penn's and STTS's tags, beside the universal ones.
_COMMON_TAG = re.compile(
    r"NNP?S?|NE|VB[DGNPZ]?|JJ[RS]?|RB|DT|IN|CC|CD|TO|MD|PRP\$?|ART|ADJ[AD]|APPR|KON|V[VAM][A-Z]+"
    r"|\$?[.,]|CONJ|PRT"
)
_STRUCTURE = re.compile(r"-DOCSTART-|</?[A-Za-z][^\t]*>\s*$|# [^\t]*$")
_SLASHED = re.compile(r"(.+)[/_]([^/_]+)")


def _is_common(tag: str) -> bool:
    return tag.upper() in UNIVERSAL_TAGS or _COMMON_TAG.fullmatch(tag) is not None


def are_familiar(tags: Sequence[str]) -> bool:
    """Whether most of these are tags of a well-known set."""
    return 2 * sum(map(_is_common, tags)) > len(tags)


def _cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return line.split()
    # In TSV a lone `"` is a word, so each cell is unquoted on its own.
    cells = line.split("\t") if delimiter == "\t" else split_row(line, delimiter)
    return [split_row(cell, "\t")[0].strip() for cell in cells]


def _filled(lines: Iterable[str]) -> list[str]:
    return [line for line in lines if line.strip() and not _STRUCTURE.match(line)]


def _columns(rows: Sequence[list[str]]) -> tuple[int, int]:
    """Where the word and the tag stand: after the word's number, if any, and perhaps a lemma."""
    if all(len(cells) == 2 for cells in rows) and rows:
        firsts, seconds = map(are_familiar, zip(*rows, strict=True))
        return (1, 0) if firsts and not seconds else (0, 1)
    word = int(all(len(cells) > 2 and cells[0].isdecimal() for cells in rows))
    later = range(word + 1, max(word + 2, min(map(len, rows), default=0)))
    return word, max(later, key=lambda at: sum(_is_common(c[at]) for c in rows if len(c) > at))


def is_word_tags(head: Sequence[str]) -> bool:
    """Whether the first lines of a file have the same columns, one of them of familiar tags."""
    filled = _filled(head)
    delimiter = common_delimiter(filled, "\t")
    rows = [_cells(line, delimiter) for line in filled]
    if len(set(map(len, rows))) != 1 or len(rows[0]) < 2:
        return False
    _, tag = _columns(rows)
    if sum(" " in "".join(cells) for cells in rows) * 4 > len(rows):
        return False
    tags = [cells[tag] for cells in rows]
    # Tags of any other set are few, and come with blank lines between the sentences.
    is_repetitive = delimiter and 20 <= len(tags) < len(head) and 3 * len(set(tags)) < 2 * len(tags)
    is_short = all(cell and " " not in cell for cell in tags)
    return is_short and (are_familiar(tags) or bool(is_repetitive))


def is_header(names: list[str]) -> bool:
    """Whether a row names one column of words, and one of tags."""
    words, tags = (
        sum(bool(p.fullmatch(name.strip())) for name in names) for p in (WORD_COLUMN, TAG_COLUMN)
    )
    return words == 1 and tags > 0


def _slashed_sentences(lines: Sequence[str]) -> list[Annotated] | None:
    """The sentences, if every line is one of the form `The/DET dog/NOUN`."""
    sentences = []
    for number, line in enumerate(lines, 1):
        items = [found for item in line.split() if (found := _SLASHED.fullmatch(item))]
        if len(items) < len(line.split()):
            return None
        if items:
            sentences.append(Annotated(number, "", [i[1] for i in items], [i[2] for i in items]))
    return sentences


def read_word_tags(path: Path, lines: Sequence[str]) -> Iterator[Annotated]:
    """The sentences of a file. A word that stands alone has no tag."""
    if slashed := _slashed_sentences(lines):
        yield from slashed
        return
    header = find_header(lines, is_header)
    start = header.line - 1 if header else 0
    filled = _filled(lines[start:])
    delimiter = header.delimiter if header else common_delimiter(filled, "\t ;,")
    delimiter = None if delimiter == " " else delimiter
    head = [_cells(line, delimiter) for line in filled[:200]]
    named = [
        next((at for at, name in enumerate(head[0] if head else ()) if pattern.fullmatch(name)), -1)
        for pattern in (WORD_COLUMN, TAG_COLUMN, _SENTENCE_COLUMN)
    ]
    has_header = min(named[:2]) >= 0
    word, tag, group = named if has_header else (*_columns(head), -1)
    usual = max(map(len, head), key=[len(cells) for cells in head].count, default=0)
    if usual > 2 and not (delimiter or has_header or is_word_tags(lines[:200])):
        usual = 2  # Several words between spaces, and no familiar tag among them, are prose.
    sentence, label = Annotated(0), ""
    for number, line in enumerate(lines[start:], start + 1):
        cells = _cells(line, delimiter) if _filled([line]) else []
        if has_header and cells == head[0]:
            continue
        own = (cells[group] if 0 <= group < len(cells) else "") or label
        if (
            sentence.forms
            and (own != label or not any(cells))
            and not line.startswith(("<g", "# "))
        ):
            yield sentence
            sentence = Annotated(0)
        label = own
        if not any(cells):
            continue
        form, own_tag = ("".join(cells[at : at + 1]) for at in (word, tag))
        if not form or " " in own_tag or (not delimiter and 1 < len(cells) != usual):
            reason = "expected a word and its tag, with a tab between them"
            raise fault(path, number, f"{reason}, not {quote(line)}")
        sentence.line = sentence.line or number
        sentence.forms.append(form)
        sentence.tags.append(own_tag or NO_VALUE)
    if sentence.forms:
        yield sentence
