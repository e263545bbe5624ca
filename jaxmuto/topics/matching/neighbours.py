"""Count the words that stand around each word of a corpus."""

import numpy as np
from jaxtyping import Float, Int, UInt32
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from jaxmuto.text.corpus import Corpus

MOST_PLACES = 1500
_CHUNK_TOKENS = 2**14


def _hashes(
    words: Int[np.ndarray, " tokens"], offsets: Int[np.ndarray, " _"]
) -> UInt32[np.ndarray, " tokens"]:
    """Evenly spread numbers that follow from a token's document, wherever that stands."""
    sums = np.concatenate([np.zeros(1, np.uint32), np.cumsum(words + 1, dtype=np.uint32)])
    starts, ends = sums[offsets[:-1]], sums[offsets[1:]]
    return (sums[1:] + np.repeat(ends * 7919 - starts * 7920, np.diff(offsets))) * 2654435761


class Neighbours:
    """Where each word occurs, and which of `columns` stand within `reach` terms of that place.

    A common word keeps a sample of its places, so the counting does not grow with the corpus.
    """

    def __init__(self, corpus: Corpus, columns: Int[np.ndarray, " columns"], reach: int) -> None:
        self.width, self.reach, self._hosts = len(columns), reach, corpus.hosts
        # One more column takes the other words, and the gaps that keep documents apart.
        column = np.full(len(corpus.vocabulary), self.width, np.min_scalar_type(self.width))
        column[columns] = np.arange(self.width)
        size = len(corpus.words) + reach * (len(corpus.ids) + 1)
        self._text = np.full(size, self.width, column.dtype)
        chances = MOST_PLACES / np.maximum(corpus.frequencies(), MOST_PLACES)
        bounds = (chances * (2**32 - 1)).astype(np.uint32)
        sampled, start = [], 0
        for words, offsets in corpus.parts():
            gaps = start + reach * np.arange(1, len(offsets))
            places = np.arange(len(words)) + np.repeat(gaps, np.diff(offsets))
            self._text[places] = column.take(words)
            kept = np.flatnonzero(_hashes(words, offsets) <= bounds.take(words))
            sampled.append((words.take(kept), places.take(kept)))
            start += len(words) + reach * len(gaps)
        words, places = map(np.concatenate, zip(*sampled, strict=True))
        by_word = sparse.csr_array(
            (np.ones(len(words), bool), (words, places)), (len(column), size)
        )
        self._starts, self._places = by_word.indptr, by_word.indices

    def count(
        self, words: range, weights: Float[np.ndarray, " reach"]
    ) -> Float[np.ndarray, "words columns"]:
        """Each word's neighbours on both sides. One at distance d counts `weights[d - 1]`."""
        window = np.concatenate([weights[::-1], [0], weights], dtype=np.float32)
        around = sliding_window_view(self._text[self.reach - len(weights) :], len(window))
        repeated = np.tile(window, _CHUNK_TOKENS)
        starts = self._starts[words.start : words.stop + 1]
        table = np.zeros((len(words), self.width + 1), np.float32)
        for start in range(starts[0], starts[-1], _CHUNK_TOKENS):
            stop = min(start + _CHUNK_TOKENS, starts[-1])
            rows = slice(np.searchsorted(starts, start, "right") - 1, np.searchsorted(starts, stop))
            found = around[self._places[start:stop] - self.reach].ravel()
            ends = (starts[rows.start : rows.stop + 1].clip(start, stop) - start) * len(window)
            # A sparse row may list a column many times, and the dense row has their sum.
            listed = repeated[: len(found)], found, ends.astype(np.int32)
            table[rows] += sparse.csr_array(listed, table[rows].shape).toarray()
        return self._hosts.sum(table)[:, :-1]
