"""A matching as the topics see it: the pair that each word counts for, and with what weight."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

_FULL_WEIGHT_RARITY = 1.5
"""A pair keeps all its tokens from this multiple of the mean inverse document frequency up."""
_SHORT_AND_LONG = (20, 100)
"""Matched tokens in a mean document, between which the weights fade in."""


@dataclass(frozen=True, eq=False)
class Pairing:
    """Words are numbered through the languages' vocabularies, one after another."""

    words: Int[np.ndarray, "pairs languages"]
    """Each pair's word in each language's own vocabulary, or -1 where it has none."""
    weights: Float[np.ndarray, "pairs languages"]
    """The share of that word's tokens that come from the topics; the rest are background."""
    sizes: tuple[int, ...]
    """Of the vocabularies."""

    @classmethod
    def unweighted(
        cls, words: Int[np.ndarray, "pairs languages"], sizes: Sequence[int]
    ) -> "Pairing":
        """The paper's model: every token of a matched word comes from the topics."""
        return cls(words, (words >= 0).astype(np.float32), tuple(sizes))

    @classmethod
    def weighted(
        cls, words: Int[np.ndarray, "pairs languages"], counts: Sequence[sparse.csr_array]
    ) -> "Pairing":
        """Leave to the background what marks a language or a style rather than a subject.

        A word that is commoner than its partner keeps only the partner's rate, since the surplus
        would pull topics apart by language. A pair found in many documents is thinned in proportion
        to its inverse document frequency. Short documents cannot spare tokens, and keep them.
        """
        present = words >= 0
        uses = (
            np.stack([x.sum(axis=0)[w] for x, w in zip(counts, words.T, strict=True)], 1) * present
        )
        holders = sum(
            (x > 0).sum(axis=0)[w] * (w >= 0) for x, w in zip(counts, words.T, strict=True)
        )
        documents = present @ [x.shape[0] for x in counts]
        shared = present @ np.ones(len(counts)) > 1
        # Rates are measured against the first language's uses of the same pairs.
        totals = np.maximum(uses[shared].sum(axis=0), 1) / np.maximum(
            uses[shared, 0] @ present[shared], 1
        )
        rates = np.where(present, uses / totals, np.inf)
        rarity = np.log((documents + 1) / holders)
        typical = _FULL_WEIGHT_RARITY * np.average(rarity, weights=uses.sum(axis=1))
        balance = rates.min(axis=1, keepdims=True) / rates
        length = uses.sum() / sum(x.shape[0] for x in counts)
        strength = np.interp(length, _SHORT_AND_LONG, (0, 1))
        weights = present * (balance * np.minimum(rarity / typical, 1)[:, None]) ** strength
        return cls(words, weights.astype(np.float32), tuple(x.shape[1] for x in counts))

    @property
    def pairs(self) -> int:
        """The number of pairs."""
        return len(self.words)

    @cached_property
    def matrices(self) -> list[sparse.csr_array]:
        """For each language, the words x pairs matrix of weights."""
        found = []
        for words, weights, size in zip(self.words.T, self.weights.T, self.sizes, strict=True):
            pairs = np.flatnonzero(words >= 0)
            found.append(
                sparse.csr_array((weights[pairs], (words[pairs], pairs)), (size, self.pairs))
            )
        return found

    def count(self, counts: sparse.csr_array, language: int | None = None) -> sparse.csr_array:
        """Documents x pairs, from documents x the words of one language or of all."""
        matrix = sparse.vstack(self.matrices) if language is None else self.matrices[language]
        return (counts @ matrix).sorted_indices()
