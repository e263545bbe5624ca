"""Named topics, seeded by words in any of the languages."""

import json
import logging
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float
from scipy import sparse

from jaxmuto.errors import InputError
from jaxmuto.text.files import fault, quote, read_lines, suffix
from jaxmuto.text.languages import find_language
from jaxmuto.text.normalise import clean
from jaxmuto.text.rows import Row, find_header, rows_beneath, width
from jaxmuto.topics.corpora import Side
from jaxmuto.topics.matching.pairing import Pairing

logger = logging.getLogger(__name__)

KeywordSource = str | Path | Mapping[str, Any]
"""A file, or each topic's name with its words, or with its words by language."""
Keywords = dict[str, list[str]]
"""Each topic's words as typed. One that is meant for one language is `LANG=WORD`."""

_AFTER_NAME, _BETWEEN_WORDS = re.compile("[:：\t,;]"), re.compile("[\t,;，、]")
_LABELLED = re.compile(r"([A-Za-z]{2,3}(?:[-_]\w+)*)=(.+)")
_NAME_COLUMN = re.compile(r"\s*(topic|name|label)\s*", re.IGNORECASE)
_WORD_COLUMN = re.compile(r"\s*(key|seed[ _]?)?(word|term)s?\s*", re.IGNORECASE)
_LEAST_SEED = 0.1
"""A topic's keywords add up to at least this part of a mean topic's tokens."""


def read_keywords(source: KeywordSource, encoding: str, languages: Iterable[str]) -> Keywords:
    """From a mapping, from JSON or TOML that holds one, or from lines of `NAME: WORD, WORD`."""
    table: Any = source
    if not isinstance(source, Mapping):
        path = Path(source)
        lines = list(read_lines(path, encoding, languages))
        parse: Any = {".json": json.loads, ".toml": tomllib.loads}.get(suffix(path))
        try:
            table = parse("\n".join(lines)) if parse else _from_lines(path, lines)
        except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
            raise InputError(f"{path} cannot be read: {error}") from None
        if not table or not isinstance(table, Mapping):
            raise InputError(f"{path} names no topic; write one a line, as in 'sport: goal, team'")
    return {str(name): list(_typed(str(name), words)) for name, words in table.items()}


def _columns(cells: list[str]) -> list[int]:
    """Where a header has the topics' names and their words."""
    patterns = _NAME_COLUMN, _WORD_COLUMN
    found = ([at for at, cell in enumerate(cells) if own.fullmatch(cell)] for own in patterns)
    return [own[0] for own in found if own]


def _rows(path: Path, lines: list[str]) -> Iterator[Row]:
    """Each name with its words, from a table or from lines of `NAME: WORD, WORD`."""
    if (header := find_header(lines, lambda cells: len(_columns(cells)) == 2)) is None:
        for number, line in enumerate(lines, 1):
            if not line.lstrip().startswith(("#", "sep=")):
                yield number, _AFTER_NAME.split(line.strip(), maxsplit=1)
        return
    (name, word), named = _columns(header.names), width(header.names)
    for number, cells in rows_beneath(header, lines, path):
        if cells != header.names and not "".join(cells).startswith("#"):
            yield number, ["".join(cells[name : name + 1]), *cells[word : word + 1], *cells[named:]]


def _from_lines(path: Path, lines: list[str]) -> Keywords:
    found: Keywords = {}
    spellings: dict[str, str] = {}
    for number, (name, *words) in _rows(path, lines):
        name = clean(name).strip().strip('" ')
        if name or any(_typed(name, words)):
            if not (name and words):
                raise fault(path, number, "give a name and then its words: 'sport: goal, team'")
            found.setdefault(spellings.setdefault(name.casefold(), name), []).extend(words)
    return found


def _typed(name: str, words: Any, label: str = "") -> Iterator[str]:
    if isinstance(words, str):
        entries = (clean(entry).strip().strip('" ') for entry in _BETWEEN_WORDS.split(words))
        yield from (label + entry for entry in entries if entry)
    elif isinstance(words, Mapping) and not label:
        for language, own in words.items():
            yield from _typed(name, own, f"{language}=")
    elif isinstance(words, list | tuple | set | frozenset):
        for own in words if isinstance(words, list | tuple) else sorted(words):
            yield from _typed(name, own, label)
    else:
        raise InputError(f"the keywords of {quote(name)} must be words, not {words!r}")


class SeededTopics:
    """Keywords as places in the vocabularies. The first topics are theirs, in their order."""

    def __init__(self, keywords: Keywords, sides: Sequence[Side], topics: int) -> None:
        if len(keywords) > topics:
            raise InputError(f"keywords name {len(keywords)} topics, but topics = {topics}")
        terms: list[set[tuple[int, str]]] = []
        for name, typed in keywords.items():
            found = {entry: _terms(entry, sides) for entry in typed}
            terms.append(set().union(*found.values()))
            missing = ", ".join([quote(entry) for entry in typed if not found[entry]][:8])
            if not terms[-1]:
                detail = f" ({missing})" * bool(missing)
                raise InputError(f"no keyword of {quote(name)} is a term of the texts{detail}")
            if missing:
                logger.warning("%s: the texts have no term %s", quote(name), missing)
        every = sorted(set().union(*terms))
        self.sides = [
            _with_words(side, [term for own, term in every if own == number])
            for number, side in enumerate(sides)
        ]
        """With the keywords that were past the vocabulary's cap."""
        self._topics = topics
        self._seeds = [{(n, self.sides[n].index[term]) for n, term in own} for own in terms]

    def __len__(self) -> int:
        return len(self._seeds)

    def with_pairs(self, pairing: Pairing) -> Pairing:
        """Give each unmatched keyword a pair of its own, of which other languages say nothing."""
        counted = [own.sum(axis=1) for own in pairing.matrices]
        lone = sorted({(n, w) for own in self._seeds for n, w in own if counted[n][w] < 0.5})
        if not lone:
            return pairing
        language, word = np.transpose(lone)
        words = np.where(np.arange(len(counted)) == language[:, None], word[:, None], -1)
        added = Pairing.certain(words.astype(np.int32), pairing.sizes)
        matrices = []
        for old, new in zip(pairing.matrices, added.matrices, strict=True):
            others = sparse.diags_array(1 - new.sum(axis=1), dtype=np.float32)
            matrices.append(sparse.hstack([others @ old, new], format="csr").sorted_indices())
        rates = pairing.rates
        if rates is not None:
            rates = np.hstack([rates, (words >= 0).T], dtype=np.float32)
        return Pairing(np.vstack([pairing.words, added.words]), matrices, rates)

    @cached_property
    def in_documents(self) -> Float[np.ndarray, "documents topics"]:
        """What is added to alpha: each document's tokens of each topic's keywords.

        Without it, another topic often takes the theme first, and leaves the keywords alone.
        """
        tables = [np.zeros((len(own.words), self._topics), np.float32) for own in self.sides]
        for topic, seeds in enumerate(self._seeds):
            for language, word in seeds:
                tables[language][word, topic] = 1
        blocks = [side.counts.table @ own for side, own in zip(self.sides, tables, strict=True)]
        return self.sides[0].corpus.hosts.sum(np.vstack(blocks, dtype=np.float32))

    def pseudocounts(self, pairing: Pairing) -> Float[np.ndarray, "topics pairs"]:
        """What is added to lambda: each keyword's own tokens, or more if those are few."""
        uses = [side.counts.uses for side in self.sides]
        tokens = sum((x @ own).sum() for x, own in zip(uses, pairing.matrices, strict=True))
        table = np.zeros((self._topics, pairing.pairs), np.float32)
        for row, seeds in zip(table, self._seeds, strict=False):
            for language, word in sorted(seeds):
                row += uses[language][word] * pairing.matrices[language][[word]].toarray()[0]
            row *= max(1, float(_LEAST_SEED * tokens / self._topics / (row.sum() + 1e-9)))
        return table


def _terms(entry: str, sides: Sequence[Side]) -> set[tuple[int, str]]:
    """An entry's term in each language that has it. Several words that are no term are a list."""
    if any("=" in part for part in entry.split()[1:]):
        return set().union(*(_terms(part, sides) for part in entry.split()))
    labelled = _LABELLED.fullmatch(entry)
    only = labelled and find_language(labelled[1], [side.language for side in sides])
    typed, found = labelled[2] if labelled else entry, set()
    for number, side in enumerate(sides):
        term = typed if side.uses.get(typed) else side.pipeline.term(typed)
        if only in (None, side.language) and term and side.uses.get(term):
            found.add((number, term))
    if found or len(typed.split()) < 2:
        return found
    return set().union(*(_terms(f"{only}=" * bool(only) + x, sides) for x in typed.split()))


def _with_words(side: Side, words: list[str]) -> Side:
    if not (new := [word for word in words if word not in side.index]):
        return side
    grammar = side.grammar._replace(counts=np.pad(side.grammar.counts, ((0, len(new)), (0, 0))))
    return replace(side, words=[*side.words, *new], grammar=grammar)
