"""Reading and counting tables at flat indices, in the forms that compile to the least work."""

import math
from collections.abc import Sequence

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, Num

from jaxmuto.sampling import draws
from jaxmuto.sampling.devices import SHARDS


def _flat(shape: Sequence[int], index: Sequence[Array | int]) -> Array:
    flat = jnp.asarray(index[0])
    for size, part in zip(shape[1:], index[1:], strict=True):
        flat = flat * size + part
    return flat


def take(table: Array, *index: Array | int) -> Array:
    """`table[index]`. A flat index outside the table reads its nearest end."""
    merged = table.reshape(-1, *table.shape[len(index) :])
    return take_by_axis(merged, _flat(table.shape[: len(index)], index))


def take_by_axis(table: Array, *index: Array | int) -> Array:
    """`table[index]`. Reads that differ in a constant alone share the clamping of the others."""
    # XLA clamps anyway; JAX's "clip" would do it a second time.
    return table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def add(
    counts: Num[Array, " cells"], cells: Int[Array, "*items"], amounts: Array | int = 1
) -> Num[Array, " cells"]:
    """`counts` with `amounts` added at `cells`. A cell outside the table is skipped."""
    return counts.at[cells.ravel()].add(amounts, mode="drop", wrap_negative_indices=False)


def count(shape: tuple[int, ...], *index: Array, where: Bool[Array, "*items"]) -> Int[Array, "..."]:
    """How often each cell is indexed by the items that `where` marks, over all shards."""
    local = add(jnp.zeros(math.prod(shape), jnp.int32), jnp.where(where, _flat(shape, index), -1))
    return lax.psum(local, SHARDS).reshape(shape)


def columns(table: Num[Array, "size classes"]) -> list[Num[Array, " size"]]:
    """One array a class, which is how the draws take their weights."""
    return [lax.index_in_dim(table, k, axis=1, keepdims=False) for k in range(table.shape[1])]


def draw_rows(key: draws.Key, counters: Array, weights: Float[Array, "size classes"]) -> Array:
    """A class for each row of weights."""
    return draws.categorical(draws.uniform(key, counters), columns(weights))
