"""Held-out likelihood by document completion.

Each document's terms in the vocabulary are dealt alternately to two halves. Topic proportions are
inferred from the first half, and the second is predicted. The prediction is a distribution over
the language's whole vocabulary, so models with different matchings compare on the same tokens:

    p(w) = (T * sum_k theta_k phi_kw / Z + B_w) / (T + sum of B).

A word's n_w training tokens are split by its term weight, which is 0 if it is unmatched: T is the
sum of weight_w n_w, and B_w is (1 - weight_w) n_w + gamma. Z is the topics' mass on the pairs that
have a word in this language, and phi gives a pair's probability to the words that count for it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import sparse

from jaxmuto.errors import InputError
from jaxmuto.text.corpus import Corpus
from jaxmuto.topics.fitted import Fitted
from jaxmuto.topics.inference import Inference, mixtures
from jaxmuto.topics.matching.paper.step import BACKGROUND_PRIOR


class HeldOut(NamedTuple):
    """How well a model completes documents."""

    log_likelihood: float
    """In nats for each predicted token. Higher is better; perplexity is exp of its negative."""
    unigram_log_likelihood: float
    """The same tokens under the training text's word frequencies: the figure to beat."""
    tokens: int
    """The number of tokens predicted."""
    unknown_rate: float
    """The share of terms that are outside the vocabulary, and so not scored."""


class WordModel(NamedTuple):
    """The prediction above, for one language."""

    phi: Float[np.ndarray, "words topics"]
    topical: float
    background: Float[np.ndarray, " words"]

    @classmethod
    def of(cls, fitted: Fitted, label: str) -> "WordModel":
        """Under the model's own topics."""
        language, number = fitted.languages[label], fitted.number(label)
        pairing, beta = fitted.pairing, fitted.chain_topics[0].astype(np.float64)
        uses = language.word_topics.sum(axis=1, dtype=np.float64)
        tokens_of_pairs = sparse.diags_array(uses) @ pairing.matrices[number]
        topical = tokens_of_pairs.sum(axis=1)
        spoken = beta if pairing.rates is None else beta * pairing.rates[number]
        spoken = spoken / pairing.exposures(beta)[number][:, None]
        phi = tokens_of_pairs @ (spoken / np.maximum(tokens_of_pairs.sum(axis=0), 1e-30)).T
        return cls(phi, topical.sum(), np.maximum(uses - topical, 0) + BACKGROUND_PRIOR)

    def distribution(self, theta: Float[np.ndarray, " topics"]) -> Float[np.ndarray, " words"]:
        """Of a token in a document with these proportions."""
        mixed = self.phi @ theta
        mass = self.topical * mixed / mixed.sum() + self.background
        return mass / mass.sum()

    def log_likelihoods(
        self, theta: Float[np.ndarray, "documents topics"], counts: sparse.csr_array
    ) -> Float[np.ndarray, " documents"]:
        """Of each row of documents x words, summed over its tokens."""
        theta = theta * (self.topical / (theta @ self.phi.sum(axis=0)))[:, None]
        mass = mixtures(counts, theta, self.phi) + self.background[counts.indices]
        terms = counts.data * np.log(mass / (self.topical + self.background.sum()))
        return np.bincount(counts.tocoo().coords[0], terms, counts.shape[0])


def split_documents(fitted: Fitted, label: str, corpus: Corpus) -> tuple[Corpus, sparse.csr_array]:
    """The known terms that are seen, and the counts of those that are predicted."""
    seen, hidden = _halves(corpus.restrict(fitted.languages[label].vocabulary.words))
    if not len(hidden.words):
        raise InputError(f"no {label} document has two words of the vocabulary, so none is scored")
    return seen, hidden.counts()


def complete_documents(fitted: Fitted, label: str, corpus: Corpus, infer: Inference) -> HeldOut:
    """Score every second known term of each document, given the others."""
    seen, hidden = split_documents(fitted, label, corpus)
    total = (
        WordModel.of(fitted, label).log_likelihoods(infer.proportions(label, seen), hidden).sum()
    )
    uses = fitted.languages[label].word_topics.sum(axis=1, dtype=np.float64)
    tokens = int(hidden.sum())
    unigram = hidden.sum(axis=0) @ np.log(uses / uses.sum())
    unknown = 1 - (len(seen.words) + tokens) / len(corpus.words)
    return HeldOut(float(total / tokens), float(unigram / tokens), tokens, unknown)


def _halves(corpus: Corpus) -> list[Corpus]:
    document = np.repeat(np.arange(len(corpus.ids)), np.diff(corpus.offsets))
    odd = (np.arange(len(document)) - corpus.offsets[document]) % 2 == 1
    return [
        replace(
            corpus,
            words=corpus.words[half],
            offsets=np.searchsorted(np.flatnonzero(half), corpus.offsets),
        )
        for half in (~odd, odd)
    ]
