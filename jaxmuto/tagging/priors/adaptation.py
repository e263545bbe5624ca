"""Priors that a chain re-estimates: the spelling prior, or the papers' concentrations."""

from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.scipy.special import gammaln
from jaxtyping import Array, Float, Int

from jaxmuto.sampling.draws import Key
from jaxmuto.sampling.tables import take
from jaxmuto.tagging.inputs.layout import Spelling, TagData
from jaxmuto.tagging.priors import spelling

_FIXED_POINT = 256  # Votes are summed as integers, which is fast and repeatable on any device.
_METROPOLIS_STEPS = 20
_LARGEST_COUNT = 1024

Adapted = Literal["nothing", "spelling", "concentrations"]


class Scales(NamedTuple):
    """Factors on the data's transition and emission priors, in shapes that broadcast to them."""

    transitions: Array
    emissions: Array
    mass: Float[Array, "languages states"]
    """Each tag's scaled emission prior, summed over words."""


def _scales(transitions: Array, emissions: Array, data: TagData) -> Scales:
    return Scales(transitions, emissions, (data.emission_prior * emissions).sum(1))


def first_scales(adapt: Adapted, data: TagData) -> Scales:
    """The scales before any token has a tag."""
    ones = jnp.ones((len(data.emission_prior), 1, 1))
    if adapt == "spelling":
        return _scales(
            ones[..., None], spelling_prior(jnp.zeros_like(data.emission_prior), data), data
        )
    return _scales(ones[..., None], ones, data)


def next_scales(
    adapt: Adapted, key: Key, counts: dict[str, Array], scales: Scales, data: TagData
) -> Scales:
    """The scales given a chain's counts."""
    if adapt == "spelling":
        return _scales(scales.transitions, spelling_prior(counts["emissions"], data), data)
    languages, _, states = data.emission_prior.shape
    keys = jax.random.split(key, (2, languages))
    by_history = (
        x.reshape(languages, -1, states) for x in (counts["transitions"], data.transition_prior)
    )
    resample = jax.vmap(resample_scale)
    return _scales(
        resample(keys[0], scales.transitions, *by_history),
        resample(keys[1], scales.emissions, counts["emissions"].mT, data.emission_prior.mT),
        data,
    )


def spelling_prior(counts: Array, data: TagData) -> Float[Array, "languages types states"]:
    """q(tag | word), from the lexicon and the other types' current tags, plus projected counts."""

    def one_language(arrays: tuple[Array, Array, Spelling]) -> Array:
        counts, allowed, (groups, weights, unseen_weights, openness, projected) = arrays
        votes = spelling.votes(counts, allowed, weights, unseen_weights)
        votes = jnp.round(votes * _FIXED_POINT).astype(jnp.int32)

        def refine(estimate: Array, levels: slice, strength: float) -> Array:
            def level(estimate: Array, group: Array) -> tuple[Array, None]:
                totals = jax.ops.segment_sum(votes, group, len(group), mode="promise_in_bounds")
                others = (take(totals, group) - votes) / _FIXED_POINT
                return spelling.backed_off(estimate, others, strength), None

            return lax.scan(level, jnp.broadcast_to(estimate, votes.shape), groups[levels])[0]

        language, known = votes.sum(0) / _FIXED_POINT, unseen_weights > 0
        return spelling.tag_given_spelling(language, refine, allowed, known, openness) + projected

    return lax.map(one_language, (counts, data.emission_prior > 0, data.spelling))


def resample_scale(
    key: Key,
    scale: Array,
    counts: Int[Array, "rows components"],
    prior: Float[Array, "rows components"],
) -> Array:
    """Metropolis steps on the scale of a symmetric Dirichlet prior, with its draws summed out.

    The scale's own prior is flat up to a concentration of 100. Counts enter through a histogram, so
    a step costs little; beyond its last bin, Γ(n + a) / Γ(n) is taken as n^a.
    """
    free = jnp.sum(prior > 0, axis=1) > 1  # A row with one outcome says nothing.
    counts = jnp.where(free[:, None], counts, 0)
    unit = jnp.max(prior)
    histogram = jnp.bincount(counts.ravel().clip(max=_LARGEST_COUNT), length=_LARGEST_COUNT + 1)
    exceeding = jnp.cumsum(histogram[::-1])[::-1][1:]
    tail = jnp.sum(jnp.log(jnp.maximum(counts / _LARGEST_COUNT, 1)))
    totals, masses = counts.sum(1), prior.sum(1)

    def log_ratio(new: Array, old: Array) -> Array:
        growth = (new - old) * unit
        cells = jnp.sum(exceeding * jnp.log1p(growth / (old * unit + jnp.arange(_LARGEST_COUNT))))
        sums = [gammaln(s * masses) - gammaln(s * masses + totals) for s in (new, old)]
        return cells + growth * tail + jnp.sum(sums[0] - sums[1]) + jnp.log(new / old)

    def step(old: Array, noise: tuple[Array, Array]) -> tuple[Array, None]:
        new = old * jnp.exp(0.2 * noise[0])
        accept = (jnp.log(noise[1]) < log_ratio(new, old)) & (new * unit < 100)
        return jnp.where(accept, new, old), None

    moves, tests = jax.random.split(key)
    steps = (_METROPOLIS_STEPS,)
    noise = (jax.random.normal(moves, steps), jax.random.uniform(tests, steps))
    return lax.scan(step, scale.reshape(()), noise)[0].reshape(scale.shape)
