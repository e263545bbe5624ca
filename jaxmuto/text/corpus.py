"""Documents as one flat array of word indices."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from jaxtyping import Int32, Int64
from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Corpus:
    """Document `d` is `words[offsets[d] : offsets[d + 1]]`, as indices into `vocabulary`."""

    ids: list[str]
    vocabulary: list[str]
    words: Int32[np.ndarray, " tokens"]
    offsets: Int64[np.ndarray, " documents+1"]

    def frequencies(self) -> Int64[np.ndarray, " vocabulary"]:
        """How often each word occurs."""
        return np.bincount(self.words, minlength=len(self.vocabulary)).astype(np.int64)

    def commonest(self, count: int) -> list[str]:
        """The commonest words first. Ties go by spelling, not by the order of the documents."""
        frequencies = self.frequencies()
        least = np.sort(frequencies)[-count:].min(initial=len(self.words))
        contenders = np.flatnonzero(frequencies >= max(least, 1)).tolist()
        ranked = sorted((-frequencies.item(word), self.vocabulary[word]) for word in contenders)
        return [word for _, word in ranked[:count]]

    def restrict(self, vocabulary: Sequence[str]) -> "Corpus":
        """The same documents over `vocabulary`, in its order, without their other words."""
        index = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
        words = np.fromiter(map(index.get, self.vocabulary, repeat(-1)), np.int32)[self.words]
        kept = np.flatnonzero(words >= 0)
        offsets = np.searchsorted(kept, self.offsets).astype(np.int64)
        return Corpus(self.ids, list(vocabulary), words[kept], offsets)

    def counts(self) -> csr_array:
        """The documents × vocabulary matrix of counts."""
        counts = csr_array(
            (np.ones(len(self.words), np.int32), self.words, self.offsets),
            shape=(len(self.ids), len(self.vocabulary)),
            copy=True,
        )
        counts.sum_duplicates()
        return counts
