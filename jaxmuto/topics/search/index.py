"""Search a collection with queries in any of a model's languages.

A score is a weighted sum of cosines. Three compare tf-idf vectors over all terms, the rare ones
too: the query translated, the document translated, and both by rough spelling. The last compares
topic proportions. Document frequencies come from the collection, so no query bears on another.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from jaxmuto.machine import core_count
from jaxmuto.text.corpus import Corpus
from jaxmuto.topics import ranking
from jaxmuto.topics.fitted import Fitted
from jaxmuto.topics.inference import Inference
from jaxmuto.topics.search.terms import Translator, Weights, spellings

logger = logging.getLogger(__name__)

TRANSLATION_WEIGHT, SPELLING_WEIGHT, TOPIC_WEIGHT = 0.35, 0.25, 0.05
"""The first counts twice, once for each direction, so the best score is 1."""
TERM_POWER = 0.75
"""A repeated term counts for its number of uses to this power."""
OPENING_BONUS, OPENING_TERMS = 2.0, 100
"""A text's opening names its subject, so the first terms get a bonus that fades over this many."""
QUERY_FEATURES = 256
"""A query keeps its heaviest features in each view. The rest are common, and costly to look up."""

_BLOCK_CELLS, _BLOCK_QUERIES = 2**22, 256
_SHARD_DOCUMENTS = 2048
"""The collection is indexed in shards, so that no step copies the whole of it."""

Features = Callable[[Sequence[str]], Iterable[Weights]]
"""From terms to each one's weighted features."""


class Hits(NamedTuple):
    """Each query's best documents, the best first."""

    queries: list[str]
    """The queries' ids."""
    ids: list[str]
    """The collection's ids."""
    documents: Int[np.ndarray, "queries top"]
    """Places in `ids`."""
    scores: Float[np.ndarray, "queries top"]

    def rows(self) -> Iterator[tuple[str, int, str, float]]:
        """The query's id, the rank from 1, the document's id and the score of every hit."""
        for query, documents, scores in zip(self.queries, self.documents, self.scores, strict=True):
            for rank, (document, score) in enumerate(zip(documents, scores, strict=True), 1):
                yield query, rank, self.ids[document], float(score)


class _View:
    """The collection as unit tf-idf vectors over one kind of feature."""

    def __init__(self, uses: sparse.csr_array, terms: Sequence[str], features: Features) -> None:
        names, weights, ends = _listed(features(terms))
        self.index = {name: column for column, name in enumerate(sorted(set(names)))}
        table = self.table(names, weights, ends)
        starts = range(0, max(uses.shape[0], 1), _SHARD_DOCUMENTS)
        shards = [uses[start : start + _SHARD_DOCUMENTS] @ table for start in starts]
        holders = sum(np.bincount(x.indices, np.minimum(x.data, 1), table.shape[1]) for x in shards)
        self.idf = np.log((uses.shape[0] + 1) / (holders + 0.5)).astype(np.float32)
        self.postings = [self._unit(shards.pop(0)).T.tocsr() for _ in starts]

    def table(self, names: list[str], weights: list[float], ends: list[int]) -> sparse.csr_array:
        """Terms x the features that the collection has, from the result of `_listed`."""
        width = len(self.index)
        columns = np.fromiter(map(self.index.get, names, repeat(width)), np.int32)
        listed = np.array(weights, np.float32), columns, np.array(ends, np.int32)
        return sparse.csr_array(listed, (len(ends) - 1, width + 1))[:, :width]

    def cosines(self, queries: sparse.csr_array) -> Float[np.ndarray, "queries documents"]:
        """Of each query, given as its features' uses, with each document."""
        queries = self._unit(queries.sorted_indices())
        row = np.repeat(np.arange(queries.shape[0]), np.diff(queries.indptr))
        queries.data *= ranking.among_best(row, queries.data, QUERY_FEATURES)
        queries.eliminate_zeros()
        return np.hstack([(queries @ shard).toarray() for shard in self.postings])

    def _unit(self, vectors: sparse.csr_array) -> sparse.csr_array:
        vectors.data = vectors.data**TERM_POWER * self.idf[vectors.indices]
        lengths = np.sqrt(vectors.power(2).sum(axis=1))
        vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
        return vectors


class SearchIndex:
    """One language's collection, ready for many searches."""

    def __init__(self, fitted: Fitted, infer: Inference, label: str, collection: Corpus) -> None:
        self.fitted, self.infer, self.label, self.ids = fitted, infer, label, collection.ids
        self._uses, self._terms = _uses(collection), collection.vocabulary
        self._topics = self._topic_vectors(collection, label)
        self._spelling = _View(self._uses, self._terms, spellings)
        self._views: dict[str, list[tuple[float, _View, Features]]] = {}

    def rank(self, queries: Corpus, label: str, top: int) -> Hits:
        """The `top` documents of each query. Equal scores keep the collection's order."""
        views = [
            (weight, view, view.table(*_listed(features(queries.vocabulary))))
            for weight, view, features in self._views_from(label)
        ]
        uses, topics = _uses(queries), self._topic_vectors(queries, label)
        shape = len(queries.ids), min(top, len(self.ids))
        hits = Hits(queries.ids, self.ids, np.zeros(shape, np.int32), np.zeros(shape, np.float32))
        step = min(max(_BLOCK_CELLS // max(len(self.ids), 1), 1), _BLOCK_QUERIES)

        def rank_block(start: int) -> None:
            block = slice(start, start + step)
            scores = TOPIC_WEIGHT * topics[block] @ self._topics.T
            for weight, view, table in views:
                scores += weight * view.cosines(uses[block] @ table)
            hits.documents[block] = ranking.top(scores, top)
            hits.scores[block] = np.take_along_axis(scores, hits.documents[block], axis=1)

        with ThreadPoolExecutor(core_count()) as pool:  # SciPy's products release the GIL.
            list(pool.map(rank_block, range(0, len(queries.ids), step)))
        if blank := int((~hits.scores.any(axis=1)).sum()):
            logger.warning(
                "%d of %d queries hold no word that leads to the collection; their scores are 0",
                *(blank, len(queries.ids)),
            )
        return hits

    def _views_from(self, label: str) -> list[tuple[float, _View, Features]]:
        """Each view's weight, its collection, and the features of a query's term."""
        if label not in self._views:
            forth, back = (Translator(self.fitted, *(label, self.label)[::way]) for way in (1, -1))
            as_written = _View(self._uses, self._terms, back.parts)
            translated = _View(self._uses, self._terms, back.translations)
            self._views[label] = [
                (TRANSLATION_WEIGHT, as_written, forth.translations),
                (TRANSLATION_WEIGHT, translated, forth.parts),
                (SPELLING_WEIGHT, self._spelling, spellings),
            ]
        return self._views[label]

    def _topic_vectors(self, corpus: Corpus, label: str) -> Float[np.ndarray, "documents topics"]:
        """Root proportions less their mean, at unit length; zero for the prior's equal ones."""
        roots = np.sqrt(self.infer.proportions(label, corpus))
        roots -= roots.mean(axis=1, keepdims=True)
        lengths = np.linalg.norm(roots, axis=1, keepdims=True)
        return roots / np.where(lengths > 1e-5, lengths, np.inf)


def _listed(features: Iterable[Weights]) -> tuple[list[str], list[float], list[int]]:
    """All terms' features and weights in two lists, and the bounds of each term's."""
    names: list[str] = []
    weights: list[float] = []
    ends = [0]
    for own in features:
        names += own
        weights += own.values()
        ends.append(len(names))
    return names, weights, ends


def _uses(corpus: Corpus) -> sparse.csr_array:
    """Documents x terms, each use weighed by its place in the document."""
    place = np.arange(len(corpus.words)) - np.repeat(corpus.offsets[:-1], np.diff(corpus.offsets))
    weights = 1 + OPENING_BONUS * np.exp(-place / OPENING_TERMS, dtype=np.float32)
    shape = len(corpus.ids), len(corpus.vocabulary)
    uses = sparse.csr_array(
        (weights, corpus.words, corpus.offsets.astype(np.int32)), shape, copy=True
    )
    uses.sum_duplicates()
    return uses
