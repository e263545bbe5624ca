"""The prior over matchings, as a NumPyro distribution."""

import math
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int

from jaxmuto.errors import InputError

_MOST_TERMS = 2**24
_FORBIDDEN = -1e30


class Matching(dist.Distribution):
    """Ordered lists of `pairs` edges that share no word, in proportion to the product of their pi.

    The normaliser is a permanent, whose cost doubles with each word of the smaller vocabulary. Up
    to about 16 words `log_prob` includes it. Past that, a NumPy `log_prior` is a constant and so
    is its normaliser, which is left out; a JAX array may depend on other sites, and is refused.
    `sample` is approximate: a Metropolis chain of swaps, long enough to mix.
    """

    support = dist.constraints.independent(dist.constraints.nonnegative_integer, 2)
    pytree_data_fields: ClassVar = ("log_prior",)
    pytree_aux_fields: ClassVar = ("constant",)

    def __init__(self, log_prior: Float[ArrayLike, "first second"], pairs: int) -> None:
        self.log_prior, self.constant = jnp.asarray(log_prior), not isinstance(log_prior, jax.Array)
        super().__init__(event_shape=(2, pairs))

    def log_prob(self, value: Int[ArrayLike, "*draws 2 pairs"]) -> Array:
        value = jnp.asarray(value)
        repeated = (jnp.diff(jnp.sort(value)) == 0).any((-2, -1))
        weight = self.log_prior[value[..., 0, :], value[..., 1, :]].sum(-1)
        return jnp.where(repeated, -jnp.inf, weight - self._log_normaliser())

    def _log_normaliser(self) -> Array | float:
        """A sum over subsets of the smaller vocabulary, taking the other's words in turn."""
        (fewer, more), pairs = sorted(self.log_prior.shape), self.event_shape[1]
        if more * fewer * 2**fewer > _MOST_TERMS:
            if self.constant:
                return 0.0
            raise InputError(
                f"the normaliser of a prior over matchings of {fewer} x {more} words cannot be "
                "computed, so log_prior cannot be latent; if it is fixed, pass it as a NumPy array"
            )
        subsets, bits = np.arange(2**fewer)[:, None], 1 << np.arange(fewer)
        holds = subsets & bits > 0

        def take_word(sums: Array, edges: Array) -> tuple[Array, None]:
            matched = jnp.where(holds, sums[subsets ^ bits] + edges, _FORBIDDEN)
            return jnp.logaddexp(sums, jax.nn.logsumexp(matched, axis=1)), None

        rows = self.log_prior if len(self.log_prior) == more else self.log_prior.T
        empty = jnp.full(2**fewer, _FORBIDDEN).at[0].set(0)
        sums = lax.scan(take_word, empty, jnp.maximum(rows, _FORBIDDEN))[0]
        return jax.nn.logsumexp(sums[holds.sum(axis=1) == pairs]) + math.lgamma(pairs + 1)

    def sample(self, key: Array, sample_shape: tuple[int, ...] = ()) -> Array:
        sizes, pairs = self.log_prior.shape, self.event_shape[1]

        def weight(orders: list[Array]) -> Array:
            # A finite cost for forbidden edges lets the chain climb out of its random start.
            return jnp.maximum(self.log_prior[orders[0][:pairs], orders[1][:pairs]], -1e3)

        def swap(orders: list[Array], key: Array) -> tuple[list[Array], None]:
            choice, test = jax.random.split(key)
            slot, *others = jax.random.randint(choice, (3,), 0, jnp.array([pairs, *sizes]))
            proposed = [
                order.at[slot].set(order[other]).at[other].set(order[slot])
                for order, other in zip(orders, others, strict=True)
            ]
            gain = (weight(proposed) - weight(orders)).sum()
            accept = jnp.log(jax.random.uniform(test)) < gain
            return [jnp.where(accept, *both) for both in zip(proposed, orders, strict=True)], None

        def draw(key: Array) -> Array:
            keys = jax.random.split(key, 2 + 20 * self.log_prior.size)
            start = [jax.random.permutation(keys[side], sizes[side]) for side in (0, 1)]
            return jnp.stack([order[:pairs] for order in lax.scan(swap, start, keys[2:])[0]])

        return jnp.vectorize(draw, signature="(2)->(2,p)")(
            jax.random.key_data(jax.random.split(key, sample_shape))
        )
