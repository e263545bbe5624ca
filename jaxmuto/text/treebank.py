"""One language's sentences, with their tags where the source has any."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from jaxmuto.errors import InputError
from jaxmuto.text.conllu import NO_VALUE, MultiwordToken, new_block, retag
from jaxmuto.text.files import check_tokens, collector_paused
from jaxmuto.text.ids import numbered, without_spaces
from jaxmuto.text.normalise import clean
from jaxmuto.text.records import Request
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.sources import as_path, read_texts
from jaxmuto.text.texts import Texts
from jaxmuto.text.words import split_chunk


@dataclass(frozen=True)
class Treebank:
    """Sentences in input order. A blank line of plain text is a sentence with no words."""

    ids: list[str]
    forms: list[list[str]]
    tags: list[list[str]] | None = None
    """Column 4 of CoNLL-U, with `_` for a word that has no tag; None if no word has one."""
    blocks: list[str] | None = field(default=None, repr=False)
    """Each sentence's own lines, in CoNLL-U input."""
    texts: list[str | None] | None = field(default=None, repr=False)
    """What each sentence's forms were split from, in raw input."""
    ranges: list[list[MultiwordToken]] | None = field(default=None, repr=False)
    """Each sentence's tokens that stand for several words, such as `au` for `à le`."""

    def __len__(self) -> int:
        return len(self.ids)

    def is_raw(self, index: int) -> bool:
        """Whether a sentence was split from running text, rather than given as words."""
        return self.texts is not None and self.texts[index] is not None

    def to_conllu(
        self, tags: Sequence[Sequence[str]], confidences: Sequence[Sequence[float]] | None = None
    ) -> str:
        """CoNLL-U with `tags` in column 4, and all else of a CoNLL-U input as it was.

        Confidences go into column 10 as `TagConfidence=`. CoNLL-U has no empty sentence, so
        those are left out; the `sent_id` of the others still tells their line.
        """
        if [len(row) for row in tags] != [len(row) for row in self.forms]:
            raise InputError("there must be one tag for each word of each sentence")
        blocks = (
            retag(self._block(i, id_), tags[i], None if confidences is None else confidences[i])
            for i, id_ in enumerate(without_spaces(self.ids))
            if self.forms[i]
        )
        return "".join(f"{block}\n\n" for block in blocks)

    def _block(self, index: int, id_: str) -> str:
        if self.blocks and self.blocks[index]:
            return self.blocks[index]
        text = self.texts[index] if self.texts else None
        return new_block(id_, self.forms[index], text, self.ranges[index] if self.ranges else ())


SentenceSource = str | Path | Iterable[Any] | Treebank


@collector_paused()
def to_treebank(source: Texts, language: str, tokenized: bool) -> Treebank:
    """Split the texts that are not yet tokens into words and marks."""
    split = cache(lambda chunk: [chunk] if tokenized else split_chunk(chunk, language))
    texts: list[str | None] = []
    forms: list[list[str]] = []
    tokens = 0
    for text in source.texts:
        if isinstance(text, str):
            running = text if tokenized else clean(text)
            texts.append(running)
            forms.append(list(chain.from_iterable(map(split, running.split()))))
        else:
            texts.append(None)
            forms.append(text)
        tokens += len(forms[-1])
        check_tokens(tokens, source.name)
    if not source.annotated:
        return Treebank(source.ids, forms, texts=texts)
    tags = [
        own.tags or [NO_VALUE] * len(row) for own, row in zip(source.annotated, forms, strict=True)
    ]
    is_tagged = any(tag != NO_VALUE for row in tags for tag in row)
    blocks = [sentence.block for sentence in source.annotated]
    ranges = [list(sentence.ranges) for sentence in source.annotated]
    return Treebank(
        source.ids,
        forms,
        tags if is_tagged else None,
        blocks if any(blocks) else None,
        texts if any(texts) else None,
        ranges if any(ranges) else None,
    )


def read_sentences(source: SentenceSource, language: str, settings: ReadSettings) -> Treebank:
    """Read one language's sentences, from any source that documents can be read from.

    Parameters
    ----------
    source
        A file, a folder, a frame or series, or a list of texts or of token lists.
    language
        The label that chooses the rules for splitting words.
    settings
        The format, the encoding and the columns.

    Examples
    --------
    >>> read_sentences(["Dogs bark."], "en", ReadSettings()).forms
    [['Dogs', 'bark', '.']]
    """
    if isinstance(source, Treebank):
        return source
    texts = read_texts(source, Request(settings, language))
    treebank = to_treebank(texts, language, settings.tokenized)
    if as_path(source) and not any(treebank.forms):
        raise InputError(f"{source} holds no sentences")
    return treebank


def _from_pairs(source: object) -> Treebank:
    def is_pair(item: object) -> bool:
        return isinstance(item, tuple | list) and [isinstance(x, str) for x in item] == [True] * 2

    sentences: list[Any] = list(source) if isinstance(source, Iterable) else [source]
    for sentence in sentences:
        if not isinstance(sentence, list | tuple) or not all(map(is_pair, sentence)):
            raise InputError(
                f"a tagged sentence is a list of (word, tag) pairs, not {sentence!r:.60}"
            )
    forms, tags = ([[pair[at] for pair in own] for own in sentences] for at in (0, 1))
    return Treebank(numbered(len(forms)), forms, tags)


def read_tagged(source: SentenceSource, language: str, settings: ReadSettings) -> Treebank:
    """Read sentences that carry tags. Their ids may repeat, and `_` stands for no tag.

    Parameters
    ----------
    source
        CoNLL-U, TEI, a file with a word and its tag a line, a folder of these, or a list of
        sentences, each a list of (word, tag) pairs.
    language
        The language's label.
    settings
        The format and the encoding.

    Examples
    --------
    >>> read_tagged([[("Dogs", "NOUN"), ("bark", "VERB")]], "en", ReadSettings()).tags
    [['NOUN', 'VERB']]
    """
    if isinstance(source, Treebank):
        treebank = source
    elif as_path(source) is None:
        treebank = _from_pairs(source)
    else:
        treebank = to_treebank(
            read_texts(source, Request(settings, language), True), language, True
        )
    if not any(tag != NO_VALUE for row in treebank.tags or () for tag in row):
        raise InputError(
            f"{as_path(source) or f'the {language} text'} carries no tags; give CoNLL-U, or a word "
            "and its tag a line"
        )
    return treebank
