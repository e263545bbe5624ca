"""Scores of a topic model, from plain arrays and words. Shares are in percent."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from jaxmuto.errors import InputError

_BLOCK_QUERIES, _BLOCK_OTHERS = 256, 2048
_ROUNDING = 1e-12
"""Equal rows can give products that differ in the last place, and must still tie."""


class DocumentMatching(NamedTuple):
    """How near documents are to their counterparts, as the mean of both directions."""

    misranked: float
    """The share of the other documents that are at least as near as the counterpart."""
    top1: float
    """The share of documents whose counterpart is nearer than every other."""


class Coherence(NamedTuple):
    """Normalised pointwise mutual information of topics' words, from -1 to 1."""

    npmi: float
    """The mean over the pairs that are covered; 0 if there are none."""
    coverage: float
    """The share of the pairs whose words both occur in the reference text."""
    by_topic: Float[np.ndarray, " topics"]


def translation_accuracy(
    pairs: Sequence[tuple[str, str]], gold: Collection[tuple[str, str]]
) -> float:
    """The share of the pairs that, lower-cased, are in `gold`, which is in lower case."""
    return 100 * sum((a.lower(), b.lower()) in gold for a, b in pairs) / max(len(pairs), 1)


def counterparts(
    first: Sequence[str], second: Sequence[str]
) -> tuple[Int[np.ndarray, " pairs"], Int[np.ndarray, " pairs"]]:
    """The rows of the ids that both lists hold."""
    row = {id_: j for j, id_ in enumerate(second)}
    found = [(i, row[id_]) for i, id_ in enumerate(first) if id_ in row]
    if not found:
        raise InputError("the languages share no document id, so no document has a counterpart")
    rows = np.array(found)
    return rows[:, 0], rows[:, 1]


def document_matching(
    first: Float[np.ndarray, "first topics"],
    second: Float[np.ndarray, "second topics"],
    rows: tuple[Int[np.ndarray, " pairs"], Int[np.ndarray, " pairs"]] | None = None,
) -> DocumentMatching:
    """Rank the other language's documents by Hellinger distance. A tie counts as misranked.

    Equal rows are counterparts, unless `rows` says which are. The rest are only distractors.
    """
    if rows is None:
        if len(first) != len(second):
            raise InputError(f"{len(first)} and {len(second)} documents cannot pair row by row")
        rows = np.arange(len(first)), np.arange(len(second))
    a, b = (np.sqrt(x / x.sum(axis=1, keepdims=True)) for x in map(np.float64, (first, second)))
    nearer = [_as_near(a[rows[0]], b, rows[1]), _as_near(b[rows[1]], a, rows[0])]
    shares = [own / max(len(other) - 1, 1) for own, other in zip(nearer, (b, a), strict=True)]
    return DocumentMatching(100 * float(np.mean(shares)), 100 * float(np.equal(nearer, 0).mean()))


def _as_near(queries: np.ndarray, others: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each query, how many other documents are at least as near as its target."""
    least = np.einsum("qk,qk->q", queries, others[targets]) - _ROUNDING
    found = np.full(len(queries), -1)
    for start in range(0, len(queries), _BLOCK_QUERIES):
        rows = slice(start, start + _BLOCK_QUERIES)
        for first in range(0, len(others), _BLOCK_OTHERS):
            nearer = others[first : first + _BLOCK_OTHERS] @ queries[rows].T >= least[rows]
            found[rows] += nearer.sum(axis=0, dtype=np.int16)
    return found


def coherence(counts: sparse.csr_array, words: Int[np.ndarray, "topics top"]) -> Coherence:
    """NPMI between each topic's words, by the reference documents x words that hold them."""
    return _npmi(counts, words, counts, words, ~np.eye(words.shape[1], dtype=bool))


def cross_coherence(
    first: sparse.csr_array,
    first_words: Int[np.ndarray, "topics top"],
    second: sparse.csr_array,
    second_words: Int[np.ndarray, "topics other"],
) -> Coherence:
    """NPMI between a topic's words in two languages, whose equal rows are counterparts."""
    every = np.ones((first_words.shape[1], second_words.shape[1]), bool)
    return _npmi(first, first_words, second, second_words, every)


def _npmi(
    first: sparse.csr_array,
    first_words: np.ndarray,
    second: sparse.csr_array,
    second_words: np.ndarray,
    wanted: np.ndarray,
) -> Coherence:
    documents = first.shape[0]
    holders = [(counts > 0).astype(np.int64).T.tocsr() for counts in (first, second)]
    totals, covered = np.zeros((2, len(first_words)))
    for topic, words in enumerate(zip(first_words, second_words, strict=True)):
        a, b = (own[top] for own, top in zip(holders, words, strict=True))
        product = np.outer(a.sum(axis=1), b.sum(axis=1))
        known = wanted & (product > 0)
        both, product = (a @ b.T).toarray()[known], product[known]
        values = np.where(both == documents, 1.0, -1.0)  # The limits of always and of never.
        some = (both > 0) & (both < documents)
        joint = both[some] / documents
        values[some] = np.log(joint * documents**2 / product[some]) / -np.log(joint)
        totals[topic], covered[topic] = values.sum(), len(values)
    return Coherence(
        float(totals.sum() / max(covered.sum(), 1)),
        float(100 * covered.mean() / max(wanted.sum(), 1)),
        totals / np.maximum(covered, 1),
    )


def diversity(words: Int[np.ndarray, "topics top"]) -> float:
    """The share of distinct words among all topics' top words."""
    return 100 * len(np.unique(words)) / words.size
