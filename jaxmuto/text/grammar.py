"""How each term is used: the function words round it, its capital, and its endings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int32, Int64
from scipy.sparse import csr_array

from jaxmuto.text.analysis import Case
from jaxmuto.text.cores import in_threads
from jaxmuto.text.spellings import Block
from jaxmuto.text.term_table import TermTable
from jaxmuto.text.word_stream import WordStream

_NEIGHBOURS, _ENDINGS = 100, 30
_STEPS = (-1, 1, -2, 2)
_ENOUGH_ITEMS = 6_000_000
_WIDTHS = (*[_NEIGHBOURS + 1] * len(_STEPS), 2, _ENDINGS + 2)


class Grammar(NamedTuple):
    """Counts of the features of each term's tokens. Two languages' columns need not agree."""

    counts: csr_array
    """Terms × features."""
    kinds: Int64[np.ndarray, " features"]
    """0 to 3: the word one before, one after, two before or two after. 4: a capital. 5: ending."""


def _columns(
    labels: Sequence[str], words: np.ndarray, totals: np.ndarray, count: int
) -> Int32[np.ndarray, " words"]:
    """For each of `words`, the rank of its label among the commonest; `count` for all else."""
    sums: dict[str, int] = {}
    for label, total in zip(labels, totals[words].tolist(), strict=True):
        sums[label] = sums.get(label, 0) + total
    ranked = sorted(sums, key=lambda label: (-sums[label], label))[:count]
    rank = dict(zip(ranked, range(count), strict=False))
    columns = np.full(len(totals), count, np.int32)
    columns[words] = [rank.get(label, count) for label in labels]
    return columns


def _sample(block: Block, case: np.ndarray, stride: int) -> Block:
    """One document in `stride`, chosen by what it holds and not by where it stands."""
    if stride == 1:
        return block
    checksums = np.add.reduceat(case.take(block.items), block.offsets, dtype=np.int64)[:-1]
    lengths = np.diff(block.offsets)
    chosen = (checksums * 31 + lengths) % stride == 0
    items = block.items[np.append(np.repeat(chosen, lengths), True)]
    return Block(items, np.append(0, np.cumsum(lengths[chosen])))


def count_grammar(stream: WordStream, table: TermTable, tokenized: bool) -> Grammar:
    """The features of `table.terms`. A large corpus is sampled."""
    totals = stream.uses.total.copy()
    totals[Case.FULL_STOP] -= len(stream.blocks)  # Where blocks end depends on the order.
    others = np.flatnonzero((table.plain < 0) | tokenized)
    neighbour = _columns([stream.forms[n] for n in others.tolist()], others, totals, _NEIGHBOURS)
    is_inflected = np.fromiter(map(str.__ne__, stream.forms, stream.lemmas), bool)
    inflected = np.flatnonzero(is_inflected & (table.plain >= 0))
    endings = [stream.forms[n][-2:] for n in inflected.tolist()]
    ending = _columns(endings, inflected, totals, _ENDINGS) + ~is_inflected
    stride = -(-int(totals.sum()) // _ENOUGH_ITEMS) or 1
    starts = np.cumsum([0, *_WIDTHS])

    def cells(block: Block) -> tuple[np.ndarray, np.ndarray]:
        block = _sample(block, stream.case, stride)
        terms = table(block)
        places = np.flatnonzero(terms >= 0)
        words, around = block.items.take(places), neighbour.take(block.items)
        # Past a document's ends there are only full stops.
        is_edge = np.zeros(len(terms), bool)
        is_edge[block.offsets] = True
        features = []
        for step in _STEPS:
            nearer = places + np.sign(step)
            features.append(around.take(np.where(is_edge.take(nearer), nearer, places + step)))
        features += [stream.case.take(words) >= Case.TITLE.value, ending.take(words)]
        rows = terms.take(places).astype(np.int64) * starts[-1]
        own = [rows + start + feature for start, feature in zip(starts, features, strict=False)]
        return np.unique(np.concatenate(own), return_counts=True)

    found = [(np.zeros(0, int), np.zeros(0, int)), *in_threads(cells, stream.blocks)]
    codes, counts = map(np.concatenate, zip(*found, strict=True))
    shape = len(table.terms), starts[-1]
    matrix = csr_array((counts.astype(np.int32), np.divmod(codes, starts[-1])), shape)
    return Grammar(matrix, np.repeat(np.arange(len(_WIDTHS)), _WIDTHS))
