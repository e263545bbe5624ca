"""Matchings between two vocabularies, and the assignment that finds the heaviest one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching, min_weight_full_bipartite_matching


class Edges(NamedTuple):
    """Scored pairs of a word of the first language and a word of another, by index."""

    first: Int[np.ndarray, " edges"]
    second: Int[np.ndarray, " edges"]
    score: Float[np.ndarray, " edges"]

    @classmethod
    def of(cls, pairs: Sequence[tuple[int, int]], score: float = 1.0) -> "Edges":
        """Pairs of indices, all with one score."""
        first, second = np.array(pairs, np.int64).reshape(-1, 2).T
        return cls(first, second, np.full(len(pairs), score))

    @classmethod
    def join(cls, parts: Sequence["Edges"]) -> "Edges":
        """All the edges of `parts`, in order."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def mean(cls, parts: Sequence["Edges"]) -> "Edges":
        """Each distinct edge with its mean score, which is 0 in a part that lacks it."""
        edges = cls.join(parts)
        _, first, which = np.unique(edges.codes(), return_index=True, return_inverse=True)
        return edges.select(first)._replace(score=np.bincount(which, edges.score) / len(parts))

    def codes(self) -> Int[np.ndarray, " edges"]:
        """One number for each pair of words."""
        return self.first.astype(np.int64) << 32 | self.second

    def scores_at(self, other: "Edges") -> Float[np.ndarray, " others"]:
        """The scores of some of these edges."""
        order = np.argsort(self.codes())
        return self.score[order[np.searchsorted(self.codes()[order], other.codes())]]

    def select(self, which: np.ndarray | slice) -> "Edges":
        """The edges picked by an index, a mask or a slice."""
        return Edges(self.first[which], self.second[which], self.score[which])

    def best(self, count: int | None = None) -> "Edges":
        """The `count` edges of highest score, the best first."""
        return self.select(np.lexsort((self.second, self.first, -self.score))[:count])

    def apart_from(self, other: "Edges") -> "Edges":
        """The edges that share no word with `other`."""
        return self.select(~np.isin(self.first, other.first) & ~np.isin(self.second, other.second))

    def extend(self, more: "Edges") -> "Edges":
        """These edges, then those of `more` that share no word with them."""
        return Edges.join([self, more.apart_from(self)])


def identical_pairs(first: Sequence[str], second: Sequence[str], shortest: int = 1) -> Edges:
    """The words of at least `shortest` letters that both vocabularies hold."""
    index = {word: j for j, word in enumerate(second) if len(word) >= shortest}
    return Edges.of([(i, index[word]) for i, word in enumerate(first) if word in index])


def assign_dense(weights: Float[np.ndarray, "first second"], size: int) -> Edges:
    """The heaviest matching of `size` edges. The other words stay unmatched.

    An edge of weight minus infinity is forbidden, which may leave fewer edges.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to import, and the default needs none.

    allowed = np.isfinite(weights)
    rows, columns = np.flatnonzero(allowed.any(axis=1)), np.flatnonzero(allowed.any(axis=0))
    weights, allowed = weights[np.ix_(rows, columns)], allowed[np.ix_(rows, columns)]
    if not allowed.all():
        size = min(size, (maximum_bipartite_matching(sparse.csr_array(allowed)) >= 0).sum())
    size = min(size, len(rows), len(columns))
    if size <= 0:
        return Edges.of([])
    # Spare rows and columns take the words that stay unmatched, and may not take each other.
    spared = np.pad(weights, (0, 1))
    spared[-1, -1] = -np.inf
    spares = len(columns) - size, len(rows) - size
    copies = [
        np.append(np.ones(n, int), more) for n, more in zip(weights.shape, spares, strict=True)
    ]
    costs = _reduced_costs(spared, *copies).repeat(copies[0], axis=0).repeat(copies[1], axis=1)
    first, second = linear_sum_assignment(costs)
    real = (first < len(rows)) & (second < len(columns))
    first, second = first[real], second[real]
    return Edges(rows[first], columns[second], weights[first, second].astype(np.float64)).best()


def _reduced_costs(
    gains: Float[np.ndarray, "rows columns"], row_mass: np.ndarray, column_mass: np.ndarray
) -> Float[np.ndarray, "rows columns"]:
    """Costs with the same best assignment as `gains`, which the solver finds several times sooner.

    A constant for a row or a column changes no full assignment. Sinkhorn's scaling, cooled step by
    step, finds constants close to the dual solution.
    """
    row_mass, column_mass = (
        np.maximum(mass, 0.1, dtype=np.float32) for mass in (row_mass, column_mass)
    )
    row = gains.max(axis=1, keepdims=True)
    column = (gains - row).max(axis=0)
    spread = float(gains[np.isfinite(gains)].std()) or 1.0
    for heat in (spread * 0.5 ** np.arange(14)).tolist():
        odds = np.exp(np.clip((gains - row - column) / heat, -30, 30))
        right = np.ones_like(column_mass)
        for _ in range(40):  # einsum, since BLAS's threads cost more than they save here.
            left = np.clip(row_mass / np.einsum("ij,j", odds, right), 1e-9, 1e9)
            right = np.clip(column_mass / np.einsum("i,ij", left, odds), 1e-9, 1e9)
        row, column = row - heat * np.log(left[:, None]), column - heat * np.log(right)
    return row.astype(np.float64) + column - gains


def assign_sparse(edges: Edges, floor: float = 0.0) -> Edges:
    """The matching among these distinct edges with the greatest total score above `floor`."""
    edges = edges.select(edges.score > floor)
    if not len(edges.first):
        return edges
    rows, columns = int(edges.first.max()) + 1, int(edges.second.max()) + 1
    # Each word gets a private partner that stands for staying unmatched. Costs are whole and
    # positive: the solver reads a zero as no edge, and can cycle on near ties of fractions.
    gain = np.ceil((edges.score - floor) / (edges.score.max() - floor) * 2**20)
    allowed = sparse.csr_array((2**21 - gain, (edges.first, edges.second)), (rows, columns))
    costs = sparse.hstack([allowed, 2.0**21 * sparse.eye_array(rows)], format="csr")
    partner = min_weight_full_bipartite_matching(costs)[1]
    return edges.select(partner[edges.first] == edges.second).best()


def merge(matchings: Sequence[Edges]) -> Int[np.ndarray, "pairs languages"]:
    """Join each other language's matching through the first language.

    Returns each language's word in each pair, or -1 where it has none. The pair with the highest
    mean score comes first.
    """
    firsts = np.unique(np.concatenate([edges.first for edges in matchings]))
    words = np.full((len(firsts), len(matchings) + 1), -1, np.int32)
    words[:, 0] = firsts
    for language, edges in enumerate(matchings, 1):
        words[np.searchsorted(firsts, edges.first), language] = edges.second
    return words[np.argsort(-mean_scores(pair_scores(words, matchings)), kind="stable")]


def pair_scores(
    words: Int[np.ndarray, "pairs languages"], matchings: Sequence[Edges]
) -> Float[np.ndarray, "pairs others"]:
    """The score of each later language's word with the first language's, or NaN."""
    scores = np.full((len(words), len(matchings)), np.nan)
    for column, (others, edges) in enumerate(zip(words.T[1:], matchings, strict=True)):
        rows = np.flatnonzero((words[:, 0] >= 0) & (others >= 0))
        scores[rows, column] = edges.scores_at(Edges(words[rows, 0], others[rows], rows))
    return scores


def mean_scores(scores: Float[np.ndarray, "pairs others"]) -> Float[np.ndarray, " pairs"]:
    """Over the languages that a pair has a score for; 0 where it has none."""
    return np.nansum(scores, axis=1) / np.maximum(np.isfinite(scores).sum(axis=1), 1)
