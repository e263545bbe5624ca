"""The grammar view: words that stand beside the same function words, or inflect alike.

Contexts of content words cannot tell `employ` from `employment`. Function words can, but are not
matched, so canonical correlation analysis of the matched pairs finds which of them correspond.
"""

import numpy as np
from jaxtyping import Float

from jaxmuto.topics.corpora import WordGrammar
from jaxmuto.topics.matching.edges import Edges

KIND_WEIGHTS = np.array([1, 1, 0.7, 0.7, 0.5, 0.7], np.float32)
"""Of the next word on each side, the one after it, the capital and the ending."""
COMPONENTS, DIMENSIONS, RIDGE = 96, 32, 10.0

Features = Float[np.ndarray, "_words _components"]


def grammar_features(grammar: WordGrammar) -> Features:
    """Each word's root frequencies of the features, at unit length, on their principal axes."""
    counts = grammar.counts.astype(np.float32)
    roots = np.sqrt(counts / (counts[:, grammar.kinds == 0].sum(axis=1, keepdims=True) + 1))
    vectors = _unit((roots - roots.mean(axis=0)) * KIND_WEIGHTS[grammar.kinds])
    axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))[1]
    return vectors @ axes[:, -COMPONENTS:].astype(np.float32)


def grammar_views(
    first: Features, second: Features, matching: Edges
) -> list[Float[np.ndarray, "dimensions words"]]:
    """Both languages' words on the canonical axes, weighted by their squared correlations."""
    matched = first[matching.first].astype(np.float64), second[matching.second].astype(np.float64)
    whitening = []
    for own in matched:
        variances, axes = np.linalg.eigh(own.T @ own)
        whitening.append(axes / np.sqrt(variances + RIDGE))
    cross = whitening[0].T @ (matched[0].T @ matched[1]) @ whitening[1]
    left, correlations, right = np.linalg.svd(cross, full_matrices=False)
    maps = (
        w @ (x * correlations**2)[:, :DIMENSIONS]
        for w, x in zip(whitening, (left, right.T), strict=True)
    )
    return [
        _unit(own @ x.astype(np.float32)).T for own, x in zip((first, second), maps, strict=True)
    ]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-20)
