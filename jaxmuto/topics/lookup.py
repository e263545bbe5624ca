"""Words of a fitted model: each topic's typical words, and each word's translations."""

import numpy as np
from jaxtyping import Int
from scipy import sparse

from jaxmuto.topics.fitted import Fitted, Language


def top(values: np.ndarray, count: int) -> Int[np.ndarray, "*rows count"]:
    """The places of the largest values along the last axis. The earlier wins a tie."""
    return np.argsort(-values, axis=-1, kind="stable")[..., : max(count, 0)]


def typical_words(
    language: Language, count: int, topics: slice = slice(None)
) -> Int[np.ndarray, "topics count"]:
    """Each topic's words by p(word | topic) p(topic | word), which passes over ubiquitous words."""
    uses = language.word_topics
    return top(uses[:, topics].T ** 2 / uses.sum(axis=1), count)


def translation_scores(fitted: Fitted, source: str, target: str) -> sparse.csr_array:
    """Source words x target words, through the first language: the candidates' scores."""
    return (_from_first(fitted, source).T @ _from_first(fitted, target)).tocsr()


def _from_first(fitted: Fitted, label: str) -> sparse.csr_array:
    sizes = fitted.pairing.sizes
    number = list(fitted.languages).index(label)
    if not number:
        return sparse.eye_array(sizes[0], format="csr")
    edges = fitted.languages[label].candidates
    return sparse.csr_array((edges.score, edges[:2]), (sizes[0], sizes[number]))
