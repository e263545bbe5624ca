"""The concentration of a symmetric Dirichlet whose draws are integrated out."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.scipy.special import betaln, gammaln
from jaxtyping import Array, Float, Int

from jaxmuto.sampling.draws import Key, uniform
from jaxmuto.sampling.tables import add

LOG_PRIOR_MEAN, LOG_PRIOR_SCALE = -2.0, 2.0
"""The log-normal prior of a learned concentration."""


class CountHistogram(NamedTuple):
    """All that a Dirichlet-multinomial's likelihood needs to know of a table of counts."""

    histogram: Int[Array, " counts"]
    """How many cells hold 1, 2, ... Being integers, shards' histograms add up exactly."""
    totals: Int[Array, " tallies"]
    components: Int[Array, ""] | int


def histogram(counts: Int[Array, "*cells"], largest: int) -> Int[Array, " counts"]:
    """How many cells hold 1, 2, ... `largest`. Most hold 0, and add nothing to a likelihood."""
    return add(jnp.zeros(largest, jnp.int32), counts - 1)


def log_evidence(tallies: CountHistogram, concentration: Float[Array, ""]) -> Float[Array, ""]:
    """The log probability of the draws counted in `tallies`, in their order."""
    counts = jnp.arange(1.0, len(tallies.histogram) + 1)
    cells = tallies.histogram * (gammaln(counts + concentration) - gammaln(concentration))
    mass = tallies.components * concentration
    return cells.sum() - (gammaln(tallies.totals + mass) - gammaln(mass)).sum()


def resample(
    key: Key, tallies: CountHistogram, concentration: Float[Array, ""]
) -> Float[Array, ""]:
    """One slice-sampling step (Neal 2003) on the logarithm of the concentration."""

    def terms(log_value: Array) -> tuple[Array, ...]:
        # Beta functions, and differences taken before sums, keep float32 accurate.
        value, totals = jnp.exp(log_value), jnp.maximum(tallies.totals, 1)
        return (
            -betaln(value, jnp.arange(1.0, len(tallies.histogram) + 1)),
            jnp.where(tallies.totals > 0, betaln(tallies.components * value, totals), 0),
            -0.5 * ((log_value - LOG_PRIOR_MEAN) / LOG_PRIOR_SCALE) ** 2,
        )

    def draw(number: Array | int) -> Array:
        return uniform(key, jnp.asarray(number))

    start = jnp.log(concentration)
    at_start, level = terms(start), jnp.log(draw(0))

    def shrink(carry: tuple[Array, ...]) -> tuple[Array, ...]:
        number, low, high, _, _ = carry
        point = low + draw(number) * (high - low)
        cells, totals, prior = jax.tree.map(jnp.subtract, terms(point), at_start)
        inside = (tallies.histogram * cells).sum() + totals.sum() + prior > level
        low, high = jnp.where(point < start, point, low), jnp.where(point < start, high, point)
        return number + 1, low, high, point, inside | (high - low < 1e-5)

    low = start - 2 * draw(1)
    first: tuple[Array, ...] = (jnp.int32(2), low, low + 2, start, jnp.bool_(False))
    return jnp.exp(lax.while_loop(lambda carry: ~carry[-1], shrink, first)[3])


def dirichlet_multinomial(
    counts: Int[Array, "*shape"], prior: Float[Array, "*shape"], axis: int = -1
) -> Float[Array, ""]:
    """`log_evidence` under any prior, with gradients. A cell whose prior is 0 does not exist."""
    prior = jnp.broadcast_to(prior, counts.shape)

    def rising(start: Array, steps: Array) -> Array:
        start = jnp.where(steps > 0, start, 1)
        return (gammaln(start + steps) - gammaln(start)).sum()

    return rising(prior, counts) - rising(prior.sum(axis), counts.sum(axis))
