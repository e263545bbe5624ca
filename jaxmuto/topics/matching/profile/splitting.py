"""Part the sides of the topics that the last E-step leaves fused.

A small side is closed to its language. Two large sides become a topic each, and the number of
topics stays: for each such split, the two most alike of the others become one.
"""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float
from scipy.special import entr

from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.matching.problem import MatchingProblem
from jaxmuto.topics.matching.ties import PRESENT, TieTest
from jaxmuto.topics.sampler.estimates import Estimates

_MOST_SPLIT = 0.2
"""Of the topics."""
_SMALL = 1.0
"""Of a mean topic's prevalence."""
_MERGE_CANDIDATES = 4


def split_fused(
    problem: MatchingProblem,
    pairing: Pairing,
    estimates: Estimates,
    tests: Sequence[TieTest],
    least_tie: float,
) -> tuple[Estimates, Bool[np.ndarray, "languages topics"] | None]:
    """`estimates` with the likeliest chain's fused topics split, and its closed sides."""
    if (estimates.sites and estimates.sites.sites) or (problem.priors and problem.priors.function):
        return estimates, None  # A user's program refers to the topics by their numbers.
    chain = int(np.argmax(estimates.trace["log_joint"][:, -1]))
    best = estimates.select(np.array([chain]))
    proportions = [own[0] for own in problem.proportions(best)]
    failed = np.array(
        [
            test([proportions[0], own]).failed(least_tie)
            for test, own in zip(tests, proportions[1:], strict=True)
        ]
    )
    first, *others = (own.mean(axis=0) for own in proportions)
    smaller = np.minimum(first, others)
    unnamed = np.arange(failed.shape[1]) >= (len(problem.priors.keywords) if problem.priors else 0)
    fused = np.argwhere(unnamed & failed & (smaller > PRESENT * np.maximum(first, others)))
    if not len(fused):
        return estimates, None

    words = problem.word_topic_counts(pairing, best)
    by_language = np.stack([own.T @ x[0] for own, x in zip(pairing.matrices, words, strict=True)])
    documents, pairs = best.document_counts[0], best.pair_counts[0]
    free = unnamed & ~failed.any(axis=0)
    fused = fused[np.argsort(-smaller[*fused.T], kind="stable")]
    closed = np.zeros((len(proportions), len(free)), bool)
    room = min(int(_MOST_SPLIT * len(free)), free.sum() // 2)
    for other, topic in fused:
        if closed.sum(axis=1).max() >= len(free) // 2:  # Every language keeps half of the topics.
            break
        if not room or smaller[other, topic] < _SMALL / len(free):
            # The first language keeps a topic that further languages share through it.
            is_first = len(others) == 1 and first[topic] < others[0][topic]
            closed[0 if is_first else other + 1, topic] = True
            continue
        (kept, spare), room = _most_alike(pairs, free), room - 1
        closed[:, spare], closed[other + 1, [topic, spare]] = True, [True, False]
        free[[kept, spare]] = False
        own = by_language[other + 1, :, topic]
        parts = problem.language == other + 1, own / (by_language[..., topic].sum(axis=0) + 1e-20)
        for table, part in zip((documents, pairs), parts, strict=True):
            table[:, kept] += table[:, spare]
            table[:, spare] = table[:, topic] * part
            table[:, topic] = np.maximum(table[:, topic] - table[:, spare], 0)
        if estimates.draws:
            estimates.draws.merge(chain, kept, spare)
            estimates.draws.split(chain, topic, spare, other + 1, parts[1])
        own[:] = 0
    in_documents, in_pairs = estimates.document_counts.copy(), estimates.pair_counts.copy()
    in_documents[chain], in_pairs[chain] = documents, pairs
    return estimates._replace(document_counts=in_documents, pair_counts=in_pairs), closed


def _most_alike(
    counts: Float[np.ndarray, "pairs topics"], free: Bool[np.ndarray, " topics"]
) -> tuple[int, int]:
    """The two free topics whose merging costs the least likelihood."""
    topics = np.flatnonzero(free)
    own = counts[:, topics].astype(np.float64)
    roots = np.sqrt(own / (own.sum(axis=0) + 1e-20))
    nearness = roots.T @ roots - 2 * np.eye(len(topics))
    nearest = np.argsort(-nearness, axis=1)[:, : min(_MERGE_CANDIDATES, len(topics) - 1)]
    first, second = np.repeat(np.arange(len(topics)), nearest.shape[1]), nearest.ravel()

    def cost(columns: np.ndarray) -> np.ndarray:
        return entr(columns).sum(axis=0) - entr(columns.sum(axis=0))

    losses = cost(own[:, first] + own[:, second]) - cost(own)[first] - cost(own)[second]
    return int(topics[first[losses.argmin()]]), int(topics[second[losses.argmin()]])
