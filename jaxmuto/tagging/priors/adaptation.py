"""Priors that a chain re-estimates: the spelling prior, or the papers' concentrations."""

from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from jaxmuto.sampling import concentration
from jaxmuto.sampling.concentration import CountHistogram
from jaxmuto.sampling.draws import Key
from jaxmuto.sampling.tables import take
from jaxmuto.tagging.inputs.layout import Spelling, TagData
from jaxmuto.tagging.priors import spelling
from jaxmuto.tagging.priors.projection import proportions

_FIXED_POINT = 256  # Votes are summed as integers, which is fast and repeatable on any device.
_SLICE_STEPS = 2

Adapted = Literal["nothing", "spelling", "concentrations"]


class Scales(NamedTuple):
    """Factors on the data's transition and emission priors, in shapes that broadcast to them."""

    transitions: Array
    emissions: Array
    mass: Float[Array, "languages states"]
    """Each tag's scaled emission prior, summed over words."""


def _scales(transitions: Array, emissions: Array, data: TagData) -> Scales:
    transitions, emissions = map(jnp.where, data.adapts, (transitions, emissions), (1.0, 1.0))
    return Scales(transitions, emissions, (data.emission_prior * emissions).sum(1))


def first_scales(adapt: Adapted, data: TagData) -> Scales:
    """The scales before any token has a tag."""
    ones = jnp.ones((len(data.emission_prior), 1, 1))
    if adapt == "spelling":
        nothing = jnp.zeros_like(data.emission_prior)
        return _scales(ones[..., None], _spelling_scale(nothing, data), data)
    return _scales(ones[..., None], ones, data)


def next_scales(
    adapt: Adapted, key: Key, counts: dict[str, Array], scales: Scales, data: TagData
) -> Scales:
    """The scales given a chain's counts."""
    if adapt == "spelling":
        return _scales(scales.transitions, _spelling_scale(counts["emissions"], data), data)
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


def _spelling_scale(counts: Array, data: TagData) -> Float[Array, "languages types states"]:
    return spelling_prior(counts, data) / jnp.where(data.emission_prior > 0, data.emission_prior, 1)


def frozen(data: TagData) -> TagData:
    """`data` with the spelling prior's first estimate as its emission prior.

    The background becomes the frequencies that this prior expects of the aligned tokens' tags.
    """
    if not data.spelling.groups.size:
        return data
    prior = np.asarray(jax.jit(spelling_prior)(np.zeros_like(data.emission_prior), data))
    prior = prior * (data.emission_prior > 0)
    languages, types, _ = prior.shape
    words, members = np.asarray(data.text.words), np.asarray(data.text.members)
    aligned = np.take_along_axis(words[..., None], members, axis=1)
    tokens = np.bincount(aligned[members > 0], minlength=languages * types)
    expected = 1 + (tokens.reshape(languages, types, 1) * proportions(prior)).sum(1)
    fields: Any = {"emission_prior": prior, "background": proportions(expected).astype(np.float32)}
    return data._replace(**fields)


def spelling_prior(counts: Array, data: TagData) -> Float[Array, "languages types states"]:
    """Pseudo-counts: q(tag | word) from the other types' current tags, plus the fixed ones."""

    def one_language(arrays: tuple[Array, Array, Spelling]) -> Array:
        counts, allowed, (groups, weights, unseen_weights, openness, strength, projected) = arrays
        votes = spelling.votes(counts, allowed, weights, unseen_weights)
        votes = jnp.round(votes * _FIXED_POINT).astype(jnp.int32)

        def refine(estimate: Array, levels: slice, backoff: float) -> Array:
            def level(estimate: Array, group: Array) -> tuple[Array, None]:
                totals = jax.ops.segment_sum(votes, group, len(group), mode="promise_in_bounds")
                others = (take(totals, group) - votes) / _FIXED_POINT
                return spelling.backed_off(estimate, others, backoff), None

            return lax.scan(level, jnp.broadcast_to(estimate, votes.shape), groups[levels])[0]

        language, known = votes.sum(0) / _FIXED_POINT, unseen_weights > 0
        guessed = spelling.tag_given_spelling(language, refine, allowed, known, openness)
        return strength * guessed + projected

    return lax.map(one_language, (counts, data.emission_prior > 0, data.spelling))


def resample_scale(
    key: Key,
    scale: Array,
    counts: Int[Array, "rows components"],
    prior: Float[Array, "rows components"],
) -> Array:
    """A new scale for a symmetric Dirichlet prior, under a flat prior of its own."""
    unit, tallies = prior.max(), CountHistogram.of(counts, (prior > 0).sum(1))

    def step(value: Array, key: Key) -> tuple[Array, None]:
        return concentration.resample(key, tallies, value, concentration.flat_prior), None

    last = lax.scan(step, scale.reshape(()) * unit, jax.random.split(key, _SLICE_STEPS))[0]
    return (last / unit).reshape(scale.shape)
