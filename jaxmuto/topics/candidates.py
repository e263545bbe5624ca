"""Score all edges between two vocabularies, a tile at a time, and keep each word's best few."""

from collections.abc import Callable, Sequence

import jax
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from jaxmuto.topics.matching import Edges

CANDIDATES = 16
"""Edges kept for each word of either language."""

Best = tuple[Float[Array, "words kept"], Int[Array, "words kept"]]


def best_in_tile(scores: Float[Array, "rows columns"]) -> tuple[Best, Best]:
    """The highest scores of each row and of each column, with their places."""
    by_row, by_column = (lax.top_k(x, min(CANDIDATES, x.shape[1])) for x in (scores, scores.T))
    return (by_row[0], by_row[1]), (by_column[0], by_column[1])


def gather_candidates(
    rows: Sequence[slice], columns: Sequence[slice], best: Callable[[int, int], tuple[Best, Best]]
) -> Edges:
    """The distinct finite edges among each word's best, given `best_in_tile` of every tile."""
    kept: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}
    for r, row in enumerate(rows):
        for c, column in enumerate(columns):
            found = jax.device_get(best(r, c))
            for tile, (scores, places), across in zip(
                ((0, r), (1, c)), found, (column, row), strict=True
            ):
                places = places + across.start
                if tile in kept:
                    scores, places = (
                        np.hstack(x) for x in zip(kept[tile], (scores, places), strict=True)
                    )
                    top = np.argsort(-scores, axis=1, kind="stable")[:, :CANDIDATES]
                    scores, places = (np.take_along_axis(x, top, 1) for x in (scores, places))
                kept[tile] = scores, places
    parts = []
    for (side, number), (scores, places) in kept.items():
        own, rank = np.nonzero(np.isfinite(scores))
        ends = (own + (rows, columns)[side][number].start, places[own, rank])
        parts.append(Edges(ends[side], ends[1 - side], scores[own, rank].astype(np.float64)))
    edges = Edges.join(parts)
    return edges.select(np.unique(edges.first << 32 | edges.second, return_index=True)[1])


def pad_tile(block: np.ndarray, shape: tuple[int, ...], fill: float = 0.0) -> np.ndarray:
    """`block` in the corner of an array of `shape`, so that all tiles share one compilation."""
    if block.shape == shape:
        return block
    whole = np.full(shape, fill, block.dtype)
    whole[tuple(map(slice, block.shape))] = block
    return whole


def match_probabilities(edges: Edges, steps: int = 50) -> Float[np.ndarray, " edges"]:
    """The chance that each edge is in a matching drawn in proportion to exp(total score).

    A word that stays unmatched scores 0. Sinkhorn's scaling approximates the marginals; it
    also takes from hubs, the words that are near to everything, what they cannot all keep.
    """
    odds = np.exp(np.clip(edges.score, -300, 300))
    column = np.ones(edges.second.max(initial=0) + 1)
    for _ in range(steps):
        row = 1 / (1 + np.bincount(edges.first, odds * column[edges.second]))
        column = 1 / (1 + np.bincount(edges.second, odds * row[edges.first]))
    return odds * row[edges.first] * column[edges.second]
