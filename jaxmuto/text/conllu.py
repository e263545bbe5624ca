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

from jaxmuto.text.files import fault, quote

COLUMNS = 10
NO_VALUE = "_"
_FORM, _TAG, _MISC = 1, 3, 9
_NUMBERS = [str(number) for number in range(1, 1000)]
_CONFIDENCE = "TagConfidence="
_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")
_SENTENCE_ID = re.compile(r"#\s*sent_id(?:\s*=|\s)(.*)")
_NEW_DOCUMENT = re.compile(r"#\s*newdoc(?:\s+id\s*=(.*)|\s*$)")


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
        yield sentence
        sentence, above = Annotated(0), []


def new_block(id_: str, forms: Sequence[str], text: str | None) -> str:
    """The lines of an untagged sentence. `text`, if known, is what `forms` were split from."""
    forms = [" ".join(form.split()) or NO_VALUE for form in forms]
    text = " ".join(forms if text is None else text.split())
    lines = [f"# sent_id = {'_'.join(id_.split())}", f"# text = {text}"]
    end = 0
    for number, form in enumerate(forms, 1):
        end = text.find(form, end) + len(form)
        misc = "SpaceAfter=No" if text[end : end + 1].strip() else NO_VALUE
        lines.append("\t".join([str(number), form, *[NO_VALUE] * 7, misc]))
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
