"""Auxiliary variables that keep the topics conjugate when each language has its own rates.

With rates b, language l draws pair w from topic k with probability b_lw beta_kw / E_lk, where the
exposure E_lk is the sum of b_lw beta_kw over the pairs. Its N_lk tokens there thus bring the factor
E_lk^-N_lk. That is an integral over a gamma variable, the *load* u, and a Dirichlet is gamma draws
divided by their sum, the *scale* S. Given both, every cell is a gamma again:

    u_lk ~ Gamma(N_lk, rate E_lk),    S_k ~ Gamma(sum of lambda, rate 1),
    beta_kw ~ Gamma(C_kw + lambda, rate S_k + sum over l of b_lw u_lk),  normalised.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.special import gammaln
from jaxtyping import Array, Float, Int

from jaxmuto.sampling import draws

Rates = Float[Array, "languages pairs"]
_LEAST = 1e-20


class Loads(NamedTuple):
    """The auxiliary variables, and the counts that they were drawn for."""

    counts: Int[Array, "languages topics"]
    loads: Float[Array, "languages topics"]
    log_scales: Float[Array, " topics"]


def exposures(rates: Rates, beta: Float[Array, "pairs topics"]) -> Float[Array, "languages topics"]:
    """Each topic's mass at each language's rates."""
    # Not a matrix product, whose order of additions may follow the number of cores.
    return jnp.maximum(jnp.stack([(own[:, None] * beta).sum(axis=0) for own in rates]), _LEAST)


def draw_loads(
    key: draws.Key,
    counts: Int[Array, "languages topics"],
    exposures: Float[Array, "languages topics"],
    total_smoothing: Float[Array, "*#topics"],
) -> Loads:
    """From their posterior given the topics, with lambda summed over each topic's pairs."""
    shapes = jnp.vstack([counts, jnp.broadcast_to(total_smoothing, counts.shape[1:])])
    logs = draws.log_gamma(key, shapes)
    return Loads(counts, jnp.exp(logs[:-1]) / jnp.maximum(exposures, _LEAST), logs[-1])


def gamma_rate(loads: Loads, rates: Rates) -> Float[Array, "pairs topics"]:
    """Of each cell's gamma, for the pairs of `rates`."""
    terms = (own[:, None] * load for own, load in zip(rates, loads.loads, strict=True))
    return sum(terms, jnp.exp(loads.log_scales) + _LEAST)


def log_costs(loads: Loads, rates: Rates, pairs: Int[Array, ""]) -> Float[Array, "pairs topics"]:
    """With beta integrated out, λ enters a cell's evidence as Γ(C + λ) / Γ(λ) exp(-λ cost)."""
    in_use = jnp.arange(rates.shape[1])[:, None] < pairs
    return jnp.where(in_use, jnp.log(gamma_rate(loads, rates)) - loads.log_scales, 0)


def smoothing_slope(loads: Loads, rates: Rates, pairs: Int[Array, ""]) -> Float[Array, ""]:
    """The slope in a symmetric lambda of the log evidence, beside its gamma functions."""
    return -log_costs(loads, rates, pairs).sum()


def log_evidence_change(
    loads: Loads,
    pair_counts: Int[Array, "pairs topics"],
    rates: Rates,
    pairs: Int[Array, ""],
    smoothing: Float[Array, "..."],
    mass: Float[Array, "*#topics"],
) -> Float[Array, ""]:
    """What the rates add to the Dirichlet-multinomial evidence, up to a constant, for a trace.

    The exact sum has no closed form. This has the loads in it, which adds noise of a few nats.
    `mass` is lambda summed over each topic's pairs.
    """
    totals = pair_counts.sum(axis=0)
    in_use = jnp.arange(len(pair_counts))[:, None] < pairs
    cells = jnp.where(in_use, (pair_counts + smoothing) * jnp.log(gamma_rate(loads, rates)), 0)
    by_language = jax.scipy.special.xlogy(loads.counts, loads.loads)
    by_language -= gammaln(jnp.maximum(loads.counts, 1))
    by_topic = by_language.sum(axis=0) - cells.sum(axis=0) + gammaln(totals + mass)
    return (by_topic + mass * loads.log_scales - gammaln(mass)).sum()
