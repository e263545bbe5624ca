"""What a word's use says of its meaning, in terms that both languages share.

Each view of a word is a unit vector, so that a dot product compares words across languages:

- its *near* and *wide* contexts: how much more often than chance it stands near each anchor, a
  pair of words that is taken to be a translation;
- its *topic profile*: the topics of the documents that it occurs in.

A word's vector is a column, in bfloat16, whose rounding is far below the noise in a cosine.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxmuto.topics.word_counts import WordCounts

CONTEXTS = [np.round(16 / np.sqrt(np.arange(1, reach + 1))) / 16 for reach in (2, 15)]
"""A neighbour's weight at each distance, in the near and in the wide context. Sixteenths add up
exactly, so no count depends on the order of the documents."""

_FORMS = 128
_PSEUDO_COUNT = 2.0


class Baseline(NamedTuple):
    """What the contexts of the commonest words have in common."""

    anchor_shares: Float[Array, "anchors 1"]
    centre: Float[Array, "anchors 1"]


def _unit(vectors: Float[Array, "size words"]) -> Float[Array, "size words"]:
    return vectors * jax.lax.rsqrt((vectors**2).sum(axis=0) + 1e-20)


@jax.jit
def context_view(
    neighbours: Float[Array, "rows words"],
    anchor_rows: Int[Array, " anchors"],
    anchor_words: Int[Array, " anchors"],
    baseline: Baseline | None,
) -> tuple[Float[Array, "anchors words"], Baseline]:
    """Smoothed log ratios of observed to expected neighbours, centred and at unit length.

    A word's own anchor is left out, so that a pair is no evidence for itself. An anchor of row -1
    is padding. Without a `baseline`, these words are the commonest and set it.
    """
    counts = jnp.where(anchor_rows[:, None] >= 0, neighbours[anchor_rows], 0).astype(jnp.float32)
    totals = counts.sum(axis=0)
    seen, own = totals > 0, anchor_words[:, None] == jnp.arange(len(totals))
    shares = baseline.anchor_shares if baseline else _per(counts, totals.sum())
    ratios = jnp.log((counts + _PSEUDO_COUNT) / (shares * totals + _PSEUDO_COUNT))
    vectors = _unit(jnp.where(seen & ~own, ratios, 0))
    centre = baseline.centre if baseline else _per(vectors, seen.sum())
    view = jnp.where(seen, _unit(vectors - centre), 0)
    return view.astype(jnp.bfloat16), Baseline(shares, centre)


def _per(table: Float[Array, "anchors words"], count: Array) -> Float[Array, "anchors 1"]:
    return table.sum(axis=1, keepdims=True) / jnp.maximum(count, 1)


def topic_profiles(
    presence: WordCounts, proportions: Float[np.ndarray, "chains documents topics"]
) -> Float[np.ndarray, "chains*topics words"]:
    """Each word's sum of whitened root proportions, weighted by its `presence` in each document.

    The chains are stacked, so a dot product of two profiles is the mean of the chains'
    cosines, whatever their labels.
    """
    profiles = []
    for roots in map(np.sqrt, proportions):
        roots -= roots.mean(axis=0)
        precise = roots.astype(np.float64)
        variances, axes = np.linalg.eigh(precise.T @ precise)
        scales = np.maximum(variances, 1e-4 * variances[-1] + 1e-12) ** -0.5
        profile = presence.summed(roots) @ ((axes * scales) @ axes.T).astype(np.float32)
        length = np.linalg.norm(profile, axis=1, keepdims=True) * len(proportions) ** 0.5
        profiles.append((profile / (length + 1e-20)).T.astype(jnp.bfloat16, order="C"))
    return np.vstack(profiles)


def usage(counts: WordCounts) -> Float[np.ndarray, "words 2"]:
    """Each word's log relative frequency, and its burstiness: log uses per document that has it."""
    uses = counts.uses
    return np.log([uses / uses.sum(), uses / counts.holders]).T.astype(np.float32)


def forms(words: Sequence[str]) -> Int[np.ndarray, "words 2"]:
    """Each word's ending and length, as classes. The rarest endings share the last class."""
    endings = Counter(word[-2:] for word in words).most_common(_FORMS - 1)
    number = {ending: place for place, (ending, _) in enumerate(endings)}
    classes = [(number.get(word[-2:], _FORMS - 1), min(len(word), 12)) for word in words]
    return np.array(classes, np.int32)


def affinity(
    first: Int[np.ndarray, "pairs 2"], second: Int[np.ndarray, "pairs 2"]
) -> Float[np.ndarray, "2 forms forms"]:
    """How much more often than chance matched words join two classes, such as -ty and -tät."""
    observed = np.zeros((2, _FORMS, _FORMS), np.float32)
    np.add.at(observed, (np.arange(2), first, second), 1)
    margins = observed.sum(axis=2, keepdims=True) * observed.sum(axis=1, keepdims=True)
    return np.log((observed + 3) / (margins / max(len(first), 1) + 3))
