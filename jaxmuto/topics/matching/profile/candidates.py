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

Best = tuple[Float[Array, "tile kept"], Int[Array, "tile kept"], Float[Array, "tile kept"]]
"""Each word's highest scores so far, the partners that gave them, and the prior's part of them."""
Tile = tuple[Float[Array, "tile tile"], Float[Array, "tile tile"]]
"""Scores, and the prior's part of them."""


def _update(best: Best, scores: Array, prior: Array, start: Int[Array, ""], axis: int) -> Best:
    values, places = lax.top_k(scores if axis else scores.T, min(CANDIDATES, len(scores)))
    words = jnp.arange(len(places))[:, None]
    parts = prior[words, places] if axis else prior[places, words]
    values, kept = lax.top_k(jnp.hstack([best[0], values]), CANDIDATES)
    partners, parts = (
        jnp.take_along_axis(jnp.hstack(both), kept, axis=1)
        for both in ((best[1], places + start), (best[2], parts))
    )
    return values, partners, parts


@jax.jit
def _update_both(
    of_rows: Best, of_columns: Best, tile: Tile, row: int, column: int
) -> tuple[Best, Best]:
    size = jnp.int32(len(tile[0]))
    return _update(of_rows, *tile, column * size, 1), _update(of_columns, *tile, row * size, 0)


def gather_candidates(tiles: Iterable[Iterable[Tile]]) -> tuple[Edges, Float[np.ndarray, " edges"]]:
    """The distinct finite edges among each word's best, with the prior's part of their scores."""
    of_rows: dict[int, Best] = {}
    of_columns: dict[int, Best] = {}
    last = None
    for r, row in enumerate(tiles):
        for c, tile in enumerate(row):
            # The host prepares one tile while the device scores another, but runs no further ahead.
            jax.block_until_ready(last)
            zeros = np.zeros((len(tile[0]), CANDIDATES), np.float32)
            none = zeros - np.inf, zeros.astype(np.int32), zeros
            last = _update_both(of_rows.get(r, none), of_columns.get(c, none), tile, r, c)
            of_rows[r], of_columns[c] = last
    (forth, forth_prior), (back, back_prior) = map(_edges, jax.device_get((of_rows, of_columns)))
    edges = Edges.join([forth, Edges(back.second, back.first, back.score)])
    distinct = np.unique(edges.codes(), return_index=True)[1]
    return edges.select(distinct), np.concatenate([forth_prior, back_prior], dtype=float)[distinct]


def _edges(tiles: dict[int, Best]) -> tuple[Edges, Float[np.ndarray, " edges"]]:
    scores, partners, prior = map(np.vstack, zip(*tiles.values(), strict=True))
    found = np.nonzero(np.isfinite(scores))
    edges = Edges(found[0], partners[found].astype(np.int64), scores[found].astype(np.float64))
    return edges, prior[found]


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
