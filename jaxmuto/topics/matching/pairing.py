"""A matching as the topics see it: the pairs that each word counts for, and their rates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import sparse

from jaxmuto.topics.matching.edges import Edges, merge
from jaxmuto.topics.ranking import top

LEAST_CHANCE = 0.01
"""A candidate below this chance counts for nothing."""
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
        sizes: Sequence[int],
        least_share: float = 0.0,
    ) -> "Pairing":
        """The default model: a word counts for each of its candidates, by that one's chance.

        A language's rate for a pair is its chance of having a word for it. A word that is `apart`
        gets a pair of its own, at full rate in every language: its absence from a language is then
        evidence, and keeps that language out of its topics. A matching that is smaller than
        `least_share` of the vocabulary is filled up with the first language's likeliest words.
        """
        likely = [
            _likeliest(edges, int(least_share * min(sizes[0], size)))
            for edges, matching, size in zip(candidates, matchings, sizes[1:], strict=True)
            if len(matching.first) < least_share * min(sizes[0], size)
        ]
        words = _with_lone_words(merge(matchings), apart, likely)
        matrices = cls.certain(words, sizes).matrices
        firsts, absent = words[:, 0], np.tile(words[:, 0] < 0, (len(sizes), 1))
        for other, (edges, (first, _)) in enumerate(zip(candidates, apart, strict=True), 1):
            edges = edges.select(edges.score >= LEAST_CHANCE)
            shape = sizes[other], sizes[0]
            chances = sparse.csr_array((edges.score, (edges.second, edges.first)), shape)
            matrices[other] = chances @ matrices[0] + matrices[other].multiply(firsts < 0)
            absent[other] |= first[firsts]
        matrices = [sparse.csr_array(own, dtype=np.float32).sorted_indices() for own in matrices]
        rates = np.where(absent, 1, [own.sum(axis=0) for own in matrices])
        return cls(words, matrices, rates.astype(np.float32))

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


def _likeliest(candidates: Edges, count: int) -> Int[np.ndarray, " words"]:
    """The first language's words that are likeliest to have some partner."""
    edges = candidates.select(candidates.score >= LEAST_CHANCE)
    chances = np.bincount(edges.first, edges.score)
    return top(chances, min(count, int(np.count_nonzero(chances))))


def _with_lone_words(
    words: Int[np.ndarray, "matched languages"], apart: Sequence[Apart], likely: list[np.ndarray]
) -> Int[np.ndarray, "pairs languages"]:
    firsts = np.concatenate([*likely, *(np.flatnonzero(first) for first, _ in apart)])
    own: list[np.ndarray] = [
        np.setdiff1d(firsts, words[:, 0]),
        *(np.flatnonzero(second) for _, second in apart),
    ]
    blocks = [np.where(np.arange(len(own)) == n, x[:, None], -1) for n, x in enumerate(own)]
    return np.vstack([words, *blocks], dtype=np.int32)
