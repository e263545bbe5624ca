"""A matching as the topics see it: the pairs that each word counts for, and their rates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import sparse

from jaxmuto.topics.matching.edges import Edges, merge

LEAST_CHANCE = 0.01
"""A candidate below this chance counts for nothing."""
_FULL_WEIGHT_RARITY = 1.5
"""A pair keeps all its tokens from this multiple of the mean inverse document frequency up."""
_SHORT_AND_LONG = (20, 100)
"""Matched tokens in a mean document, between which the weights fade in."""
_SLOTS = 64
"""A word's chances are rounded to this many equal parts when its tokens draw their pairs."""

Apart = tuple[Bool[np.ndarray, " first"], Bool[np.ndarray, " second"]]
"""The words of the first language and of another whose themes the two do not share."""


@dataclass(frozen=True, eq=False)
class Pairing:
    """The columns of the topics. A *pair* has a word in one language or more."""

    words: Int[np.ndarray, "pairs languages"]
    """Each pair's word in each language's own vocabulary, or -1 where it has none."""
    matrices: list[sparse.csr_array]
    """For each language, words x pairs: the part of a word's tokens that counts for each pair.
    The rest are background."""
    rates: Float[np.ndarray, "languages pairs"] | None = None
    """How readily each language uses each pair. None in the paper's model, where all are alike."""

    @classmethod
    def certain(
        cls,
        words: Int[np.ndarray, "pairs languages"],
        sizes: Sequence[int],
        weights: Float[np.ndarray, "pairs languages"] | None = None,
    ) -> "Pairing":
        """The paper's model: a matched word counts for its own pair alone, by default in full."""
        weights = np.ones(words.shape, np.float32) if weights is None else weights
        matrices = []
        for own, parts, size in zip(words.T, weights.T, sizes, strict=True):
            pairs = np.flatnonzero(own >= 0)
            entries = parts[pairs], (own[pairs], pairs)
            matrices.append(sparse.csr_array(entries, (size, len(words))))
        return cls(words, matrices)

    @classmethod
    def uncertain(
        cls,
        matchings: Sequence[Edges],
        candidates: Sequence[Edges],
        apart: Sequence[Apart],
        uses: Sequence[Int[np.ndarray, " words"]],
        rate_power: float,
    ) -> "Pairing":
        """The default model: a word counts for each of its candidates, by that one's chance.

        A word that is `apart` gets a pair of its own, at full rate in every language: its absence
        from a language is then evidence, and keeps that language out of its topics.
        """
        words = _with_own_words(merge(matchings), apart)
        matrices = cls.certain(words, [len(own) for own in uses]).matrices
        firsts, absent = words[:, 0], np.tile(words[:, 0] < 0, (len(uses), 1))
        for other, (edges, (first, _)) in enumerate(zip(candidates, apart, strict=True), 1):
            edges = edges.select(edges.score >= LEAST_CHANCE)
            shape = len(uses[other]), len(uses[0])
            chances = sparse.csr_array((edges.score, (edges.second, edges.first)), shape)
            matrices[other] = chances @ matrices[0] + matrices[other].multiply(firsts < 0)
            absent[other] |= first[firsts]
        matrices = [sparse.csr_array(own, dtype=np.float32).sorted_indices() for own in matrices]
        rates = np.where(absent, 1, _rates(matrices, uses, rate_power))
        return cls(words, matrices, rates.astype(np.float32))

    def thinned(self, counts: Sequence[sparse.csr_array]) -> "Pairing":
        """Weigh each pair by its inverse document frequency, as far as documents can spare tokens.

        A word that is found everywhere marks a style rather than a subject.
        """
        both = list(zip(counts, self.matrices, strict=True))
        uses = sum(x.sum(axis=0) @ own for x, own in both)
        holders = sum(np.bincount(x.indices, minlength=x.shape[1]) @ own for x, own in both)
        documents = sum(x.shape[0] * own.sum(axis=0) for x, own in both)
        rarity = np.log((documents + 1) / holders)
        typical = _FULL_WEIGHT_RARITY * np.average(rarity, weights=uses)
        length = np.sum(uses) / sum(x.shape[0] for x in counts)
        strength = np.interp(length, _SHORT_AND_LONG, (0, 1))
        weights = sparse.diags_array(np.minimum(rarity / typical, 1) ** strength, dtype=np.float32)
        return replace(self, matrices=[own @ weights for own in self.matrices])

    @property
    def pairs(self) -> int:
        """The number of pairs."""
        return len(self.words)

    @property
    def sizes(self) -> tuple[int, ...]:
        """Of the vocabularies."""
        return tuple(own.shape[0] for own in self.matrices)

    def count(self, counts: sparse.csr_array, language: int | None = None) -> sparse.csr_array:
        """Documents x pairs, from documents x the words of one language or of all in turn."""
        matrix = sparse.vstack(self.matrices) if language is None else self.matrices[language]
        return (counts @ matrix).sorted_indices()

    def slots(self) -> Int[np.ndarray, "words slots"]:
        """For all languages' words, equally likely outcomes of a token: a pair, or -1 for none."""
        matrix = sparse.vstack(self.matrices, format="csr").sorted_indices()
        word = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        running = np.concatenate([[0], np.cumsum(matrix.data, dtype=np.float64)])
        before = running[matrix.indptr[word]]
        start, stop = (
            np.rint(_SLOTS * np.minimum(bound - before, 1)).astype(np.int64)
            for bound in (running[:-1], running[1:])
        )
        steps = np.zeros((matrix.shape[0], _SLOTS + 1), np.int32)
        np.add.at(steps, (word, start), matrix.indices + 1)
        np.subtract.at(steps, (word, stop), matrix.indices + 1)
        return steps[:, :-1].cumsum(axis=1, dtype=np.int32) - 1

    def exposures(
        self, beta: Float[np.ndarray, "topics pairs"]
    ) -> Float[np.ndarray, "languages topics"]:
        """What each language's version of each topic is divided by, so that it sums to one."""
        if self.rates is None:
            return np.ones((len(self.matrices), len(beta)), np.float32)
        return np.maximum(np.einsum("lp,kp->lk", self.rates, beta), 1e-20)


def _with_own_words(
    words: Int[np.ndarray, "matched languages"], apart: Sequence[Apart]
) -> Int[np.ndarray, "pairs languages"]:
    firsts = np.flatnonzero(np.any([first for first, _ in apart], axis=0))
    own = [np.setdiff1d(firsts, words[:, 0]), *(np.flatnonzero(second) for _, second in apart)]
    blocks = [np.where(np.arange(len(own)) == n, x[:, None], -1) for n, x in enumerate(own)]
    return np.vstack([words, *blocks], dtype=np.int32)


def _rates(
    matrices: Sequence[sparse.csr_array], uses: Sequence[np.ndarray], power: float
) -> Float[np.ndarray, "languages pairs"]:
    """The chance that a language has a word for a pair, times that word's relative frequency.

    A frequency reflects both the language and what the corpus is about. Only its `power` is put
    down to the language: at 1 that would hide real differences, and at 0 leave false ones.
    """
    covered = np.stack([own.sum(axis=0) for own in matrices]).astype(np.float64)
    tokens = np.stack([x @ own for x, own in zip(uses, matrices, strict=True)])
    # A corpus's size is measured against the first language's uses of the same pairs.
    sizes = (tokens @ covered[0] + 1) / (covered @ tokens[0] + 1)
    frequency = (tokens + covered) / sizes[:, None]
    mean = frequency.sum(axis=0) / covered.sum(axis=0)
    return covered ** (1 - power) * (frequency / mean) ** power
