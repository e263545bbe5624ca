"""One language's sentences, with their tags where the source has any."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path

from jaxmuto.errors import InputError
from jaxmuto.text.conllu import NO_VALUE, new_block, retag
from jaxmuto.text.files import check_tokens
from jaxmuto.text.normalise import clean
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.sources import Texts, as_path, read_texts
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

    def __len__(self) -> int:
        return len(self.ids)

    def to_conllu(
        self, tags: Sequence[Sequence[str]], confidences: Sequence[Sequence[float]] | None = None
    ) -> str:
        """CoNLL-U with `tags` in column 4, and all else of a CoNLL-U input as it was.

        Confidences go into column 10 as `TagConfidence=`. CoNLL-U has no empty sentence, so
        those are left out; the `sent_id` of the others still tells their line.
        """
        if [len(row) for row in tags] != [len(row) for row in self.forms]:
            raise InputError("there must be one tag for each word of each sentence")
        return "".join(
            retag(self._block(i), tags[i], None if confidences is None else confidences[i]) + "\n\n"
            for i, forms in enumerate(self.forms)
            if forms
        )

    def _block(self, index: int) -> str:
        if self.blocks:
            return self.blocks[index]
        return new_block(
            self.ids[index], self.forms[index], self.texts[index] if self.texts else None
        )


SentenceSource = str | Path | Iterable[str] | Iterable[Sequence[str]] | Treebank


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
    tags = [sentence.tags for sentence in source.annotated]
    is_tagged = any(tag != NO_VALUE for row in tags for tag in row)
    blocks = [sentence.block for sentence in source.annotated]
    return Treebank(source.ids, forms, tags if is_tagged else None, blocks if all(blocks) else None)


def read_sentences(source: SentenceSource, language: str, settings: ReadSettings) -> Treebank:
    """Read CoNLL-U, TEI, a sentence a line, JSON Lines, a table, or a list of texts or tokens."""
    if isinstance(source, Treebank):
        return source
    treebank = to_treebank(read_texts(source, settings), language, settings.tokenized)
    if as_path(source) and not any(treebank.forms):
        raise InputError(f"{source} holds no sentences")
    return treebank
