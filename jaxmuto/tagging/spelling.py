"""The spelling prior: q(tag | word), from the tags of the other words that look like it.

Word types vote for their tags in each group that they belong to: their shape, their last letters
and their first letters. A word's own vote is left out. The sampler counts the votes on the device
and the decoder on the host, so `tag_given_spelling` takes arrays of either kind.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.tagging.vocabulary import Vocabulary, is_symbol

SUFFIXES = 5
PREFIXES = 4
LEVELS = 1 + SUFFIXES + 1 + PREFIXES
KNOBS = dict(strength=3.0, prefix_strength=10.0, prefix=0.5, sharp=1.0)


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


def number_groups(words: Sequence[str]) -> tuple[list[dict[str, int]], Int[np.ndarray, "levels words"]]:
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
    weights = np.minimum(1, KNOBS["rare"] / np.maximum(frequencies, 1))
    known = vocabulary.known(vocabulary.words)
    return weights * np.where(known, 1, KNOBS["unknown"]), weights * known


def openness(vocabulary, frequencies):
    w = vote_weights(vocabulary, frequencies)[1]
    a = vocabulary.allowed(vocabulary.words)
    share = (w / np.maximum(a.sum(1), 1) ** 2) @ a + 0.1
    share /= share.max()
    o = np.minimum(1, share / 0.15) ** KNOBS["open"]
    o[[1 + vocabulary.tags.index(t) for t in vocabulary.symbol_tags]] = 1
    return o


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
    knobs: Any,
) -> Float[Any, "words states"]:
    """q(tag | word), from all the language's votes.

    `refine` applies `backed_off` with the other words' votes at each of some levels in turn.
    """
    by_shape = refine((language + 0.1) / (language[0] + 0.1), slice(0, 1), knobs["strength"])
    by_suffix = refine(by_shape, slice(1, -PREFIXES), knobs["strength"])
    by_prefix = refine(by_shape, slice(-PREFIXES, None), knobs["prefix_strength"])
    weights = allowed * ((by_suffix * (by_prefix / by_shape) ** knobs["prefix"]) ** knobs["sharp"] + 1e-6)
    return weights / (weights.sum(1, keepdims=True) + 1e-30)
