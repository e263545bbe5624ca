"""Reading and counting tables without bounds checks, which would stop a CPU from vectorising."""

import math
from collections.abc import Sequence

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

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
    flat = _flat(table.shape[: len(index)], index)
    return merged.at[flat].get(mode="promise_in_bounds", wrap_negative_indices=False)


def count(shape: tuple[int, ...], *index: Array) -> Int[Array, "..."]:
    """How often each cell is indexed, over all shards."""
    cells = jnp.zeros(math.prod(shape), jnp.int32).at[_flat(shape, index).ravel()]
    local = cells.add(1, mode="promise_in_bounds", wrap_negative_indices=False)
    return lax.psum(local, SHARDS).reshape(shape)


def columns(table: Float[Array, "size classes"]) -> list[Float[Array, " size"]]:
    """One array a class, which is how the draws take their weights."""
    return [lax.index_in_dim(table, k, axis=1, keepdims=False) for k in range(table.shape[1])]


def draw_rows(key: draws.Key, counters: Array, weights: Float[Array, "size classes"]) -> Array:
    """A class for each row of weights."""
    return draws.categorical(draws.uniform(key, counters), columns(weights))
