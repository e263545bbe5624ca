"""Count the words that stand around each word of a corpus."""

import numpy as np
from jaxtyping import Float, Int
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from jaxmuto.text.corpus import Corpus

_CHUNK_TOKENS = 2**14


class Neighbours:
    """Where each word occurs, and which of `columns` stand within `reach` terms of that place."""

    def __init__(self, corpus: Corpus, columns: Int[np.ndarray, " columns"], reach: int) -> None:
        self.width, self.reach = len(columns), reach
        # One more column takes the other words, and the gaps that keep documents apart.
        column = np.full(len(corpus.vocabulary), self.width, np.int32)
        column[columns] = np.arange(self.width)
        gaps = reach * np.arange(1, len(corpus.ids) + 1)
        places = np.arange(len(corpus.words)) + np.repeat(gaps, np.diff(corpus.offsets))
        text = np.full(len(places) + reach * (len(gaps) + 1), self.width, np.int32)
        text[places] = column[corpus.words]
        self._text = text
        by_word = sparse.csr_array(
            (np.ones(len(places), bool), (corpus.words, places)), (len(column), len(text))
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
        return table[:, :-1]
