"""How each term is used: the function words round it, its capital, and its endings."""

from collections.abc import Sequence
from heapq import nsmallest
from typing import NamedTuple

import numpy as np
from jaxtyping import Int32, Int64
from scipy.sparse import csr_array, hstack

from jaxmuto.text.analysis import Case
from jaxmuto.text.cores import in_threads
from jaxmuto.text.corpus import count_pairs
from jaxmuto.text.spellings import Block
from jaxmuto.text.term_table import TermTable
from jaxmuto.text.word_stream import WordStream, numbered

_NEIGHBOURS, _ENDINGS = 100, 30
_ENOUGH_ITEMS = 4_000_000
_WIDTHS = (*[_NEIGHBOURS + 1] * 4, 2, _ENDINGS + 2)


class GrammarCounts(NamedTuple):
    """Counts of the features of each term's tokens. Two languages' columns need not agree."""

    counts: csr_array
    """Terms × features."""
    kinds: Int64[np.ndarray, " features"]
    """0 to 3: the word one before, one after, two before or two after. 4: a capital. 5: ending."""


def _columns(
    labels: Sequence[str], words: np.ndarray, totals: np.ndarray, count: int
) -> Int32[np.ndarray, " words"]:
    """For each of `words`, the rank of its label among the commonest; `count` for all else."""
    index, numbers = numbered(labels)
    sums = np.bincount(numbers, totals[words], len(index)).tolist()
    ranked = nsmallest(count, index, key=lambda label: (-sums[index[label]], label))
    rank = np.full(len(index), count, np.int32)
    rank[[index[label] for label in ranked]] = np.arange(len(ranked))
    columns = np.full(len(totals), count, np.int32)
    columns[words] = rank[numbers]
    return columns


def _sample(block: Block, letters: np.ndarray, stride: int) -> Int64[np.ndarray, " places"]:
    """Every so many places of each document, from one that its own words choose."""
    checksums = np.add.reduceat(letters.take(block.items), block.offsets, dtype=np.int64)[:-1]
    first = ((checksums & 0xFFFFFF) * 2654435761 >> 16) % stride
    counts = -((first - np.diff(block.offsets)) // stride)
    steps = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.repeat(block.offsets[:-1] + first, counts) + stride * steps


class GrammarCounter:
    """Counts the features of a table's terms, block by block. A large corpus is sampled."""

    def __init__(self, stream: WordStream, table: TermTable, tokenized: bool) -> None:
        self._stream, self._terms = stream, len(table.terms)
        totals = stream.uses.total.copy()
        # Where blocks end depends on the order.
        totals[Case.FULL_STOP] -= sum(stream.hosts.gather(len(stream.blocks)))
        others = np.flatnonzero((table.plain < 0) | tokenized)
        forms = [stream.forms[n] for n in others.tolist()]
        self._neighbour = _columns(forms, others, totals, _NEIGHBOURS)
        is_inflected = np.fromiter(map(str.__ne__, stream.forms, stream.lemmas), bool)
        inflected = np.flatnonzero(is_inflected & (table.plain >= 0))
        endings = [stream.forms[n][-2:] for n in inflected.tolist()]
        self._ending = _columns(endings, inflected, totals, _ENDINGS) + ~is_inflected
        self._stride = -(-int(totals.sum()) // _ENOUGH_ITEMS) or 1
        self._letters = np.fromiter(map(len, stream.words), np.int32)
        self._found: list[Int32[np.ndarray, "7 tokens"]] = []

    def add(self, block: Block, terms: Int32[np.ndarray, " items"]) -> None:
        """Note each token's term, then its column of each kind. Any thread may call this."""
        items = block.items
        if self._stride == 1:
            places = np.flatnonzero(terms >= 0)
        else:
            places = _sample(block, self._letters, self._stride)
            places = places[terms.take(places) >= 0]
        words, near = items.take(places), [items.take(places + step) for step in (-1, 1)]
        # What lies past a full stop may be another document.
        far = [
            np.where(own == Case.FULL_STOP, own, items.take(places + step, mode="clip"))
            for own, step in zip(near, (-2, 2), strict=True)
        ]
        columns = map(self._neighbour.take, near + far)
        has_capital = self._stream.case.take(words) >= Case.TITLE.value
        features = terms.take(places), *columns, has_capital, self._ending.take(words)
        self._found.append(np.stack(features))

    def counts(self) -> GrammarCounts:
        """Over the blocks of all hosts."""
        found = self._stream.hosts.gather(self._found)
        terms, *columns = np.concatenate([own for blocks in found for own in blocks], axis=1)

        def counted(kind: int) -> csr_array:
            return count_pairs(terms, columns[kind], (self._terms, _WIDTHS[kind]))

        kinds = range(len(_WIDTHS))
        tables = list(in_threads(counted, kinds))
        return GrammarCounts(hstack(tables, "csr"), np.repeat(kinds, _WIDTHS))
