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
_BAND_POWER = 0.5
_OPEN_SHARE = 0.15
_OPEN_FAVOUR = 1.0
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


def collect_votes(
    language: int,
    words: list[Int[np.ndarray, " tokens"]],
    sets: Int[np.ndarray, "sets languages"],
    beliefs: Mapping[int, Beliefs],
    types: int,
) -> Votes:
    """The votes of the other languages' `beliefs` for the words that are aligned with them.

    One word often translates several, as a verb does `he will go`, and its link may go to any of
    them. So open classes count double, and a vote counts for more where the voter's own words of
    that frequency have its tag: a rare word is seldom a pronoun.
    """
    own, totals, rare = words[language], [], []
    bands = np.searchsorted(_BANDS, np.bincount(own, minlength=types) / len(own))
    for other, belief in beliefs.items():
        theirs = words[other]
        linked = sets[(sets[:, language] >= 0) & (sets[:, other] >= 0)]
        votes = by_type(own[linked[:, language]], belief[linked[:, other]], types)
        their_bands = np.searchsorted(_BANDS, np.bincount(theirs) / len(theirs))[theirs]
        by_band = by_type(their_bands, belief, len(_BANDS) + 1)
        overall = proportions(by_band.sum(0) + 1e-3)
        lift = (proportions(by_band + 20 * overall) / overall) ** _BAND_POWER
        rare.append(rare_word_tags(theirs, belief))
        totals.append(votes * lift[bands] * (1 + _OPEN_FAVOUR * openness(rare[-1])))
    return Votes(proportions(proportions(np.sum(totals, 0)) ** _SHARPNESS), np.mean(rare, 0))


def in_own_tags(
    votes: Votes, given: Float[np.ndarray, "types states"], has: Bool[np.ndarray, " states"]
) -> Votes:
    """Votes for tags that the language lacks go to those that it gave the words with such votes."""
    mapping = np.where(has[:, None], np.eye(len(has)), proportions(votes.tags.T @ given))
    return Votes(proportions(votes.tags @ mapping), proportions(votes.rare_words @ mapping))
