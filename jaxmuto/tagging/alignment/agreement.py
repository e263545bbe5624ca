"""The E-step on one tile: both directions' link posteriors, and their product.

Counting the product trains the two directions to agree (Liang, Taskar and Klein 2006).
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, Bool, Float, Int, UInt32

from jaxmuto.sampling.devices import SHARDS, jit_for, platform
from jaxmuto.tagging.alignment.hmm import forward_backward, model_one

IDLE, MODEL_ONE, HMM = range(3)
"""What a device does with its tile; `IDLE` is for one that has none."""
SPLIT = PartitionSpec(SHARDS)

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
    places: Float[Array, "2 width lanes"]
    """The middle of the token, on a scale from 0 to 1 over its lane."""
    spellings: UInt32[Array, "2 2 width lanes"]
    """For each side, the two halves of a set of 64 bits."""
    owned: Bool[Array, "2 width lanes"]
    """Whether this lane decides the token's links."""


def expect(
    model: Int[Array, ""],
    words: Words,
    counts: Cells,
    totals: Float[Array, "2 width lanes"],
    moves: Float[Array, "2 width+1 width"],
    in_turn: bool,
) -> Cells:
    """The product of the two directions' posteriors, with the first side on the first axis.

    Direction `d` generates side `d` from the other, and jumps by `moves[d]`.
    `counts` holds the links between each cell's two stems, and `totals` all those of each token's
    stem. Both leave out the cell's or token's own, so that a rare word cannot vouch for itself.
    The directions run `in_turn` to stay in a CPU's cache, or together to halve a GPU's launches.
    """
    present = words.rarity > 0
    unlinked = jnp.where(present, _UNLINKED_ODDS, 1).astype(counts.dtype)

    def by_model_one(emit: Array) -> Array:
        return jax.vmap(model_one)(emit * _diagonal(words.places), unlinked)

    def by_hmm(emit: Array) -> Array:
        both = emit, unlinked, present[::-1], moves
        if in_turn:
            return lax.map(lambda one: forward_backward(*one), both)
        return jax.vmap(forward_backward)(*both)

    def work() -> Cells:
        # p(target | source) over p(target): an unlinked word, drawn by frequency, then weighs 1.
        shared = counts + _likeness(words.spellings)
        scale = jnp.where(present, 1 / (totals + _SMOOTHING), 0)[::-1, None]
        both = jnp.stack([shared, shared.swapaxes(0, 1)])
        emit = (both * words.rarity[:, :, None] + _SMOOTHING * present[:, :, None]) * scale
        posteriors = lax.cond(model == HMM, by_hmm, by_model_one, emit)
        owned = words.owned[0, :, None] & words.owned[1]
        return jnp.where(owned, posteriors[0] * posteriors[1].swapaxes(0, 1), 0)

    return lax.cond(model == IDLE, lambda: counts, work)


@functools.cache
def compiled(mesh: Mesh, width: int, lanes: int) -> Any:
    """`expect` on a tile for each device. All but `moves` have devices as a first axis."""

    def own(*arguments: Any) -> Cells:
        *tile, moves = arguments
        model, words, counts, totals = jax.tree.map(lambda x: x[0], tile)
        return expect(model, words, counts, totals, moves, in_turn=platform(mesh) == "cpu")

    def split(dtype: Any, *shape: int) -> Any:
        return jax.ShapeDtypeStruct((mesh.size, *shape), dtype, sharding=NamedSharding(mesh, SPLIT))

    side = width, lanes
    tokens = split(jnp.float32, 2, *side)
    words = Words(tokens, tokens, split(jnp.uint32, 2, 2, *side), split(bool, 2, *side))
    counts = split(jnp.float32, width, *side)
    moves = jax.ShapeDtypeStruct((2, width + 1, width), jnp.float32)
    specs = (SPLIT, SPLIT, SPLIT, SPLIT, PartitionSpec())
    program = jax.shard_map(own, mesh=mesh, in_specs=specs, out_specs=SPLIT, check_vma=False)
    return jit_for(mesh, program).lower(split(jnp.int32), words, counts, tokens, moves).compile()


def _likeness(spellings: UInt32[Array, "2 2 width lanes"]) -> Cells:
    """From 0 for spellings as alike as chance to 1 for equal ones, by Dice's coefficient."""

    def size(low: Array, high: Array) -> Array:
        return (lax.population_count(low) + lax.population_count(high)).astype(jnp.float32)

    first, second = spellings[0, :, :, None], spellings[1, :, None]
    common = size(first[0] & second[0], first[1] & second[1])
    dice = 2 * common / jnp.maximum(size(*first) + size(*second), 1)
    return (jnp.maximum(dice - _CHANCE_LIKENESS, 0) / (1 - _CHANCE_LIKENESS)) ** 2


def _diagonal(places: Float[Array, "2 width lanes"]) -> Float[Array, "2 width width lanes"]:
    """A prior over source positions that favours the target's relative place (Dyer et al. 2013)."""
    sources = places[::-1, None]
    spacing = 2 * sources[:, :, :1]
    # Over a sentence of any length this sums to roughly 1.
    return (
        _DIAGONAL_TENSION
        * spacing
        * jnp.exp(-_DIAGONAL_TENSION * abs(places[:, :, None] - sources))
    )
