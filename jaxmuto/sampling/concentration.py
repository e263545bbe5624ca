"""What counts say about the concentration of a Dirichlet whose draws are integrated out.

The log evidence of a million tokens is near 1e7, which float32 knows only to the nearest whole
number. So the samplers never form it: they sum each cell's change from a reference prior.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jax.scipy.special import gammaln
from jaxtyping import Array, ArrayLike, Float, Int, Num

from jaxmuto.sampling.draws import Key, uniform
from jaxmuto.sampling.tables import add

LOG_PRIOR_MEAN, LOG_PRIOR_SCALE = -2.0, 2.0
"""The log-normal prior of a learned concentration."""
_LARGEST_FLAT = 100.0
_BINS = 1024


def log_rising_ratio(
    counts: Num[ArrayLike, "..."],
    prior: Float[ArrayLike, "..."],
    reference: Float[ArrayLike, "..."],
    change: Float[ArrayLike, "..."] | None = None,
) -> Float[Array, "..."]:
    """log Γ(n + a) / Γ(a) at `prior`, less the same at `reference`, for each whole count n.

    Its error is relative to the `change`, `prior - reference`, which a caller may know more
    exactly than that subtraction. A cell whose reference is 0 does not exist.
    """
    exists = jnp.asarray(reference) > 0
    new, old = jnp.where(exists, prior, 1), jnp.where(exists, reference, 1)
    change = new - old if change is None else jnp.where(exists, change, 0)
    near = jnp.abs(change) < old / 2
    first = jnp.where(near, jnp.log1p(jnp.where(near, change, 0) / old), jnp.log(new / old))
    rest = _log_gamma_step(jnp.maximum(counts, 1) + old, change) - _log_gamma_step(1 + old, change)
    return jnp.where(jnp.asarray(counts) > 0, first + rest, 0)


def _log_gamma_step(start: Array, step: Array) -> Array:
    """log Γ(start + step) - log Γ(start) for arguments from 1 up: Stirling's series, 3 higher."""
    growth = step / start
    for shift in (1, 2):
        growth += step / (start + shift) * (1 + growth)
    old, new = start + 3, start + 3 + step

    def tail(inverse: Array) -> Array:
        return inverse**3 * (inverse**2 / 1260 - 1 / 360)

    stirling = (old - 0.5) * jnp.log1p(step / old) + step * (jnp.log(new) - 1)
    return stirling - step / (12 * old * new) + (tail(1 / new) - tail(1 / old)) - jnp.log1p(growth)


@dataclass(frozen=True, eq=False)
class DirichletCounts:
    """Counts of the draws from Dirichlet-distributed probabilities, which lie along `axis`."""

    counts: Int[Array, "..."]
    axis: int = -1

    def __call__(self, prior: Float[Array, "..."], reference: Float[Array, "..."]) -> Array:
        """log p(counts | prior) - log p(counts | reference). Both broadcast to the counts."""
        counts, axis = self.counts, self.axis

        def mass(cells: Array) -> Array:
            cells = jnp.expand_dims(cells, range(counts.ndim - cells.ndim))
            return cells.sum(axis) * (counts.shape[axis] // cells.shape[axis])

        masses = mass(prior), mass(reference), mass(prior - reference)
        cells = log_rising_ratio(counts, prior, reference).sum(axis)
        return jnp.sum(cells - log_rising_ratio(counts.sum(axis), *masses))


class CountHistogram(NamedTuple):
    """All that a symmetric Dirichlet-multinomial's likelihood needs to know of a table."""

    histogram: Int[Array, " counts"]
    """How many cells hold 1, 2, ... Being integers, shards' histograms add up exactly."""
    totals: Int[Array, " rows"]
    components: Num[ArrayLike, "..."]
    """Of each row, or of all."""
    overflow: Float[ArrayLike, ""] = 0.0
    """Σ log(n / bins) over the cells past the last bin, where Γ(n + a) / Γ(n) is taken as n^a."""

    @classmethod
    def of(
        cls, counts: Int[Array, "rows components"], components: Num[Array, " rows"]
    ) -> "CountHistogram":
        """A short histogram of a table with counts of any size."""
        counts = jnp.where(components[:, None] > 1, counts, 0)  # One outcome says nothing.
        overflow = jnp.log(jnp.maximum(counts / _BINS, 1)).sum()
        return cls(histogram(counts.clip(max=_BINS), _BINS), counts.sum(1), components, overflow)


def histogram(counts: Int[ArrayLike, "*cells"], largest: int) -> Int[Array, " counts"]:
    """How many cells hold 1, 2, ... `largest`. Most hold 0, and add nothing to a likelihood."""
    return add(jnp.zeros(largest, jnp.int32), jnp.asarray(counts) - 1)


def log_evidence(tallies: CountHistogram, concentration: Float[ArrayLike, ""]) -> Float[Array, ""]:
    """The log probability of the draws counted in `tallies`, in their order, for a trace."""
    counts = jnp.arange(1.0, len(tallies.histogram) + 1)
    cells = tallies.histogram * (gammaln(counts + concentration) - gammaln(concentration))
    mass = tallies.components * concentration
    return cells.sum() - (gammaln(tallies.totals + mass) - gammaln(mass)).sum()


def dirichlet_multinomial(counts: Int[Array, "rows components"], prior: Array) -> Float[Array, ""]:
    """`log_evidence` under any prior that has the counts' last axis."""

    def rising(start: Array, steps: Array) -> Array:
        return jnp.where(steps > 0, gammaln(start + steps) - gammaln(start), 0).sum()

    return rising(prior, counts) - rising(prior.sum(-1), counts.sum(-1))


def log_normal_prior(log_value: Array) -> Array:
    """The log density of a concentration's logarithm, up to a constant."""
    return -0.5 * ((log_value - LOG_PRIOR_MEAN) / LOG_PRIOR_SCALE) ** 2


def flat_prior(log_value: Array) -> Array:
    """The same for a concentration that is uniform up to 100, as in the tagger's papers.

    Past that it falls steeply, not at once, so that a chain that starts there comes back.
    """
    return log_value - 1e3 * jnp.maximum(log_value - jnp.log(_LARGEST_FLAT), 0)


def resample(
    key: Key,
    tallies: CountHistogram,
    concentration: Float[Array, ""],
    log_prior: Callable[[Array], Array] = log_normal_prior,
) -> Float[Array, ""]:
    """One slice-sampling step (Neal 2003) on the logarithm of the concentration."""
    start, counts = jnp.log(concentration), jnp.arange(1, len(tallies.histogram) + 1)

    def log_ratio(point: Array) -> Array:
        change = concentration * jnp.expm1(point - start)
        cell = (concentration + change, concentration, change)
        cells = tallies.histogram * log_rising_ratio(counts, *cell)
        rows = log_rising_ratio(tallies.totals, *(tallies.components * x for x in cell))
        likelihood = cells.sum() - rows.sum() + tallies.overflow * change
        return likelihood + (log_prior(point) - log_prior(start))

    def draw(number: Array | int) -> Array:
        return uniform(key, jnp.asarray(number))

    def shrink(carry: tuple[Array, ...]) -> tuple[Array, ...]:
        number, low, high, _, _ = carry
        point = low + draw(number) * (high - low)
        inside = log_ratio(point) > level
        low, high = jnp.where(point < start, point, low), jnp.where(point < start, high, point)
        return number + 1, low, high, point, inside | (high - low < 1e-5)

    level, low = jnp.log(draw(0)), start - 2 * draw(1)
    first: tuple[Array, ...] = (jnp.int32(2), low, low + 2, start, jnp.bool_(False))
    return jnp.exp(lax.while_loop(lambda carry: ~carry[-1], shrink, first)[3])
