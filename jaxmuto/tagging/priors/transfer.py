"""Emission pseudo-counts from what is known of tokens' tags, in a language or in its translations.

Only what the user gave is read here. Sampled tags would let two languages confirm each other's
errors.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import sparse

from jaxmuto.tagging.priors.projection import proportions

Beliefs = Float[np.ndarray, "tokens states"]
"""Each token's chance of each tag, times how far it is to be trusted as a vote."""

_BANDS = np.array([3, 10, 30, 100, 300, 1000]) / 200_000
"""The edges between classes of words, by relative frequency."""
_BAND_POWER, _BAND_SMOOTHING = 0.5, 20
_OPEN_SHARE = 0.15
_SHARPNESS = 2.5


class Votes(NamedTuple):
    """What its translations say of a language's words."""

    tags: Float[np.ndarray, "types states"]
    """Each word's distribution over tags; zeros if no aligned word has a belief."""
    rare_words: Float[np.ndarray, " states"]
    """The distribution of the voters' rare words."""


def by_type(words: Int[np.ndarray, " tokens"], values: Beliefs, types: int) -> np.ndarray:
    """The sum of `values` over each word type's tokens."""
    ones, tokens = np.ones(len(words), np.float32), np.arange(len(words))
    return sparse.csr_array((ones, (words, tokens)), shape=(types, len(words))) @ values


def rare_word_tags(words: Int[np.ndarray, " tokens"], beliefs: Beliefs) -> Float[np.ndarray, " s"]:
    """The distribution of tags over the rarest words, which is a guess at that of new words."""
    return proportions((np.bincount(words)[words] ** -2.0) @ beliefs)


def openness(rare_words: Float[np.ndarray, " states"]) -> Float[np.ndarray, " states"]:
    """1 for a tag that takes new words freely, and towards 0 for a closed class."""
    return np.clip(rare_words / (_OPEN_SHARE * rare_words.max() + 1e-30), 1e-3, 1)


class Voter(NamedTuple):
    """A language whose tokens' tags are known in part."""

    beliefs: Beliefs
    weights: Float[np.ndarray, "bands states"]
    """What a vote for each tag counts for, by the frequency of the word that gets it."""
    rare_words: Float[np.ndarray, " states"]

    @classmethod
    def of(cls, words: Int[np.ndarray, " tokens"], beliefs: Beliefs) -> "Voter":
        """One word often translates several, as a verb does `he will go`, and is linked to any.

        So open classes count double, and a vote counts for more where the voter's own words of
        that frequency have its tag: a rare word is seldom a pronoun.
        """
        by_band = by_type(_bands(words, 0)[words], beliefs, len(_BANDS) + 1)
        overall, rare = proportions(by_band.sum(0) + 1e-3), rare_word_tags(words, beliefs)
        lift = (proportions(by_band + _BAND_SMOOTHING * overall) / overall) ** _BAND_POWER
        return cls(beliefs, lift * (1 + openness(rare)), rare)


def collect_votes(
    language: int,
    words: Int[np.ndarray, " tokens"],
    sets: Int[np.ndarray, "sets languages"],
    voters: Mapping[int, Voter],
    types: int,
) -> Votes:
    """The votes of other languages, by their number, for the words that are aligned with theirs."""
    bands, totals = _bands(words, types), []
    for other, voter in voters.items():
        linked = sets[(sets[:, language] >= 0) & (sets[:, other] >= 0)]
        votes = by_type(words[linked[:, language]], voter.beliefs[linked[:, other]], types)
        totals.append(votes * voter.weights[bands].astype(np.float32))
    rare_words = np.mean([voter.rare_words for voter in voters.values()], axis=0)
    return Votes(proportions(proportions(np.sum(totals, 0)) ** _SHARPNESS), rare_words)


def _bands(words: Int[np.ndarray, " tokens"], types: int) -> Int[np.ndarray, " types"]:
    return np.searchsorted(_BANDS, np.bincount(words, minlength=types) / len(words))


def in_own_tags(
    votes: Votes, given: Float[np.ndarray, "types states"], has: Bool[np.ndarray, " states"]
) -> Votes:
    """Votes for tags that the language lacks go to those that it gave the words with such votes."""
    mapping = np.where(has[:, None], np.eye(len(has)), proportions(votes.tags.T @ given))
    return Votes(proportions(votes.tags @ mapping), proportions(votes.rare_words @ mapping))
