"""From the scores of all edges, a tile at a time, to each word's best few and their chances."""

from collections.abc import Iterable

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int
from scipy import sparse

from jaxmuto.topics.matching.edges import Edges

CANDIDATES = 16
"""Edges kept for each word of either language."""

Best = tuple[Float[Array, "tile kept"], Int[Array, "tile kept"]]
"""Each word's highest scores so far, and the partners that gave them."""


def _update(best: Best, scores: Float[Array, "tile tile"], start: Int[Array, ""]) -> Best:
    values, places = lax.top_k(scores, min(CANDIDATES, scores.shape[1]))
    values, kept = lax.top_k(jnp.hstack([best[0], values]), CANDIDATES)
    return values, jnp.take_along_axis(jnp.hstack([best[1], places + start]), kept, axis=1)


@jax.jit
def _update_both(
    of_rows: Best, of_columns: Best, scores: Float[Array, "tile tile"], row: int, column: int
) -> tuple[Best, Best]:
    size = jnp.int32(len(scores))
    return _update(of_rows, scores, column * size), _update(of_columns, scores.T, row * size)


def gather_candidates(tiles: Iterable[Iterable[Float[Array, "tile tile"]]]) -> Edges:
    """The distinct finite edges among each word's best, from rows of square tiles of scores."""
    of_rows: dict[int, Best] = {}
    of_columns: dict[int, Best] = {}
    last = None
    for r, row in enumerate(tiles):
        for c, scores in enumerate(row):
            # The host prepares one tile while the device scores another, but runs no further ahead.
            jax.block_until_ready(last)
            shape = len(scores), CANDIDATES
            none = np.full(shape, -np.inf, np.float32), np.zeros(shape, np.int32)
            last = _update_both(of_rows.get(r, none), of_columns.get(c, none), scores, r, c)
            of_rows[r], of_columns[c] = last
    forth, back = map(_edges, jax.device_get((of_rows, of_columns)))
    edges = Edges.join([forth, Edges(back.second, back.first, back.score)])
    return edges.select(np.unique(edges.first << 32 | edges.second, return_index=True)[1])


def _edges(tiles: dict[int, Best]) -> Edges:
    scores, partners = map(np.vstack, zip(*tiles.values(), strict=True))
    found = np.nonzero(np.isfinite(scores))
    return Edges(found[0], partners[found].astype(np.int64), scores[found].astype(np.float64))


def match_probabilities(edges: Edges, steps: int = 50) -> Float[np.ndarray, " edges"]:
    """The chance that each edge is in a matching drawn in proportion to exp(total score).

    A word that stays unmatched scores 0. Sinkhorn's scaling approximates the marginals; it
    also takes from hubs, the words that are near to everything, what they cannot all keep.
    """
    odds = np.exp(np.clip(edges.score, -300, 300))
    forth = sparse.csr_array((odds, (edges.first, edges.second)))
    back, column = forth.T, np.ones(forth.shape[1])
    for _ in range(steps):
        row = 1 / (1 + forth @ column)
        column = 1 / (1 + back @ row)
    return odds * row[edges.first] * column[edges.second]
