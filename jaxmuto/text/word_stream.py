"""A corpus as its words and marks, in their own case. Each distinct spelling is analysed once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int8, Int32, Int64
from scipy.sparse import csr_array

from jaxmuto.text.cores import in_threads
from jaxmuto.text.spellings import Block, Spellings
from jaxmuto.text.word_rules import FULL_STOP, PAUSE, WordRules

_LONGEST_ACRONYM = 5
_SHOUTED_RUN = 4


class Case(IntEnum):
    """How a word is written."""

    FULL_STOP = 0
    PAUSE = 1
    OTHER = 2
    LOWER = 3
    NONE = 4
    """In a script without capitals."""
    TITLE = 5
    UPPER = 6
    LONG_UPPER = 7


_OTHER, _LOWER, _NONE, _TITLE, _UPPER, _LONG_UPPER = range(Case.OTHER, len(Case))


def case_of(word: str) -> int:
    """The `Case` of a word. One with digits or a lone capital has none that tells anything."""
    if word.islower():
        return _LOWER
    if not word[:1].isalpha() or (not word.isalpha() and any(map(str.isdigit, word))):
        return _OTHER
    if word.isupper():
        return (
            _OTHER if len(word) == 1 else _UPPER if len(word) <= _LONGEST_ACRONYM else _LONG_UPPER
        )
    return _TITLE if word[0].isupper() else _NONE if word == word.upper() else _LOWER


def numbered(items: Iterable[str], first: Sequence[str]) -> tuple[dict[str, int], np.ndarray]:
    """A number for each distinct item, after those of `first`, and the items as these numbers."""
    index = defaultdict(count(len(first)).__next__, zip(first, count()))
    numbers = np.fromiter(map(index.__getitem__, items), np.int32)
    index.default_factory = None
    return index, numbers


def expand(spellings: Spellings, splits: Sequence[Sequence[str]]) -> tuple[list[str], list[Block]]:
    """Put each spelling's words in its place, and a full stop before each document and block end.

    The blocks of `spellings` are used up, so that the corpus is not held twice.
    """
    splits = [*splits, [FULL_STOP]]
    index, words = numbered(chain.from_iterable(splits), [FULL_STOP, PAUSE])
    starts = np.zeros(len(splits) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, splits), np.int32), out=starts[1:])
    # Taking rows of a sparse matrix is a gather of lists, in compiled code.
    table = csr_array((np.ones(len(words), np.int8), words, starts), (len(splits), len(index)))

    def expanded(block: Block) -> Block:
        rows = table[np.insert(block.items, block.offsets, len(splits) - 1)]
        places = block.offsets + np.arange(len(block.offsets))
        return Block(
            rows.indices.astype(np.int32, copy=False), rows.indptr[places].astype(np.int64)
        )

    blocks = (spellings.blocks.pop(0) for _ in range(len(spellings.blocks)))
    return list(index), list(in_threads(expanded, blocks))


def shouted(case: Int8[np.ndarray, " items"]) -> Int64[np.ndarray, " places"]:
    """The places of words in a run of capitals that is too long to be of acronyms."""
    places = np.flatnonzero(case >= _UPPER)
    run = np.cumsum(np.diff(places, prepend=-2) > 1)
    length, long_words = np.bincount(run), np.bincount(run, case[places] == _LONG_UPPER)
    return places[((length >= _SHOUTED_RUN) | ((length > 1) & (long_words > 0)))[run]]


class Uses(NamedTuple):
    """How often each word is used, and where. All but `total` count words with a capital only."""

    total: Int64[np.ndarray, " words"]
    inner: Int64[np.ndarray, " words"]
    """Inside a sentence, and not shouted."""
    last: Int64[np.ndarray, " words"]
    """Of those, before a word in lower case or a pause."""
    shouted: Int64[np.ndarray, " words"]


@dataclass(frozen=True, eq=False)
class WordStream:
    """The blocks' items index `words`, whose first two are the marks. Their order is arbitrary."""

    words: list[str]
    folded: list[str]
    lemmas: list[str]
    case: Int8[np.ndarray, " words"]
    blocks: list[Block]

    @classmethod
    def of(cls, spellings: Spellings, rules: WordRules) -> "WordStream":
        """Split and lemmatise the distinct spellings."""
        splits = [
            *map(rules.chunk_words, spellings.chunks),
            *map(rules.token_words, spellings.tokens),
        ]
        words, blocks = expand(spellings, splits)
        case = np.fromiter(map(case_of, words), np.int8)
        case[:2] = Case.FULL_STOP, Case.PAUSE
        return cls(words, list(map(rules.fold, words)), list(map(rules.lemma, words)), case, blocks)

    @cached_property
    def index(self) -> dict[str, int]:
        """Each word's number."""
        return dict(zip(self.words, count()))

    @cached_property
    def _keys(self) -> tuple[dict[str, int], Int32[np.ndarray, " words"]]:
        pairs = zip(self.lemmas, self.folded, strict=True)
        return numbered((lemma or folded for lemma, folded in pairs), [])

    @property
    def key_index(self) -> dict[str, int]:
        """The number of each lemma, and of each folded word that has none."""
        return self._keys[0]

    @property
    def keys(self) -> Int32[np.ndarray, " words"]:
        """Each word's number in `key_index`."""
        return self._keys[1]

    def total(self, word: str) -> int:
        """How often a spelling is used."""
        return int(self.uses.total[self.index[word]]) if word in self.index else 0

    def among(self, folded_words: frozenset[str]) -> Bool[np.ndarray, " words"]:
        """Which words are among these, by form or by lemma."""
        has = folded_words.__contains__
        return np.fromiter(map(has, self.folded), bool) | np.fromiter(map(has, self.lemmas), bool)

    def summed(self, counts: Callable[[Block], np.ndarray]) -> np.ndarray:
        """The sum over the blocks."""
        blocks = self.blocks or [Block(np.zeros(1, np.int32), np.zeros(1, np.int64))]
        return sum(in_threads(counts, blocks))  # type: ignore[return-value]

    @cached_property
    def uses(self) -> Uses:
        """The counts of each word."""

        def counts(block: Block) -> np.ndarray:
            case = self.case.take(block.items)
            loud = shouted(case)
            case[loud] = _OTHER
            inner = np.flatnonzero((case[1:] >= _TITLE) & (case[:-1] != Case.FULL_STOP)) + 1
            last = inner[(case[inner + 1] == _LOWER) | (case[inner + 1] == Case.PAUSE)]
            groups = (block.items, *(block.items[places] for places in (inner, last, loud)))
            return np.stack([np.bincount(group, minlength=len(self.words)) for group in groups])

        return Uses(*self.summed(counts))
