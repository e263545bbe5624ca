"""Draw the topics given their counts. Each shard draws some of the pairs."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from jaxmuto.sampling import draws
from jaxmuto.sampling.devices import SHARDS
from jaxmuto.sampling.tables import take
from jaxmuto.topics.sampler.rates import Loads, Rates, gamma_rate

_VECTOR = 16


def draw_topics(
    key: draws.Key,
    counts: Int[Array, "pairs topics"],
    smoothing: Float[Array, ""] | Float[Array, "pairs topics"],
    in_use: Int[Array, ""],
    rates: Rates | None,
    loads: Loads | None,
    power: Float[Array, ""],
    width: int,
) -> Float[Array, "pairs width"]:
    """A multiple of each topic, with its gamma draws raised to `power`, and zeros up to `width`."""
    (pairs, topics), stored = counts.shape, lax.optimization_barrier
    # Whole vector registers, since the scalar code for a remainder rounds in its own way.
    part = -(-pairs // (_VECTOR * lax.axis_size(SHARDS))) * _VECTOR
    pair = lax.axis_index(SHARDS) * part + jnp.arange(part)
    prior = take(smoothing, pair) if smoothing.ndim else smoothing
    is_exact = part * lax.axis_size(SHARDS) == pairs
    own = lax.dynamic_slice_in_dim(counts, pair[0], part) if is_exact else take(counts, pair)
    shape = jnp.where(pair[:, None] < in_use, own + prior, 0)
    # Flat, since a row of topics seldom fills whole vector registers.
    cell = pair[0] * topics + jnp.arange(shape.size)
    logs = draws.log_gamma(key, stored(shape).ravel(), cell, large=True).reshape(shape.shape)
    weights = jnp.exp(power * (logs - lax.pmax(logs.max(axis=0), SHARDS)))
    if loads is not None and rates is not None:
        weights /= gamma_rate(loads, take(rates.T, pair).T)
    early = (width - topics) * draws.KEEPS_BARRIERS  # Padding only its own part saves a shard time.
    weights = jnp.pad(stored(weights), ((0, 0), (0, early)))
    whole = lax.all_gather(weights, SHARDS, tiled=True)[:pairs]
    # Stored, or each sum over pairs would be fused, and so rounded, by the number of shards.
    return stored(jnp.pad(whole, ((0, 0), (0, width - topics - early))))
