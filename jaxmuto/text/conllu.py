"""CoNLL-U (https://universaldependencies.org/format.html), read for its words and tags.

Each sentence keeps its own lines, so that writing it back changes nothing but the tags.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from sys import intern
from typing import NamedTuple

from jaxmuto.text.files import fault, quote

COLUMNS = 10
NO_VALUE = "_"
UNIVERSAL_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)
_FORM, _TAG, _MISC = 1, 3, 9
_NUMBERS = [str(number) for number in range(1, 1000)]
_CONFIDENCE = "TagConfidence="
_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")
_RANGE = re.compile(r"^([0-9]{1,9})-([0-9]{1,9})\t([^\t]*)", re.MULTILINE)
_SENTENCE_ID = re.compile(r"#\s*sent_id(?:\s*=|\s)(.*)")
_NEW_DOCUMENT = re.compile(r"#\s*newdoc(?:[\s_]+id\s*=(.*)|\s*$)")


class MultiwordToken(NamedTuple):
    """The words `forms[start:stop]` of a sentence, which its text writes as one `form`."""

    start: int
    stop: int
    form: str


@dataclass(slots=True)
class Annotated:
    """A sentence of a tagged file."""

    line: int
    id: str = ""
    forms: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    block: str = ""
    """Its CoNLL-U lines, if it has any."""
    document: str | None = None
    """The id of the document that it opens: empty if that has none, None if it opens none."""
    ranges: Sequence[MultiwordToken] = ()


def is_conllu(head: Sequence[str]) -> bool:
    """Whether the first lines of a file are those of CoNLL-U."""
    first = next((line for line in head if line.strip() and not line.startswith("#")), "")
    number, tabs = first.partition("\t")[0], first.count("\t")
    return tabs == COLUMNS - 1 and (number.isdecimal() or bool(_RANGE_OR_EMPTY_NODE.match(number)))


def _checked_words(path: Path, start: int, block: list[str]) -> list[str]:
    """The cells of a sentence's words, row after row, with each line checked on its own."""
    words: list[str] = []
    for number, line in enumerate(block, start):
        if line.startswith("#"):
            continue
        cells = line.split("\t")
        expected = len(words) // COLUMNS + 1
        if len(cells) != COLUMNS:
            reason = f"CoNLL-U has {COLUMNS} columns separated by tabs, not {len(cells)}"
            raise fault(path, number, f"{reason}: {quote(line)}")
        if not cells[_FORM]:
            raise fault(path, number, "the word in column 2 is empty")
        if cells[0] == str(expected):
            words += cells
        elif not _RANGE_OR_EMPTY_NODE.fullmatch(cells[0]):
            reason = f"expected word number {expected}, not {quote(cells[0])}"
            raise fault(path, number, f"{reason}; one blank line must end each sentence")
    return words


def _words(path: Path, start: int, block: list[str], comments: int) -> list[str]:
    """The same cells. Most sentences are just rows 1, 2, 3..., which one split can confirm."""
    rows = len(block) - comments
    cells = "\t".join(block[comments:]).split("\t")
    is_plain = len(cells) == rows * COLUMNS and cells[::COLUMNS] == _NUMBERS[:rows]
    return cells if is_plain and all(cells[_FORM::COLUMNS]) else _checked_words(path, start, block)


@lru_cache(1024)
def _tag(cell: str) -> str:
    return cell.strip() or NO_VALUE


def _blocks(lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """Each run of lines that are not blank, after the number of its first."""
    start = 1
    for first in lines:
        block = [first, *takewhile(str.strip, lines)] if first.strip() else []
        if block:
            yield start, block
        start += len(block) + 1  # The blank line that ends it has been read too.


def read_conllu(path: Path, lines: Iterable[str]) -> Iterator[Annotated]:
    """The sentences of a file. Ranges (`3-4`) and empty nodes (`8.1`) are not words."""
    sentence = Annotated(0)
    above: list[str] = []
    for start, block in _blocks(iter(lines)):
        comments = list(takewhile(lambda line: line.startswith("#"), block))
        for number, line in enumerate(comments, start):
            if found := _SENTENCE_ID.match(line):
                sentence.id, sentence.line = found[1].strip(), number
            elif found := _NEW_DOCUMENT.match(line):
                sentence.document = (found[1] or "").strip()
        cells = _words(path, start, block, len(comments))
        if not cells:  # Comments that stand alone go with the next sentence.
            above += block
            continue
        sentence.line = sentence.line or start
        sentence.forms = list(map(intern, cells[_FORM::COLUMNS]))
        sentence.tags = list(map(_tag, cells[_TAG::COLUMNS]))
        sentence.block = "\n".join(above + block)
        if len(cells) < COLUMNS * (len(block) - len(comments)):
            sentence.ranges = [
                MultiwordToken(int(first) - 1, int(last), form)
                for first, last, form in _RANGE.findall(sentence.block)
                if 1 <= int(first) < int(last) <= len(sentence.forms)
            ]
        yield sentence
        sentence, above = Annotated(0), []


def with_id(block: str, id_: str) -> str:
    """A sentence's lines with another `sent_id`, if they have one."""
    lines = block.split("\n")
    return "\n".join(f"# sent_id = {id_}" if _SENTENCE_ID.match(x) else x for x in lines)


def new_block(
    id_: str, forms: Sequence[str], text: str | None, ranges: Sequence[MultiwordToken] = ()
) -> str:
    """The lines of an untagged sentence. `text`, if known, is what `forms` were split from."""

    def row(number: object, form: str, misc: str = NO_VALUE) -> str:
        return "\t".join([str(number), form, *[NO_VALUE] * 7, misc])

    forms = [" ".join(form.split()) or NO_VALUE for form in forms]
    tokens = [(i, i + 1, form) for i, form in enumerate(forms)]
    for token in sorted(ranges, reverse=True):
        tokens[token[0] : token[1]] = [token]
    text = " ".join([form for *_, form in tokens] if text is None else text.split())
    lines = [f"# sent_id = {id_}", f"# text = {text}"]
    end = 0
    for start, stop, form in tokens:
        end = text.find(form, end) + len(form)
        misc = "SpaceAfter=No" if text[end : end + 1].strip() else NO_VALUE
        if stop - start == 1:
            lines.append(row(stop, form, misc))
        else:
            lines.append(row(f"{start + 1}-{stop}", form, misc))
            lines += [row(i + 1, forms[i]) for i in range(start, stop)]
    return "\n".join(lines)


def retag(block: str, tags: Sequence[str], confidences: Sequence[float] | None) -> str:
    """`block` with `tags` in column 4 and each confidence, if given, added to column 10."""
    lines = block.split("\n")
    words = [i for i, line in enumerate(lines) if line.partition("\t")[0].isdecimal()]
    for word, (i, tag) in enumerate(zip(words, tags, strict=True)):
        cells = lines[i].split("\t")
        cells[_TAG] = tag
        if confidences is not None:
            kept = [
                item
                for item in cells[_MISC].strip().split("|")
                if item not in ("", NO_VALUE) and not item.startswith(_CONFIDENCE)
            ]
            cells[_MISC] = "|".join([*kept, f"{_CONFIDENCE}{confidences[word]:.3f}"])
        lines[i] = "\t".join(cells)
    return "\n".join(lines)
