"""Search a collection with queries in any of a model's languages."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.text.corpus import Corpus
from jaxmuto.topics import lookup
from jaxmuto.topics.fitted import Fitted
from jaxmuto.topics.inference import ShareInference

_BLOCK_CELLS = 2**22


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


class SearchIndex:
    """One language's collection, ready for many searches."""

    def __init__(
        self, fitted: Fitted, infer: ShareInference, label: str, collection: Corpus
    ) -> None:
        self.fitted, self.infer, self.ids = fitted, infer, collection.ids
        self.roots = self._roots(collection, label)

    def _roots(self, corpus: Corpus, label: str) -> np.ndarray:
        counts = corpus.restrict(self.fitted.languages[label].vocabulary.words).counts()
        number = list(self.fitted.languages).index(label)
        return np.sqrt(self.infer(self.fitted.pairing.count(counts, number)))

    def rank(self, queries: Corpus, label: str, top: int) -> Hits:
        """The `top` documents of each query."""
        roots, step = self._roots(queries, label), max(1, _BLOCK_CELLS // len(self.ids))
        documents, scores = [], []
        for start in range(0, len(roots), step):
            block = roots[start : start + step] @ self.roots.T
            documents.append(lookup.top(block, top))
            scores.append(np.take_along_axis(block, documents[-1], axis=1))
        return Hits(queries.ids, self.ids, np.vstack(documents), np.vstack(scores))
