"""Priors over the edges of a matching."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from anyascii import anyascii
from jaxtyping import Float
from rapidfuzz.distance import JaroWinkler, Levenshtein
from rapidfuzz.process import cdist
from scipy import sparse

from jaxmuto.errors import InputError
from jaxmuto.topics.matching.edges import Edges

Block = Float[np.ndarray, "rows columns"]

PriorFunction = Callable[[list[str], list[str]], Any]
"""A user's prior: the log weight of each pair of the given words, minus infinity to forbid one."""

_ALIKE = 0.65
_CACHED_ROWS = 32


class Prior(Protocol):
    """Weights for a block of edges, between slices of two vocabularies."""

    def log_weights(self, rows: slice, columns: slice) -> Block:
        """The paper's log pi. Minus infinity rules an edge out."""

    def evidence(self, rows: slice, columns: slice) -> Block:
        """For the profile M-step: log odds against an unrelated pair, which gets about 0."""


class EditPrior:
    """Words that are spelt alike, once both are transliterated."""

    def __init__(self, first: Sequence[str], second: Sequence[str]) -> None:
        self.first, self.second = (
            [anyascii(word).lower().replace("'", "") or word for word in words]
            for words in (first, second)
        )

    def _compare(self, scorer: Any, rows: slice, columns: slice, **options: Any) -> Block:
        words = self.first[rows], self.second[columns]
        return cdist(*words, scorer=scorer, dtype=np.float32, workers=-1, **options)

    def log_weights(self, rows: slice, columns: slice) -> Block:
        return -np.log(0.1 + self._compare(Levenshtein.distance, rows, columns))

    def evidence(self, rows: slice, columns: slice) -> Block:
        edits = self._compare(Levenshtein.normalized_similarity, rows, columns)
        jaro = self._compare(JaroWinkler.similarity, rows, columns, score_cutoff=_ALIKE)
        # Short words look alike by chance.
        first, second = (
            np.sqrt(np.minimum([len(word) for word in words], 9) / 7, dtype=np.float32)
            for words in (self.first[rows], self.second[columns])
        )
        odds = np.empty_like(edits)
        for start in range(0, len(odds), _CACHED_ROWS):
            part = slice(start, start + _CACHED_ROWS)
            odds[part] = np.minimum(first[part, None], second) * (
                5 * _above(edits[part], 0.2)
                + 7 * _above(edits[part], _ALIKE)
                + 15 * _above(jaro[part], _ALIKE)
            )
        return odds


def _above(similarity: Block, level: float) -> Block:
    return (similarity - level).clip(0, 1)


class ListedPrior:
    """A prior that speaks of some edges only. The paper rules the others out."""

    def __init__(self, shape: tuple[int, int], weights: Edges, odds: Float[np.ndarray, " edges"]):
        """`weights` holds distinct edges with their pi, and `odds` their evidence."""
        self._weights, self._odds = (
            sparse.csr_array((values.astype(np.float32), weights[:2]), shape)
            for values in (weights.score, odds)
        )

    def log_weights(self, rows: slice, columns: slice) -> Block:
        with np.errstate(divide="ignore"):
            return np.log(self._weights[rows, columns].toarray())

    def evidence(self, rows: slice, columns: slice) -> Block:
        return self._odds[rows, columns].toarray()


def dictionary_prior(shape: tuple[int, int], entries: Edges) -> ListedPrior:
    """Weight 1/N for each of a word's N translations in the vocabulary."""
    choices = np.bincount(entries.first)[entries.first]
    competitors = np.bincount(entries.second)[entries.second]
    odds = np.maximum(14 - np.log(choices * competitors), 4)
    return ListedPrior(shape, entries._replace(score=1 / choices), odds)


class FunctionPrior:
    """A prior whose log weights come from a function of two lists of words."""

    def __init__(self, function: PriorFunction, first: list[str], second: list[str]) -> None:
        self.function, self.first, self.second = function, first, second

    def log_weights(self, rows: slice, columns: slice) -> Block:
        first, second = self.first[rows], self.second[columns]
        block = np.asarray(self.function(first, second), np.float32)
        if block.shape != (len(first), len(second)) or not (block < np.inf).all():
            raise InputError(
                f"the prior function must return {len(first)} x {len(second)} log weights, with "
                f"no NaN or plus infinity; it returned an array of shape {block.shape}"
            )
        return block

    evidence = log_weights


class ProductPrior:
    """Several priors multiplied, or none, with some edges forbidden."""

    def __init__(
        self, shape: tuple[int, int], priors: Mapping[Prior, float], forbidden: Edges
    ) -> None:
        """Each prior's evidence is multiplied by its number."""
        self.shape, self.priors = shape, priors
        self._forbidden = sparse.csr_array(
            (np.ones(len(forbidden.first), bool), forbidden[:2]), shape
        )

    def log_weights(self, rows: slice, columns: slice) -> Block:
        return self._total([p.log_weights(rows, columns) for p in self.priors], rows, columns)

    def evidence(self, rows: slice, columns: slice) -> Block:
        blocks = [weight * prior.evidence(rows, columns) for prior, weight in self.priors.items()]
        return self._total(blocks, rows, columns)

    def allowed(self, edges: Edges) -> Edges:
        """`edges` without the forbidden ones."""
        return edges.select(~self._forbidden[edges[:2]]) if len(edges.first) else edges

    def _total(self, blocks: list[Block], rows: slice, columns: slice) -> Block:
        forbidden = self._forbidden[rows, columns]
        total = np.zeros(forbidden.shape, np.float32)
        total[forbidden.nonzero()] = -np.inf
        for block in blocks:
            total += block
        return total
