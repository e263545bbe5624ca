"""MuTo's generative story as a NumPyro program: the specification that the kernels sample."""

from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from jax import lax
from jaxtyping import Array, Float, Int


class Matching(dist.Distribution):
    """Ordered lists of `pairs` edges that share no word, in proportion to the product of their pi.

    `log_prob` leaves out the normaliser, a permanent, which depends on no random variable.
    `sample` is approximate: a Metropolis chain of swaps, long enough to mix.
    """

    support = dist.constraints.independent(dist.constraints.nonnegative_integer, 2)
    pytree_data_fields: ClassVar = ("log_prior",)

    def __init__(self, log_prior: Float[Array, "first second"], pairs: int) -> None:
        self.log_prior = jnp.asarray(log_prior)
        super().__init__(event_shape=(2, pairs))

    def log_prob(self, value: Int[Array, "2 pairs"]) -> Array:
        repeated = (jnp.diff(jnp.sort(value)) == 0).any()
        return jnp.where(repeated, -jnp.inf, self.log_prior[value[0], value[1]].sum())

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


class Rows(dist.Distribution):
    """`Categorical(table[row])` without the array of draws x classes."""

    support = dist.constraints.nonnegative_integer
    pytree_data_fields: ClassVar = ("table", "row")

    def __init__(self, table: Float[Array, "rows classes"], row: Int[Array, " draws"]) -> None:
        self.table, self.row = jnp.asarray(table), jnp.asarray(row)
        super().__init__(batch_shape=self.row.shape)

    def log_prob(self, value: Int[Array, " draws"]) -> Array:
        return jnp.log(self.table[self.row, value])

    def sample(self, key: Array, sample_shape: tuple[int, ...] = ()) -> Array:
        running = jnp.cumsum(self.table, axis=1)
        uniforms = 1 - jax.random.uniform(key, sample_shape + self.batch_shape)
        point = uniforms * running[self.row, -1]

        def bisect(_: Array, bounds: tuple[Array, Array]) -> tuple[Array, Array]:
            low, high = bounds
            middle = (low + high) // 2
            short = running[self.row, middle] < point
            return jnp.where(short, middle + 1, low), jnp.where(short, high, middle)

        bounds = jnp.zeros(point.shape, int), jnp.full(point.shape, running.shape[1] - 1, int)
        return lax.fori_loop(0, running.shape[1].bit_length(), bisect, bounds)[1]


def muto(
    language: Int[Array, " documents"],
    document: Int[Array, " tokens"],
    log_prior: Float[Array, "first second"],
    pairs: int,
    topics: int,
    alpha: Any = 0.1,
    smoothing: Any = 0.01,
    background: float = 1.0,
    words: Int[Array, " tokens"] | None = None,
) -> Int[Array, " tokens"]:
    """Two languages, 0 and 1, whose vocabularies are the rows and the columns of `log_prior`.

    `alpha` broadcasts to documents x topics and `smoothing`, the paper's lambda, to topics x pairs.
    Like `background`, the paper's gamma, they are per component. Each vocabulary must have more
    words than there are pairs.
    """
    sizes = log_prior.shape
    matching = numpyro.sample("matching", Matching(log_prior, pairs))
    rho = [
        numpyro.sample(f"rho_{side}", dist.Dirichlet(jnp.full(size - pairs, background)))
        for side, size in enumerate(sizes)
    ]
    with numpyro.plate("topics", topics):
        beta = numpyro.sample("beta", dist.Dirichlet(jnp.broadcast_to(smoothing, (topics, pairs))))
    with numpyro.plate("documents", len(language)):
        prior = jnp.broadcast_to(alpha, (len(language), topics))
        theta = numpyro.sample("theta", dist.Dirichlet(prior))

    # Each language has a row for each topic, over its side of the pairs, and one of background.
    sources = jnp.zeros((2, topics + 1, max(sizes)))
    for side, size in enumerate(sizes):
        unmatched = jnp.setdiff1d(jnp.arange(size), matching[side], size=size - pairs)
        sources = sources.at[side].set(
            sources[side].at[:topics, matching[side]].set(beta).at[topics, unmatched].set(rho[side])
        )

    with numpyro.plate("tokens", len(document)):
        z = numpyro.sample("z", Rows(theta, document))
        matched = numpyro.sample("matched", dist.Bernoulli(0.5))
        source = language[document] * (topics + 1) + jnp.where(matched, z, topics)
        return numpyro.sample("words", Rows(sources.reshape(-1, max(sizes)), source), obs=words)
