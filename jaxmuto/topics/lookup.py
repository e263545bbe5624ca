"""What a fitted model says of words: those typical of a topic, and their translations."""

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from jaxmuto.topics.fitted import Fitted, Language
from jaxmuto.topics.ranking import top


def typical_words(
    language: Language, count: int, topics: slice = slice(None)
) -> Int[np.ndarray, "topics count"]:
    """Each topic's words by p(word | topic) p(topic | word), which passes over ubiquitous words."""
    uses = language.word_topics
    return top(uses[:, topics].T ** 2 / uses.sum(axis=1), count)


def translation_scores(
    fitted: Fitted, word: int, source: str, target: str
) -> Float[np.ndarray, " words"]:
    """Each target word's chance of translating a source word, through the first language."""
    return _from_first(fitted, source)[:, [word]].toarray()[:, 0] @ _from_first(fitted, target)


def _from_first(fitted: Fitted, label: str) -> sparse.csr_array:
    sizes = fitted.pairing.sizes
    if label == fitted.first:
        return sparse.eye_array(sizes[0], format="csr")
    edges = fitted.translations(label)
    return sparse.csr_array((edges.score, edges[:2]), (sizes[0], sizes[fitted.number(label)]))
