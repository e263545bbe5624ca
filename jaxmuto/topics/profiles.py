"""What a word's use says of its meaning, in terms that both languages share.

Each view of a word is a unit vector, so that a dot product compares words across languages:

- its *near* and *wide* contexts: how much more often than chance it stands near each anchor, a
  pair of words that is taken to be a translation;
- its *topic profile*: the topics of the documents that it occurs in.
"""

from collections import Counter
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int
from scipy import sparse

from jaxmuto.text.corpus import Corpus

NEAR, WIDE = 2, 15
"""The reach of the two contexts, in terms."""

_FORMS, _SHORTEST_PART = 128, 4
_PSEUDO_COUNT = 2.0


def split_compounds(corpus: Corpus, words: Sequence[str]) -> Corpus:
    """`corpus` over `words`, in which any other word counts as the words that begin and end it.

    Compounds and derivations are too rare to be matched, but they hold many uses of their parts.
    """
    index = {word: place for place, word in enumerate(words)}

    def parts(word: str) -> tuple[int, int]:
        if word in index or not _SHORTEST_PART + 1 < len(word) < 64:
            return index.get(word, -1), -1
        cuts = range(3, len(word) - _SHORTEST_PART + 1)
        cut = next((cut for cut in cuts if word[cut:] in index), len(word))
        ends = range(cut, _SHORTEST_PART - 1, -1)
        end = next((end for end in ends if word[:end] in index), 0)
        return index.get(word[:end], -1), index.get(word[cut:], -1)

    split = np.array(list(map(parts, corpus.vocabulary)), np.int32)[corpus.words].ravel()
    kept = np.flatnonzero(split >= 0)
    return Corpus(corpus.ids, list(words), split[kept], np.searchsorted(kept, 2 * corpus.offsets))


def neighbours(corpus: Corpus, rows: int, columns: np.ndarray) -> list[sparse.csr_array]:
    """How often each of the first `rows` words stands near, and widely around, each of `columns`.

    Nearer neighbours count more. The weights are whole, so no sum depends on the documents' order.
    """
    size = len(corpus.vocabulary)
    document = np.repeat(np.arange(len(corpus.ids), dtype=np.int32), np.diff(corpus.offsets))
    tables = [sparse.csr_array((size, size), dtype=np.int64) for _ in range(2)]
    # Small chunks save memory, and few chunks save adding up tables.
    chunk = int(np.clip(len(corpus.words) // 8, 2**18, 2**21))
    for start in range(0, len(corpus.words), chunk):
        words, owner = (x[start : start + chunk + WIDE] for x in (corpus.words, document))
        for table, gaps in enumerate((range(1, NEAR + 1), range(NEAR + 1, WIDE + 1))):
            parts = []
            for gap in gaps:
                apart = (owner[gap:] == owner[:-gap]) & (words[gap:] != words[:-gap])
                left = np.flatnonzero(apart[:chunk])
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
