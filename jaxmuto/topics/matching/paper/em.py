"""The paper's method and its baselines."""

from math import ceil

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.topics.matching.edges import Edges, merge
from jaxmuto.topics.matching.paper.step import PaperStep
from jaxmuto.topics.matching.problem import LAST, MATCHED_SHARE, MatchingProblem, Solution
from jaxmuto.topics.matching.ties import TieTest
from jaxmuto.topics.priors.language_pair import LanguagePair
from jaxmuto.topics.settings import (
    IntersectionSettings,
    MatchingSettings,
    PaperSettings,
    PriorOnlySettings,
    TopicSettings,
)


def fit_as_published(problem: MatchingProblem, settings: PaperSettings) -> Solution:
    """One chain of topics, whose matching is chosen by Equation 1 and grows in equal steps."""
    steps, rounds = [PaperStep(pair) for pair in problem.pairs], settings.rounds
    matchings = [
        problem.check_seed(step.pair, step.seed(ceil(_size(settings, step.pair) / rounds)))
        for step in steps
    ]
    words, start = merge(matchings), None
    for number in range(1, rounds + 1):
        pairing = problem.pairing(words)
        estimates = problem.e_step(pairing, number, start)
        counts = problem.word_topic_counts(pairing, estimates)
        mass = (estimates.pair_counts + estimates.smoothing[:, None, None]).sum(axis=1)
        for other, step in enumerate(steps):
            both = counts[0], counts[other + 1]
            weights = step.weights(matchings[other], both, mass, estimates.smoothing)
            matchings[other] = step.match(
                weights, ceil(_size(settings, step.pair) * number / rounds)
            )
        words = merge(matchings)
        # The topic assignments are the chain's state, so they carry over to the new matching.
        carried = [
            np.where(column[:, None] >= 0, own[:, column], 0)
            for own, column in zip(counts, words.T, strict=True)
        ]
        start = estimates.document_counts, np.sum(carried, axis=0)
    return _finish(problem, matchings, start)


def fit_under_prior(problem: MatchingProblem, settings: PriorOnlySettings) -> Solution:
    """Topics under the matching that the prior alone prefers."""
    matchings = [
        problem.check_seed(pair, PaperStep(pair).prior_only(_size(settings, pair)))
        for pair in problem.pairs
    ]
    return _finish(problem, matchings)


def fit_by_spelling(problem: MatchingProblem, settings: TopicSettings) -> Solution:
    """Plain LDA, in which words that are spelt alike are one word."""
    spellings = dict.fromkeys(word for side in problem.sides for word in side.words)
    words = np.array(
        [[side.index.get(w, -1) for side in problem.sides] for w in spellings], np.int32
    )
    if isinstance(settings, IntersectionSettings):
        words = words[(words >= 0).all(axis=1)]
    if not len(words):
        raise InputError("the languages share no word, so their intersection is empty")
    pairing, scores = problem.pairing(words), np.ones(len(words))
    edges = [Edges(words[:, 0], other, scores) for other in words.T[1:]]
    shared = [own.select((own.first >= 0) & (own.second >= 0)) for own in edges]
    return Solution(pairing, shared, problem.e_step(pairing, LAST), shared, _tests(problem))


def _finish(
    problem: MatchingProblem,
    matchings: list[Edges],
    start: tuple[np.ndarray, np.ndarray] | None = None,
) -> Solution:
    problem.check_sizes(matchings)
    pairing = problem.pairing(merge(matchings))
    return Solution(
        pairing, matchings, problem.e_step(pairing, LAST, start), matchings, _tests(problem)
    )


def _tests(problem: MatchingProblem) -> list[TieTest]:
    return [TieTest(problem.sides[0], side, Edges.of([])) for side in problem.sides[1:]]


def _size(settings: MatchingSettings, pair: LanguagePair) -> int:
    """Of the last matching."""
    most = min(len(pair.first.words), len(pair.second.words))
    return settings.pairs or max(1, round(MATCHED_SHARE * most))
