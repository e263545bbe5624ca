"""CoNLL-U (https://universaldependencies.org/format.html), read for its words and tags.

Each sentence keeps its own lines, so that writing it back changes nothing but the tags.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from sys import intern

from jaxmuto.text.files import fault, quote

COLUMNS = 10
NO_VALUE = "_"
_FORM, _TAG, _MISC = 1, 3, 9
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


def read_conllu(path: Path, lines: Iterable[str]) -> Iterator[Annotated]:
    """The sentences of a file. Ranges (`3-4`) and empty nodes (`8.1`) are not words."""
    sentence = Annotated(1)
    block: list[str] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        cells = line.split("\t")
        if len(cells) == COLUMNS and cells[0] == str(len(sentence.forms) + 1) and cells[_FORM]:
            sentence.forms.append(intern(cells[_FORM]))
            sentence.tags.append(intern(cells[_TAG].strip() or NO_VALUE))
        elif not line.strip():
            if sentence.forms:
                sentence.block = "\n".join(block)
                yield sentence
                sentence, block = Annotated(number + 1), []
            continue
        elif line.startswith("#"):
            if found := _SENTENCE_ID.match(line):
                sentence.id, sentence.line = found[1].strip(), number
            elif found := _NEW_DOCUMENT.match(line):
                sentence.document = (found[1] or "").strip()
        elif len(cells) != COLUMNS:
            reason = f"CoNLL-U has {COLUMNS} columns separated by tabs, not {len(cells)}"
            raise fault(path, number, f"{reason}: {quote(line)}")
        elif not cells[_FORM]:
            raise fault(path, number, "the word in column 2 is empty")
        elif not _RANGE_OR_EMPTY_NODE.fullmatch(cells[0]):
            reason = f"expected word number {len(sentence.forms) + 1}, not {quote(cells[0])}"
            raise fault(path, number, f"{reason}; one blank line must end each sentence")
        block.append(line)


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
