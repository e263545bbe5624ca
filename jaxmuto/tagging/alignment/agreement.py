"""The E-step on one tile: both directions' link posteriors, and their product.

Counting the product trains the two directions to agree (Liang, Taskar and Klein 2006).
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import Mesh, PartitionSpec
from jaxtyping import Array, Bool, Float, Int, UInt32

from jaxmuto.sampling.devices import SHARDS
from jaxmuto.sampling.driver import jit_for
from jaxmuto.tagging.alignment.hmm import forward_backward, model_one

IDLE, MODEL_ONE, HMM = range(3)

_UNLINKED_ODDS = 0.11
_SMOOTHING = 5.0
"""Pseudo-counts of a stem's translations, spread as the other language's stem frequencies."""
_DIAGONAL_TENSION = 2.0
_CHANCE_LIKENESS = 0.3
"""Two spellings must share more than this to earn any of the one pseudo-count for spelling."""

Cells = Float[Array, "width width lanes"]


class Words(NamedTuple):
    """What stays fixed about a tile's tokens, on both sides."""

    rarity: Float[Array, "2 width lanes"]
    """One over the stem's relative frequency; 0 for padding."""
    spellings: UInt32[Array, "2 2 width lanes"]
    owned: Bool[Array, "2 width lanes"]


class Expected(NamedTuple):
    """A tile's expected counts."""

    links: Cells
    """The product of the two posteriors, with the first side's tokens on the first axis."""
    moves: Float[Array, "2 width+1 width+1"]


def expect(
    model: Int[Array, ""],
    words: Words,
    counts: Cells,
    totals: Float[Array, "2 width lanes"],
    moves: Float[Array, "2 width+1 width+1"],
) -> Expected:
    """One E-step. Direction `d` generates side `d` from the other, and jumps by `moves[d]`.

    `counts` holds the links between each cell's two stems, and `totals` all those of each token's
    stem. Both leave out the cell's or token's own, so that a rare word cannot vouch for itself.
    """
    present = words.rarity > 0
    unlinked = jnp.where(present, _UNLINKED_ODDS, 1.0)

    def emissions() -> Float[Array, "2 width width lanes"]:
        # p(target | source) over p(target): an unlinked word, drawn by frequency, then weighs 1.
        shared = jnp.maximum(counts, 0) + _likeness(words.spellings)
        scale = jnp.where(present, 1 / (jnp.maximum(totals, 0) + _SMOOTHING), 0)[::-1, None]
        both = jnp.stack([shared, shared.swapaxes(0, 1)])
        return (both * words.rarity[:, :, None] + _SMOOTHING * present[:, :, None]) * scale

    def agreed(posteriors: Array) -> Cells:
        owned = words.owned[0, :, None] & words.owned[1]
        return jnp.where(owned, posteriors[0] * posteriors[1].swapaxes(0, 1), 0)

    def idle() -> Expected:
        return Expected(jnp.zeros_like(counts), jnp.zeros_like(moves))

    def by_model_one() -> Expected:
        posteriors = jax.vmap(model_one)(emissions() * _diagonal(present), unlinked)
        return Expected(agreed(posteriors), jnp.zeros_like(moves))

    def by_hmm() -> Expected:
        directions = emissions(), unlinked, present[::-1], moves
        posteriors, taken = lax.map(lambda one: forward_backward(*one), directions)
        return Expected(agreed(posteriors), taken)

    return lax.switch(model, [idle, by_model_one, by_hmm])


@functools.cache
def expect_on(mesh: Mesh) -> Any:
    """`expect` on a tile for each device. All but `moves` have devices as a first axis."""
    split, whole = PartitionSpec(SHARDS), PartitionSpec()

    def own(*arguments: Any) -> Expected:
        return expect(*jax.tree.map(lambda x: x[0], arguments[:-1]), arguments[-1])

    specs = (split, split, split, split, whole)
    return jit_for(
        mesh, jax.shard_map(own, mesh=mesh, in_specs=specs, out_specs=split, check_vma=False)
    )


def _likeness(spellings: UInt32[Array, "2 2 width lanes"]) -> Cells:
    """From 0 for spellings as alike as chance to 1 for equal ones, by Dice's coefficient."""

    def size(low: Array, high: Array) -> Array:
        return (lax.population_count(low) + lax.population_count(high)).astype(jnp.float32)

    first, second = spellings[0, :, :, None], spellings[1, :, None]
    common = size(first[0] & second[0], first[1] & second[1])
    dice = 2 * common / jnp.maximum(size(*first) + size(*second), 1)
    return (jnp.maximum(dice - _CHANCE_LIKENESS, 0) / (1 - _CHANCE_LIKENESS)) ** 2


def _diagonal(present: Bool[Array, "2 width lanes"]) -> Float[Array, "2 width width lanes"]:
    """A prior over source positions that favours the target's relative place (Dyer et al. 2013)."""
    lengths = jnp.maximum(present.sum(axis=1, keepdims=True), 1)
    places = jnp.minimum((jnp.arange(present.shape[1])[:, None] + 0.5) / lengths, 1)
    distance = jnp.abs(places[:, :, None] - places[::-1, None])
    weights = jnp.exp(-_DIAGONAL_TENSION * distance)
    total = (weights * present[::-1, None]).sum(axis=2, keepdims=True)
    return weights / jnp.where(total > 0, total, 1)
