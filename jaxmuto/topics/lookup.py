"""What a fitted model says: topics' typical words, words' translations, documents' shares."""

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from jaxmuto.text.corpus import Corpus
from jaxmuto.topics.fitted import Fitted, Language
from jaxmuto.topics.inference import ShareInference


def top(values: np.ndarray, count: int) -> Int[np.ndarray, "*rows count"]:
    """The places of the largest values along the last axis. The earlier wins a tie."""
    count = min(count, values.shape[-1])
    if count <= 0:
        return np.zeros((*values.shape[:-1], 0), np.int64)
    least = np.partition(values, -count, axis=-1)[..., -count, None]
    above, level = values > least, values == least
    room = count - above.sum(axis=-1, keepdims=True)
    places = np.nonzero(above | level & (level.cumsum(axis=-1) <= room))[-1]
    places = places.reshape(*values.shape[:-1], count)
    order = np.argsort(-np.take_along_axis(values, places, -1), axis=-1, kind="stable")
    return np.take_along_axis(places, order, -1)


def shares(
    fitted: Fitted, infer: ShareInference, label: str, corpus: Corpus
) -> Float[np.ndarray, "documents topics"]:
    """The topic shares of documents that are already terms."""
    counts = corpus.restrict(fitted.languages[label].vocabulary.words).counts()
    return infer(fitted.pairing.count(counts, list(fitted.languages).index(label)))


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
