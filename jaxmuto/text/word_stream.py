"""A corpus as its words and marks, in their own case. Each distinct spelling is analysed once."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int8, Int32, Int64
from scipy.sparse import csr_array

from jaxmuto.exchange import ALONE, Hosts
from jaxmuto.text.analysis import Analysis, Case, analyse, as_they_are
from jaxmuto.text.cores import in_processes, in_threads, worker_count
from jaxmuto.text.spellings import Block, Spellings
from jaxmuto.text.word_rules import MARKS, WordRules

_SHOUTED_RUN = 4
_WORKER_START = 300_000
"""The bytes of spellings that this process analyses in the time that a worker takes to start."""


def numbered(items: Iterable[str]) -> tuple[dict[str, int], Int32[np.ndarray, " items"]]:
    """A number for each distinct item, and the items as these numbers."""
    index: defaultdict[str, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(index.__getitem__, items), np.int32)
    index.default_factory = None
    return index, numbers


def _shares(spellings: Spellings) -> list[np.ndarray]:
    """The numbers of the spellings for each process. Those of one word mostly go together."""
    import polars as pl

    chunks = pl.Series(spellings.chunks, dtype=pl.String)
    order = chunks.str.strip_chars_start('("„“«').str.head(3).hash().arg_sort().to_numpy()
    sizes = [chunks.str.len_bytes().to_numpy()[order], np.fromiter(map(len, spellings.tokens), int)]
    work = np.cumsum(np.concatenate([[0], *sizes]))
    order = np.append(order, np.arange(len(order), len(work) - 1))
    processes = max(1, min(worker_count(), int(work[-1] / (1.5 * _WORKER_START))))
    cuts = np.searchsorted(work, np.linspace(_WORKER_START, work[-1], processes + 1)[1:-1])
    return [np.sort(share) for share in np.split(order, cuts)]


def _words_of_all(parts: Sequence[Analysis], hosts: Hosts) -> Analysis:
    """The words of every host, in one order on all. Each host rids some of them of repeats."""
    tables = [list(zip(*part[2:], strict=True)) for part in parts]
    marks = tables[0][: len(MARKS)]
    dealt: list[list[tuple[str, str, str, int]]] = [[] for _ in range(hosts.count)]
    for entry in chain.from_iterable(own[len(MARKS) :] for own in tables):
        dealt[zlib.crc32(entry[0].encode(errors="surrogatepass")) % hosts.count].append(entry)
    distinct = {entry[0]: entry for own in hosts.exchange(dealt) for entry in own}
    every = chain(marks, *hosts.gather(list(distinct.values())))
    words, forms, lemmas, case = map(list, zip(*every, strict=True))
    return Analysis(array("i"), array("i"), words, forms, lemmas, bytes(case))


def shouted(case: Int8[np.ndarray, " items"]) -> Int64[np.ndarray, " places"]:
    """The places of words in a run of capitals that is too long to be of acronyms."""
    places = np.flatnonzero(case >= Case.UPPER.value)
    run = np.cumsum(np.diff(places, prepend=-2) > 1)
    length, long_words = np.bincount(run), np.bincount(run, case[places] == Case.LONG_UPPER)
    return places[((length >= _SHOUTED_RUN) | ((length > 1) & (long_words > 0)))[run]]


class Uses(NamedTuple):
    """How often each word is used, and where. All but `total` count words with a capital only."""

    total: Int64[np.ndarray, " words"]
    inner: Int64[np.ndarray, " words"]
    """Inside a sentence, and not shouted."""
    last: Int64[np.ndarray, " words"]
    """Of those, at the end of a name."""
    shouted: Int64[np.ndarray, " words"]


@dataclass(frozen=True, eq=False)
class WordStream:
    """The blocks' items are the numbers in `index`: the marks first, then words in any order.

    A full stop starts each document and ends each block. Several hosts number the words alike,
    and each has the blocks of its own documents.
    """

    index: dict[str, int]
    words: list[str]
    forms: list[str]
    """Each word folded."""
    lemmas: list[str]
    case: Int8[np.ndarray, " words"]
    blocks: list[Block]
    hosts: Hosts

    @classmethod
    def of(
        cls, spellings: Spellings, rules: WordRules | None, hosts: Hosts = ALONE
    ) -> "WordStream":
        """Split and lemmatise the distinct spellings, unless there are no rules.

        The blocks of `spellings` are used up, so that the corpus is not held twice.
        """
        chunks, tokens = spellings.chunks, spellings.tokens
        if rules is None:
            every = np.arange(len(chunks) + len(tokens))
            return cls._joined(spellings.blocks, [every], [as_they_are(chunks, tokens)], hosts)
        shares, calls = _shares(spellings), []
        for share in shares:
            own, given = np.split(share, [np.searchsorted(share, len(chunks))])
            given = given - len(chunks)
            calls.append(
                (rules, [chunks[n] for n in own.tolist()], [tokens[n] for n in given.tolist()])
            )
        if len(calls) > 1 and rules.lemmas:
            rules.lemmatiser.knows("a")  # The workers then find its list in the cache.
        return cls._joined(spellings.blocks, shares, in_processes(analyse, calls), hosts)

    @classmethod
    def _joined(
        cls,
        blocks: list[Block],
        shares: Sequence[np.ndarray],
        parts: Sequence[Analysis],
        hosts: Hosts,
    ) -> "WordStream":
        if hosts.count > 1:
            parts = [_words_of_all(parts, hosts), *parts]
        if not blocks:
            blocks.append(Block(np.zeros(0, np.int32), np.zeros(1, np.int64)))
        index, merged = numbered(chain.from_iterable(part.words for part in parts))
        firsts = np.unique(merged, return_index=True)[1]
        starts = np.cumsum([0, *(len(part.words) for part in parts)])
        numbers = [merged[start:].take(p.numbers) for start, p in zip(starts, parts, strict=False)]
        words = np.concatenate([*numbers, np.full(1, Case.FULL_STOP, np.int32)])
        ends = np.cumsum(np.concatenate([[0], *(part.lengths for part in parts), [1]]))
        # Taking rows of a sparse matrix is a gather of lists, in compiled code.
        table = csr_array(
            (np.ones(len(words), np.int8), words, ends.astype(np.int32)),
            (len(ends) - 1, len(index)),
        )
        full_stop = len(ends) - 2
        table = table[np.argsort(np.concatenate([*shares, [full_stop]]))]

        def expanded(block: Block) -> Block:
            rows = table[np.insert(block.items, block.offsets, full_stop)]
            offsets = rows.indptr[block.offsets + np.arange(len(block.offsets))]
            return Block(rows.indices.astype(np.int32, copy=False), offsets.astype(np.int64))

        def distinct(columns: Iterable[list[str]]) -> list[str]:
            return np.fromiter(chain.from_iterable(columns), object)[firsts].tolist()

        return cls(
            index,
            list(index),
            distinct(part.forms for part in parts),
            distinct(part.lemmas for part in parts),
            np.frombuffer(b"".join(part.case for part in parts), np.int8)[firsts],
            list(in_threads(expanded, _used_up(blocks))),
            hosts,
        )

    def respelt(self, rules: WordRules) -> "WordStream":
        """The stream as it would have been read with the optional letters of `rules`."""
        forms, lemmas = (list(map(rules.respell, own)) for own in (self.forms, self.lemmas))
        return replace(self, forms=forms, lemmas=lemmas)

    def drain(self) -> Iterator[Block]:
        """The blocks, each let go as it is given."""
        return _used_up(self.blocks)

    @cached_property
    def _keys(self) -> tuple[dict[str, int], Int32[np.ndarray, " words"]]:
        return numbered([a or b for a, b in zip(self.lemmas, self.forms, strict=True)])

    @property
    def key_index(self) -> dict[str, int]:
        """The number of each lemma, and of each form that has none."""
        return self._keys[0]

    @property
    def keys(self) -> Int32[np.ndarray, " words"]:
        """Each word's number in `key_index`."""
        return self._keys[1]

    @cached_property
    def has_lemma(self) -> Bool[np.ndarray, " words"]:
        """Which words could be terms."""
        return np.fromiter(map(bool, self.lemmas), bool)

    @cached_property
    def size(self) -> int:
        """The number of tokens, without the marks."""
        return int(self.uses.total[len(MARKS) :].sum())

    def total(self, word: str) -> int:
        """How often a spelling is used."""
        return int(self.uses.total[self.index[word]]) if word in self.index else 0

    def among(self, forms: frozenset[str]) -> Bool[np.ndarray, " words"]:
        """Which words are among these, by form or by lemma."""
        is_key = np.zeros(len(self.key_index), bool)
        is_key[[self.key_index[form] for form in forms if form in self.key_index]] = True
        return is_key[self.keys] | np.fromiter(map(forms.__contains__, self.forms), bool)

    def summed(self, counts: Callable[[Block], np.ndarray]) -> np.ndarray:
        """The sum of whole numbers over the blocks of all hosts."""
        parts = in_threads(counts, self.blocks)
        total = next(parts)
        for part in parts:
            total += part
        return self.hosts.sum(total)

    @cached_property
    def uses(self) -> Uses:
        """The counts of each word."""

        def counts(block: Block) -> np.ndarray:
            case = self.case.take(block.items)
            loud = shouted(case)
            case[loud] = Case.OTHER
            is_inner = (case[1:] >= Case.TITLE.value) & (case[:-1] != Case.FULL_STOP.value)
            inner = np.flatnonzero(is_inner) + 1
            following = case.take(inner + 1)
            # A full stop ends `Theresa May`, but not `Mr.`
            stops = (following == Case.FULL_STOP.value) & (case.take(inner - 1) == Case.TITLE.value)
            last = inner[stops | (following == Case.LOWER.value) | (following == Case.PAUSE.value)]
            size, groups = len(self.words), enumerate((inner, last, loud), 1)
            cells = [block.items, *(block.items.take(at) + np.int64(n * size) for n, at in groups)]
            return np.bincount(np.concatenate(cells), minlength=4 * size).reshape(4, size)

        return Uses(*self.summed(counts))


def _used_up(blocks: list[Block]) -> Iterator[Block]:
    while blocks:
        yield blocks.pop(0)
