"""What a word's use says of its meaning, in terms that both languages share.

Each view of a word is a unit vector, so that a dot product compares words across languages:

- its *near* and *wide* contexts: how much more often than chance it stands near each anchor, a
  pair of words that is taken to be a translation;
- its *topic profile*: the topics of the documents that it occurs in.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int
from scipy import sparse

from jaxmuto.text.corpus import Corpus

NEAR, WIDE = 2, 15
"""The reach of the two contexts, in terms."""

_CHUNK = 2**20
_PSEUDO_COUNT = 2.0


def neighbours(corpus: Corpus, rows: int, columns: np.ndarray) -> list[sparse.csr_array]:
    """How often each of the first `rows` words stands near, and widely around, each of `columns`.

    Nearer neighbours count more. The weights are whole, so no sum depends on the documents' order.
    """
    size = len(corpus.vocabulary)
    document = np.repeat(np.arange(len(corpus.ids), dtype=np.int32), np.diff(corpus.offsets))
    tables = [sparse.csr_array((size, size), dtype=np.int64) for _ in range(2)]
    for start in range(0, len(corpus.words), _CHUNK):
        words, owner = (x[start : start + _CHUNK + WIDE] for x in (corpus.words, document))
        for table, gaps in enumerate((range(1, NEAR + 1), range(NEAR + 1, WIDE + 1))):
            parts = []
            for gap in gaps:
                apart = (owner[gap:] == owner[:-gap]) & (words[gap:] != words[:-gap])
                left = np.flatnonzero(apart[:_CHUNK])
                parts.append(
                    (np.full(len(left), round(16 / gap**0.5)), words[left], words[left + gap])
                )
            weight, before, after = map(np.concatenate, zip(*parts, strict=True))
            tables[table] += sparse.csr_array((weight, (before, after)), (size, size))
    near, further = (
        (table[:rows][:, columns] + table[:, :rows][columns].T).astype(np.float32) / 16
        for table in tables
    )
    return [near, near + further]


def _unit(vectors: Float[Array, "words size"]) -> Float[Array, "words size"]:
    return vectors * jax.lax.rsqrt((vectors**2).sum(axis=1, keepdims=True) + 1e-20)


@jax.jit
def association(
    counts: Float[Array, "words anchors"],
    anchor_shares: Float[Array, " anchors"],
    own_anchor: Int[Array, " words"],
) -> Float[Array, "words anchors"]:
    """Smoothed log ratios of observed to expected neighbours, at unit length.

    A word's own anchor is left out, so that a pair is no evidence for itself.
    """
    expected = counts.sum(axis=1, keepdims=True) * anchor_shares
    ratios = jnp.log((counts + _PSEUDO_COUNT) / (expected + _PSEUDO_COUNT))
    return _unit(jnp.where(own_anchor[:, None] == jnp.arange(counts.shape[1]), 0, ratios))


@jax.jit
def centred(
    vectors: Float[Array, "words size"], reference: Float[Array, "common size"]
) -> Float[Array, "words size"]:
    """`vectors` without what the words of `reference` have in common, at unit length."""
    present = jnp.any(reference != 0, axis=1).sum()
    shifted = _unit(vectors - reference.sum(axis=0) / jnp.maximum(present, 1))
    return jnp.where(jnp.any(vectors != 0, axis=1, keepdims=True), shifted, 0)


def topic_profiles(
    counts: sparse.csr_array, shares: Float[np.ndarray, "chains documents topics"]
) -> Float[np.ndarray, "words chains*topics"]:
    """Each word's sum of its documents' whitened root shares, the chains side by side.

    A dot product of two profiles is then the mean of the chains' cosines, whatever their labels.
    """
    presence = counts.astype(np.float32).log1p().T
    profiles = []
    for roots in np.sqrt(shares):
        roots = roots - roots.mean(axis=0)
        variances, axes = np.linalg.eigh(roots.T.astype(np.float64) @ roots)
        scales = np.maximum(variances, 1e-4 * variances[-1] + 1e-12) ** -0.5
        profile = (presence @ roots) @ ((axes * scales) @ axes.T).astype(np.float32)
        profiles.append(profile / (np.linalg.norm(profile, axis=1, keepdims=True) + 1e-20))
    return np.hstack(profiles) / np.float32(len(profiles) ** 0.5)


def habits(counts: sparse.csr_array) -> Float[np.ndarray, "words 2"]:
    """Each word's log relative frequency, and its burstiness: log uses per document that has it."""
    uses = counts.sum(axis=0)
    return np.log([uses / uses.sum(), uses / (counts > 0).sum(axis=0)]).T.astype(np.float32)
