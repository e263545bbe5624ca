"""The spelling prior: q(tag | word), from the tags of the other words that look like it.

Word types vote for their tags in each group that they belong to: their shape, their last letters
and their first letters. A word's own vote is left out. The sampler counts the votes on the device
and the decoder on the host, so `tag_given_spelling` takes arrays of either kind.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from jaxmuto.tagging.inputs.vocabulary import Vocabulary, is_symbol

SUFFIXES = 5
PREFIXES = 4
LEVELS = 1 + SUFFIXES + 1 + PREFIXES

# How many words' votes a coarser estimate is worth, and the power of the prefixes' evidence.
_SUFFIX_BACKOFF = 3.0
_PREFIX_BACKOFF = 10.0
_PREFIX_POWER = 0.7
_RARE = 10
_OPEN_SHARE = 0.15
OPENNESS_POWER = 0.3


def groups(words: Sequence[str]) -> list[list[str]]:
    """For each level, each word type's group: shape, suffixes, the word in any case, prefixes."""
    plain = [word[1:] for word in words]
    shapes = [_shape(word) for word in words]
    ends = [f" {word}{shape}" for word, shape in zip(plain, shapes, strict=True)]
    starts = [f"{shape}{word} " for word, shape in zip(plain, shapes, strict=True)]
    return [
        shapes,
        *([end[-1 - length :] for end in ends] for length in range(1, SUFFIXES + 1)),
        plain,
        *([start[: 1 + length] for start in starts] for length in range(1, PREFIXES + 1)),
    ]


def _shape(word: str) -> str:
    if word[1:].isalpha():
        return word[0]
    if is_symbol(word[1:]):
        return "."
    return "0" if any(map(str.isdigit, word)) else word[0]


def number_groups(
    words: Sequence[str],
) -> tuple[list[dict[str, int]], Int[np.ndarray, "levels words"]]:
    """A numbering of each level's groups, from 1, and the groups of `words` under it."""
    levels = groups(words)
    numberings = [{name: n for n, name in enumerate(dict.fromkeys(level), 1)} for level in levels]
    numbers = [list(map(n.__getitem__, level)) for n, level in zip(numberings, levels, strict=True)]
    return numberings, np.array(numbers, np.int32)


def vote_weights(vocabulary: Vocabulary, frequencies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight of each word type's vote, with tagged tokens and without.

    The prior matters for rare words, which are seldom articles or prepositions, so a frequent word
    has little say. Without tagged tokens, only the lexicon's words know anything.
    """
    weights = np.minimum(1, _RARE / np.maximum(frequencies, 1))
    return weights, weights * vocabulary.known(vocabulary.words)


def openness(allowed: np.ndarray, unseen_weights: np.ndarray) -> Float[np.ndarray, " states"]:
    """A factor, at most 1, on each tag's chance of taking a word that is not in the lexicon.

    It is low for a tag with few rare words in the lexicon. The votes alone would let such a tag
    grow on its own errors, until it was a second class of nouns or verbs.
    """
    rare_words = (unseen_weights / np.maximum(allowed.sum(1), 1) ** 2) @ allowed + 0.1
    return np.minimum(1, rare_words / (_OPEN_SHARE * rare_words.max())) ** OPENNESS_POWER


def votes(counts: Any, allowed: Any, weight: Any, unseen_weight: Any) -> Any:
    """Each word type's vote, shared between tags as its tokens are, or else as the lexicon is.

    The boundary's column takes the whole vote, so that sums of votes carry their own totals.
    """
    unseen = counts.sum(1) == 0
    shares = counts + unseen[:, None] * allowed
    shares = shares / (shares.sum(1, keepdims=True) + 1e-30) + (np.arange(shares.shape[1]) == 0)
    return shares * (unseen * unseen_weight + ~unseen * weight)[:, None]


def backed_off(estimate: Any, others: Any, strength: Any) -> Any:
    """A group's votes, smoothed towards a coarser estimate. Column 0 holds the votes' total."""
    return (others + strength * estimate) / (others[:, :1] + strength)


def tag_given_spelling(
    language: Float[Any, " states"],
    refine: Callable[[Any, slice, float], Any],
    allowed: Any,
    known: Any,
    openness: Any,
) -> Float[Any, "words states"]:
    """q(tag | word), from all the language's votes.

    `refine` applies `backed_off` with the other words' votes at each of some levels in turn.
    """
    by_shape = refine((language + 0.1) / (language[0] + 0.1), slice(0, 1), _SUFFIX_BACKOFF)
    by_suffix = refine(by_shape, slice(1, -PREFIXES), _SUFFIX_BACKOFF)
    by_prefix = refine(by_shape, slice(-PREFIXES, None), _PREFIX_BACKOFF)
    weights = allowed * (by_suffix * (by_prefix / by_shape) ** _PREFIX_POWER + 1e-6)
    weights = weights * (known[:, None] + ~known[:, None] * openness)
    return weights / (weights.sum(1, keepdims=True) + 1e-30)


class Guesser:
    """The spelling prior of a fitted language, for any word."""

    def __init__(self, vocabulary: Vocabulary, counts: Int[np.ndarray, "words states"]) -> None:
        self.vocabulary = vocabulary
        allowed = vocabulary.allowed(vocabulary.words)
        weights, unseen_weights = vote_weights(vocabulary, counts.sum(1))
        self.votes = votes(counts, allowed, weights, unseen_weights)
        self._language = self.votes.sum(0)
        self._openness = openness(allowed, unseen_weights)
        self._numberings, levels = number_groups(vocabulary.words)
        ones, words = np.ones(len(counts)), np.arange(len(counts))
        self._totals = [sparse.csr_array((ones, (group, words))) @ self.votes for group in levels]

    def guess(self, words: Sequence[str]) -> Float[np.ndarray, "words states"]:
        """q(tag | word)."""
        numbers = self.vocabulary.number(words)
        own = (numbers > 0)[:, None] * self.votes[numbers - 1]
        levels = list(zip(groups(words), self._numberings, self._totals, strict=True))

        def refine(estimate: np.ndarray, chosen: slice, strength: float) -> np.ndarray:
            for names, numbering, totals in levels[chosen]:
                others = totals[[numbering.get(name, 0) for name in names]] - own
                estimate = backed_off(estimate, np.maximum(others, 0), strength)
            return estimate

        allowed, known = self.vocabulary.allowed(words), self.vocabulary.known(words)
        return tag_given_spelling(self._language, refine, allowed, known, self._openness)
