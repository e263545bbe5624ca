"""Posterior links of one direction, for a batch of sentence pairs, under Model 1 and the HMM.

Each target word comes from one source word or from none. Sentences lie along the last axis.
A padding source word emits nothing. A padding target word has `emit` 0 and `unlinked` 1.
"""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

Grid = Float[Array, "target source batch"]


def model_one(emit: Grid, unlinked: Float[Array, "target batch"]) -> Grid:
    """IBM Model 1: each word chooses alone. `emit` includes the prior of the position."""
    return emit / (emit.sum(axis=1) + unlinked)[:, None]


def forward_backward(
    emit: Grid,
    unlinked: Float[Array, "target batch"],
    present: Bool[Array, "source batch"],
    moves: Float[Array, "source+1 source"],
) -> Grid:
    """The posterior of each link under the HMM of Vogel, Ney and Tillmann (1996).

    The state is the source position last linked. A target word either keeps the state, with weight
    `unlinked`, or moves from `i` to `k` with weight `emit[k]` times `moves[i, k]` normalised over
    the words `present`. The last row of `moves` is that of the start, before any link.
    """
    reach = _product(moves, present.astype(emit.dtype))
    share = jnp.where(reach > 0, 1 / reach, 0)
    arrivals, onward = moves[:-1].T, share[:-1]
    first_move = moves[-1, :, None] * share[-1]

    def forward(carry: tuple[Array, Array], word: tuple[Array, Array]) -> tuple[tuple, tuple]:
        (state, unstarted), (emit, unlinked) = carry, word
        linked = (_product(arrivals, state * onward) + unstarted * first_move) * emit
        scale = 1 / (linked.sum(axis=0) + unlinked)
        stay = unlinked * scale
        return (linked * scale + state * stay, unstarted * stay), (linked, scale)

    def backward(future: Array, word: tuple[Array, ...]) -> tuple[Array, Array]:
        emit, unlinked, linked, scale = word
        future = future * scale
        return _product(moves[:-1], emit * future) * onward + future * unlinked, linked * future

    start = jnp.zeros_like(onward), jnp.ones_like(unlinked[0])
    _, history = lax.scan(forward, start, (emit, unlinked))
    return lax.scan(backward, jnp.ones_like(onward), (emit, unlinked, *history), reverse=True)[1]


def _product(left: Array, right: Array) -> Array:
    """In full float32, where an accelerator would round the factors by default."""
    return jnp.matmul(left, right, precision=lax.Precision.HIGHEST)
