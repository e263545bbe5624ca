"""How much each language's words count: the term weights, and the rates of the default model.

Two languages use a pair at different frequencies, partly because their corpora differ in theme and
partly because the words do. Putting all of it down to the words hides real differences between the
corpora, and putting none down invents false ones.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Float
from scipy import sparse

from jaxmuto.sampling.isolation import side_by_side
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.word_counts import WordCounts

Counts = Sequence[WordCounts]
"""Each language's documents x words."""
ByPair = Float[np.ndarray, "languages pairs"]

_FULL_WEIGHT_RARITY = 1.5
"""A pair keeps all its tokens from this multiple of the mean inverse document frequency up."""
SHORT_AND_LONG = (20, 100)
"""Matched tokens in a mean document, between which the weights fade in."""
_ALIKE_AND_UNLIKE = (0.4, 0.55)
"""Deviations of the log ratios that topics explain: corpora on the same subjects stay below."""
_RIDGE = 1e-3


def by_rarity(pairing: Pairing, counts: Counts) -> Pairing:
    """Weigh each pair by its inverse document frequency: a word found everywhere marks no theme."""
    both = list(zip(counts, pairing.matrices, strict=True))
    holders = sum(x.holders @ own for x, own in both)
    documents = sum(x.documents * own.sum(axis=0) for x, own in both)
    rarity = np.log((documents + 1) / holders)
    typical = _FULL_WEIGHT_RARITY * np.average(rarity, weights=_tokens(pairing, counts).sum(axis=0))
    weights = np.minimum(rarity / typical, 1) ** _strength(pairing, counts)
    return _scaled(pairing, np.broadcast_to(weights, (len(counts), len(weights))))


def balance(
    pairing: Pairing, counts: Counts, proportions: Sequence[Float[np.ndarray, "_ topics"]]
) -> ByPair:
    """Weights that undo the part of each difference in frequency that topics do not explain.

    A pair's log ratio to the first language is regressed on the topics of its documents. What is
    left over is a matter of the words, and the commoner word gives up that surplus. Where topics
    explain very little, the corpora have the same themes, and all of the ratio is a surplus.
    """
    covered, frequency = _frequencies(pairing, _tokens(pairing, counts))

    def profile_in(side: int) -> Float[np.ndarray, "pairs topics"]:
        by_word = counts[side].presence().summed(proportions[side].astype(np.float64))
        return pairing.matrices[side].T @ by_word

    profile = np.sum(side_by_side(profile_in, range(len(counts)), counts[0].hosts), axis=0)
    profile /= profile.sum(axis=1, keepdims=True)
    surplus = np.zeros(covered.shape)
    for own, chance, rate in zip(surplus[1:], covered[1:], frequency[1:], strict=True):
        known = np.flatnonzero(chance * covered[0])
        x, ratio = profile[known], np.log(rate[known] / frequency[0, known])
        weighted = x.T * chance[known]
        slopes = np.linalg.solve(weighted @ x + _RIDGE * np.eye(x.shape[1]), weighted @ ratio)
        themes = x @ slopes - np.average(ratio, weights=chance[known])
        spread = np.sqrt(np.average(themes**2, weights=chance[known]))
        own[known] = ratio - x @ slopes + themes * np.interp(spread, _ALIKE_AND_UNLIKE, (1, 0))
    surplus -= np.average(surplus, axis=0, weights=covered)
    surplus += np.average(np.abs(surplus), axis=0, weights=covered)
    return np.exp(-np.maximum(surplus, 0) * _strength(pairing, counts))


def with_rates(pairing: Pairing, counts: Counts, weights: ByPair | None, power: float) -> Pairing:
    """Apply `balance`'s weights, and multiply the rates by `power` of the remaining difference."""
    assert pairing.rates is not None
    weighed = pairing if weights is None else _scaled(pairing, weights)
    covered, frequency = _frequencies(pairing, _tokens(weighed, counts))
    relative = np.where(covered > 0, frequency / np.average(frequency, 0, covered), 1)
    return replace(weighed, rates=(pairing.rates * relative**power).astype(np.float32))


def _tokens(pairing: Pairing, counts: Counts) -> ByPair:
    return np.stack([x.uses @ own for x, own in zip(counts, pairing.matrices, strict=True)])


def _frequencies(pairing: Pairing, tokens: ByPair) -> tuple[ByPair, ByPair]:
    """The chance that each language has a word for each pair, and how common that word is."""
    covered = np.stack([own.sum(axis=0) for own in pairing.matrices]).astype(np.float64)
    # A corpus's size is measured against the first language's uses of the same pairs.
    sizes = (tokens @ covered[0] + 1) / (covered @ tokens[0] + 1)
    return covered, (tokens / np.maximum(covered, 1e-20) + 1) / sizes[:, None]


def _strength(pairing: Pairing, counts: Counts) -> float:
    """Short documents cannot spare tokens."""
    length = _tokens(pairing, counts).sum() / sum(x.documents for x in counts)
    return float(np.interp(length, SHORT_AND_LONG, (0, 1)))


def _scaled(pairing: Pairing, weights: ByPair) -> Pairing:
    scales = (sparse.diags_array(own, dtype=np.float32) for own in weights)
    matrices = [own @ scale for own, scale in zip(pairing.matrices, scales, strict=True)]
    return replace(pairing, matrices=matrices)
