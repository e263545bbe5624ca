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


def count_grammar(stream: WordStream, table: TermTable, tokenized: bool) -> GrammarCounts:
    """The features of `table.terms`. A large corpus is sampled."""
    totals = stream.uses.total.copy()
    # Where blocks end depends on the order.
    totals[Case.FULL_STOP] -= sum(stream.hosts.gather(len(stream.blocks)))
    others = np.flatnonzero((table.plain < 0) | tokenized)
    neighbour = _columns([stream.forms[n] for n in others.tolist()], others, totals, _NEIGHBOURS)
    is_inflected = np.fromiter(map(str.__ne__, stream.forms, stream.lemmas), bool)
    inflected = np.flatnonzero(is_inflected & (table.plain >= 0))
    endings = [stream.forms[n][-2:] for n in inflected.tolist()]
    ending = _columns(endings, inflected, totals, _ENDINGS) + ~is_inflected
    stride = -(-int(totals.sum()) // _ENOUGH_ITEMS) or 1
    letters = np.fromiter(map(len, stream.words), np.int32)

    def features(block: Block) -> Int32[np.ndarray, "7 tokens"]:
        """Each token's term, then its column of each kind."""
        items, terms = block.items, table(block)
        if stride == 1:
            places = np.flatnonzero(terms >= 0)
        else:
            places = _sample(block, letters, stride)
            places = places[terms.take(places) >= 0]
        words, near = items.take(places), [items.take(places + step) for step in (-1, 1)]
        # What lies past a full stop may be another document.
        far = [
            np.where(own == Case.FULL_STOP, own, items.take(places + step, mode="clip"))
            for own, step in zip(near, (-2, 2), strict=True)
        ]
        columns = map(neighbour.take, near + far)
        has_capital = stream.case.take(words) >= Case.TITLE.value
        return np.stack([terms.take(places), *columns, has_capital, ending.take(words)])

    found = stream.hosts.gather(list(in_threads(features, stream.blocks)))
    terms, *columns = np.concatenate([own for blocks in found for own in blocks], axis=1)

    def counted(kind: int) -> csr_array:
        return count_pairs(terms, columns[kind], (len(table.terms), _WIDTHS[kind]))

    kinds = range(len(_WIDTHS))
    return GrammarCounts(hstack(list(in_threads(counted, kinds)), "csr"), np.repeat(kinds, _WIDTHS))
