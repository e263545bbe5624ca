"""From the scores of a pair of languages' candidates to each one's chance of being right.

A matching's marginals say which partner is best, not whether any is right: where the true partner
is outside the vocabulary, a near miss wins clearly. A logistic regression corrects for that. Its
weights come from `experiments/calibration/matching_weights.py`.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.special import expit, logit

from jaxmuto.topics.matching.edges import Edges

_BEST_PAIRS, _STRONG, _RELATED = 300, 7, 0.2

WEIGHTS = {
    "constant": -5.379,
    "marginal": 0.631,
    "sure": -0.363,
    "prior": 0.564,
    "informed": 0.106,
    "informed prior": -0.179,
    "informed profile": -0.043,
    "profile": 0.075,
    "quality": 0.049,
    "identical": -2.467,
    "related prior": -0.183,
    "documents": 0.967,
    "uses": -0.334,
    "twins": -0.181,
    "score behind": -0.059,
    "profile behind": -0.036,
    "prior behind": 0.045,
}


class Candidates(NamedTuple):
    """What is known of each candidate edge."""

    edges: Edges
    """With their summed scores."""
    marginal: Float[np.ndarray, " edges"]
    prior: Float[np.ndarray, " edges"]
    """The prior's part of the score."""
    uses: Int[np.ndarray, " edges"]
    """Of the rarer word."""
    documents: Float[np.ndarray, " edges"]
    """The log number of documents that hold a word, for the word where it is less."""
    twins: Float[np.ndarray, " edges"]
    """How far the other corpus has either word in its own spelling, and so as a better partner."""
    identical: Bool[np.ndarray, " edges"]
    informed: bool
    """Whether the prior knows more than spelling."""


def features(found: Candidates) -> dict[str, Float[np.ndarray, " edges"]]:
    """The regression's inputs."""
    edges, prior = found.edges, found.prior
    profile = edges.score - prior
    # How well the surest pairs' profiles agree tells how much the corpora have to say at all.
    quality = profile[np.argsort(-found.marginal, kind="stable")[:_BEST_PAIRS]].mean()
    # Where few words are spelt alike, the languages are unrelated and a likeness is mostly chance.
    related = len(np.unique(edges.first[prior > _STRONG])) / len(np.unique(edges.first))
    related = min(related / _RELATED, 1)
    odds = logit(found.marginal.clip(1e-4, 1 - 1e-4))
    return {
        "constant": np.ones(len(odds)),
        "marginal": odds,
        "sure": np.maximum(odds, 0),
        "prior": np.minimum(prior, 14),
        "informed": np.full(len(odds), float(found.informed)),
        "informed prior": found.informed * np.minimum(prior, 14),
        "informed profile": found.informed * (profile - quality),
        "profile": profile,
        "quality": np.full(len(odds), quality),
        "identical": found.identical.astype(float),
        "related prior": related * np.minimum(prior, 14) * ~found.identical,
        "documents": found.documents,
        "uses": np.log(found.uses),
        "twins": found.twins,
        "score behind": _behind(edges, edges.score),
        "profile behind": _behind(edges, profile),
        "prior behind": _behind(edges, prior),
    }


def chances(found: Candidates) -> Float[np.ndarray, " edges"]:
    """Each candidate's chance of being a translation."""
    inputs = features(found)
    return expit(sum(weight * inputs[name] for name, weight in WEIGHTS.items()))


def _behind(edges: Edges, values: Float[np.ndarray, " edges"]) -> Float[np.ndarray, " edges"]:
    """How far each edge's value is below the best of its two words, on average."""
    total = np.zeros(len(values))
    for words in edges[:2]:
        best = np.full(words.max() + 1, -np.inf)
        np.maximum.at(best, words, values)
        total += best[words] - values
    return total / 2
