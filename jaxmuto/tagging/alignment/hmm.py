"""Posterior links of one direction, for a batch of sentence pairs, under Model 1 and the HMM.

Each target word comes from one source word or from none. Sentences lie along the last axis.
A padding source word emits nothing. A padding target word has `emit` 0 and `unlinked` 1.
"""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

Grid = Float[Array, "target source batch"]
Moves = Float[Array, "source+1 source+1"]


def model_one(emit: Grid, unlinked: Float[Array, "target batch"]) -> Grid:
    """IBM Model 1: each word chooses alone. `emit` includes the prior of the position."""
    return emit / (emit.sum(axis=1) + unlinked)[:, None]


def forward_backward(
    emit: Grid,
    unlinked: Float[Array, "target batch"],
    present: Bool[Array, "source batch"],
    moves: Moves,
) -> tuple[Grid, Moves]:
    """The HMM of Vogel et al. (1996): the posterior of each link, and the expected moves.

    The state is the source position last linked; state 0 is the place before the first word.
    A target word either keeps the state, with weight `unlinked`, or moves from `i` to `k` with
    weight `emit[k]` times `moves[i, k]` normalised over the words `present`.
    """
    emit = jnp.pad(emit, ((0, 0), (1, 0), (0, 0)))
    reach = _product(moves[:, 1:], present.astype(emit.dtype))
    share = jnp.where(reach > 0, 1 / reach, 0)
    arrivals = moves.T

    def forward(state: Array, word: tuple[Array, Array]) -> tuple[Array, tuple[Array, ...]]:
        emit, unlinked = word
        leaving = state * share
        linked = _product(arrivals, leaving) * emit
        scale = 1 / (linked.sum(axis=0) + unlinked)
        return (linked + state * unlinked) * scale, (leaving, linked, scale)

    def backward(carry: tuple[Array, Array], word: tuple[Array, ...]) -> tuple[tuple, Array]:
        future, taken = carry
        emit, unlinked, leaving, linked, scale = word
        future = future * scale
        arriving = emit * future
        earlier = _product(moves, arriving) * share + future * unlinked
        return (earlier, taken + _product(leaving, arriving.T)), (linked * future)[1:]

    start = jnp.zeros_like(share).at[0].set(1)
    _, history = lax.scan(forward, start, (emit, unlinked))
    end = (jnp.ones_like(share), jnp.zeros_like(moves))
    (_, taken), posterior = lax.scan(backward, end, (emit, unlinked, *history), reverse=True)
    return posterior, taken * moves


def _product(left: Array, right: Array) -> Array:
    return jnp.matmul(left, right, precision=lax.Precision.HIGHEST)
