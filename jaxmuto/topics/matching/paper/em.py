"""The paper's method and its baselines."""

from math import ceil

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.topics.corpora import LanguagePair
from jaxmuto.topics.matching.edges import Edges, merge
from jaxmuto.topics.matching.paper.step import PaperStep
from jaxmuto.topics.matching.problem import LAST, MATCHED_SHARE, MatchingProblem, Solution


def fit_as_published(em: MatchingProblem) -> Solution:
    """One chain of topics, whose matching is chosen by Equation 1 and grows in equal steps."""
    steps, rounds = [PaperStep(pair) for pair in em.pairs], em.settings.rounds
    matchings = [
        em.check_seed(step.pair, step.seed(ceil(_size(em, step.pair) / rounds))) for step in steps
    ]
    words, start = merge(matchings)[0], None
    for number in range(1, rounds + 1):
        pairing = em.pairing(words)
        estimates = em.e_step(pairing, number, start)
        counts = em.word_topic_counts(pairing, estimates)
        mass = (estimates.pair_counts + estimates.smoothing[:, None, None]).sum(axis=1)
        for other, step in enumerate(steps):
            both = counts[0], counts[other + 1]
            weights = step.weights(matchings[other], both, mass, estimates.smoothing)
            matchings[other] = step.match(weights, ceil(_size(em, step.pair) * number / rounds))
        words = merge(matchings)[0]
        # The topic assignments are the chain's state, so they carry over to the new matching.
        carried = [
            np.where(column[:, None] >= 0, own[:, column], 0)
            for own, column in zip(counts, words.T, strict=True)
        ]
        start = estimates.document_counts, np.sum(carried, axis=0)
    return em.finish(matchings, matchings, start)


def fit_under_prior(em: MatchingProblem) -> Solution:
    """Topics under the matching that the prior alone prefers."""
    matchings = [
        em.check_seed(pair, PaperStep(pair).prior_only(_size(em, pair))) for pair in em.pairs
    ]
    return em.finish(matchings, matchings)


def fit_by_spelling(em: MatchingProblem) -> Solution:
    """Plain LDA, in which words that are spelt alike are one word."""
    spellings = dict.fromkeys(word for side in em.sides for word in side.words)
    words = np.array([[side.index.get(w, -1) for side in em.sides] for w in spellings], np.int32)
    if em.settings.method == "intersection":
        words = words[(words >= 0).all(axis=1)]
    if not len(words):
        raise InputError("the languages share no word, so their intersection is empty")
    pairing, scores = em.pairing(words), np.ones(len(words))
    edges = [Edges(words[:, 0], other, scores) for other in words.T[1:]]
    shared = [own.select((own.first >= 0) & (own.second >= 0)) for own in edges]
    return Solution(pairing, scores, em.e_step(pairing, LAST), shared)


def _size(em: MatchingProblem, pair: LanguagePair) -> int:
    """Of the last matching."""
    most = min(len(pair.first.words), len(pair.second.words))
    return em.settings.pairs or max(1, round(MATCHED_SHARE * most))
