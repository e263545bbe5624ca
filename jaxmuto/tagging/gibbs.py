"""The Gibbs kernel of the trigram HMM, which the multilingual kernels extend.

A sweep draws the parameters given the counts, then the tags of each colour at once, then counts.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, UInt8

from jaxmuto.sampling import draws
from jaxmuto.sampling.draws import Key
from jaxmuto.sampling.tables import count, draw_rows, take
from jaxmuto.tagging.inputs.layout import TagData
from jaxmuto.tagging.inputs.vocabulary import BOUNDARY
from jaxmuto.tagging.priors import adaptation
from jaxmuto.tagging.priors.adaptation import Adapted, Scales

TALLIED_SWEEPS = 100
DRAWS, DRAW_EVERY = 10, 3
_ADAPT_EVERY = 10
_BLOCK = 1024
_LEAST_MASS = 1e-6  # Of a tag that no word has, so that its emissions stay finite.

Tags = Int[Array, " positions"]
Factor = Callable[[Tags, Int[Array, " size"]], Float[Array, "size states"]]
"""Given the tags and some positions, a weight for each tag that those positions could take."""


class TagState(NamedTuple):
    """One chain."""

    tags: Tags
    values: Int[Array, " sets"]
    """Each aligned set's superlingual value."""
    tally: UInt8[Array, "positions states"]
    """How often each position has had each tag since `tally_from`."""
    draws: UInt8[Array, "draws positions"]
    """The tags of every third sweep since then, for the last few."""
    counts: dict[str, Array]
    """Over all shards, under the name of the parameter that they inform."""
    parameters: dict[str, Array]
    """The last draws, under the names of the NumPyro program's sites."""
    scales: Scales
    """What the chain has learned to multiply the data's priors by."""


def language_at(data: TagData, at: Array | None = None) -> Array:
    """The language of some positions, or of all."""
    words = data.text.words if at is None else take(data.text.words, at)
    return lax.div(words, data.emission_prior.shape[1])


@dataclass(frozen=True)
class MonolingualKernel:
    """One Bayesian trigram HMM for each language (Goldwater and Griffiths 2007).

    It is exact when `emissions` is `drawn` and `adapt` is `nothing`.
    """

    emissions: Literal["drawn", "counted"] = "drawn"
    """`counted` collapses them, with counts that are refreshed only between sweeps."""
    adapt: Adapted = "nothing"
    blocked: bool = True
    """Whether to work in small blocks, for a CPU, or on a whole colour at once."""

    sharded: ClassVar[frozenset[str]] = frozenset({"text", "tags", "values", "tally", "draws"})

    def init(self, key: Key, data: TagData) -> TagState:
        """Tags drawn from the emission prior, which knows the lexicon and the spelling."""
        text, shape = data.text, data.emission_prior.shape
        scales = adaptation.first_scales(self.adapt, data)
        prior = (data.emission_prior * scales.emissions).reshape(-1, shape[-1])
        tags = draw_rows(key, text.numbers, take(prior, text.words))
        tags = jnp.where((text.numbers < 0) | (text.observed > 0), text.observed, tags)
        values = self._first_values(jax.random.fold_in(key, 1), tags, data)
        tally = jnp.zeros((len(tags), shape[-1]), jnp.uint8)
        kept = jnp.tile(tags.astype(jnp.uint8), (DRAWS, 1))
        state = TagState(tags, values, tally, kept, self._count(tags, values, data), {}, scales)
        return state._replace(parameters=self._parameters(lambda _, x: _mean(x), state, data))

    def step(self, key: Key, state: TagState, data: TagData, sweep: Int[Array, ""]) -> TagState:
        """One sweep."""
        adapt_key, parameter_key, tag_key, value_key = jax.random.split(key, 4)
        if self.adapt != "nothing":
            scales = lax.cond(
                sweep % _ADAPT_EVERY == _ADAPT_EVERY // 2,
                lambda: adaptation.next_scales(
                    self.adapt, adapt_key, state.counts, state.scales, data
                ),
                lambda: state.scales,
            )
            state = state._replace(scales=scales)

        def dirichlet(number: int, concentration: Array) -> Array:
            return draws.dirichlet(jax.random.fold_in(parameter_key, number), concentration)

        state = state._replace(parameters=self._parameters(dirichlet, state, data))
        warm = sweep >= data.warm_up
        state = state._replace(tags=self._draw_tags(tag_key, state, data, warm))
        values = self._draw_values(value_key, state, data, warm)
        tallied = (sweep >= data.tally_from) & (sweep < data.tally_from + TALLIED_SWEEPS)
        marks = jnp.where(tallied, state.tags, -1)[:, None] == jnp.arange(state.tally.shape[1])
        counts = self._count(state.tags, values, data)
        # Each sweep overwrites its slot, so the last of every few stays.
        slot = jnp.maximum(sweep - data.tally_from, 0) // DRAW_EVERY % DRAWS
        kept = lax.dynamic_update_index_in_dim(state.draws, state.tags.astype(jnp.uint8), slot, 0)
        return state._replace(values=values, tally=state.tally + marks, draws=kept, counts=counts)

    def summary(self, state: TagState, data: TagData) -> dict[str, Array]:
        """log p(words, tags) a token under the HMMs' posterior means, without the coupling."""
        transitions = _mean(self._transition_posterior(state, data))
        emitted = state.counts["emissions"]
        total = jnp.sum(_log_likelihood(state.counts["transitions"], transitions))
        total += jnp.sum(_log_likelihood(emitted, _mean(self._emission_posterior(state, data), 1)))
        return {"log_likelihood": total / jnp.sum(emitted)}

    def sites(self, state: TagState, data: TagData, key: Key | None = None) -> dict[str, Array]:
        """The state as the latent sites of this kernel's NumPyro program.

        Counted emissions are drawn given the tags, with `key` or else with one made of the tags.
        """
        sites = {**state.parameters, "tags": state.tags}
        if "emissions" not in sites:
            if key is None:
                digest = jnp.sum(state.tags * (1 + jnp.arange(len(state.tags))), dtype=jnp.uint32)
                key = jnp.stack([digest, digest])
            sites["emissions"] = draws.dirichlet(key, self._emission_posterior(state, data).mT)
        return sites

    def learned_priors(self, state: TagState, data: TagData) -> TagData:
        """`data` with the priors that this chain has reached, for a kernel that adapts nothing."""
        return data._replace(
            transition_prior=data.transition_prior * state.scales.transitions,
            emission_prior=data.emission_prior * state.scales.emissions,
        )

    def _transition_posterior(self, state: TagState, data: TagData) -> Array:
        return self.learned_priors(state, data).transition_prior + state.counts["transitions"]

    def _emission_posterior(self, state: TagState, data: TagData) -> Array:
        return self.learned_priors(state, data).emission_prior + state.counts["emissions"]

    def _parameters(
        self, dirichlet: Callable[[int, Array], Array], state: TagState, data: TagData
    ) -> dict[str, Array]:
        """Each parameter from its Dirichlet posterior; `dirichlet` takes a number for its key."""
        parameters = {"transitions": dirichlet(0, self._transition_posterior(state, data))}
        if self.emissions == "drawn":
            parameters["emissions"] = dirichlet(1, self._emission_posterior(state, data).mT)
        return parameters

    def _count(self, tags: Tags, values: Array, data: TagData) -> dict[str, Array]:
        languages, types, states = data.emission_prior.shape
        # Padding must not count, or the result would depend on the number of shards.
        word = data.text.numbers >= 0
        trigram = (language_at(data)[2:], tags[:-2], tags[1:-1], tags[2:])
        has_word = word[:-2] | word[1:-1] | word[2:]
        emissions = count((languages * types, states), data.text.words, tags, where=word)
        return {
            "transitions": count(data.transition_prior.shape, *trigram, where=has_word),
            "emissions": emissions.reshape(languages, types, states),
        }

    def tag_weights(self, state: TagState, data: TagData, warm: Array) -> Factor:
        """A tag's conditional, up to a constant: its three trigrams, its word and the coupling."""
        transitions = state.parameters["transitions"]
        middle, first = transitions.transpose(0, 1, 3, 2), transitions.transpose(0, 2, 3, 1)
        emission, by_tag = self._emission(state, data)
        last = transitions * by_tag[:, None, None, :]
        coupling = self._coupling(state, data, warm)

        def weights(tags: Tags, at: Array) -> Array:
            language = language_at(data, at)
            a, b, d, e = (take(tags, at + offset) for offset in (-2, -1, 1, 2))
            trigrams = take(last, language, a, b) * take(middle, language, b, d)
            return trigrams * take(first, language, d, e) * emission(tags, at) * coupling(tags, at)

        return weights

    def _emission(
        self, state: TagState, data: TagData
    ) -> tuple[Factor, Float[Array, "languages states"]]:
        """p(word | tag) as two factors, of which the second depends on the tag alone."""
        words, states = data.text.words, data.emission_prior.shape[-1]
        if self.emissions == "drawn":
            drawn = state.parameters["emissions"].mT
            table = drawn.reshape(-1, states)
            return lambda _, at: take(table, take(words, at)), jnp.ones_like(drawn[:, 0])
        table = self._emission_posterior(state, data).reshape(-1, states)
        is_kept = data.adapts[1] & (self.adapt != "nothing")
        mass = lax.cond(is_kept, lambda: state.scales.mass, lambda: data.emission_prior.sum(1))
        totals = state.counts["transitions"].sum((1, 2)) + mass + _LEAST_MASS
        own_share = totals / jnp.maximum(totals - 1, _LEAST_MASS)

        def without_own_count(tags: Tags, at: Array) -> Array:
            tag, seen = take(tags, at), take(table, take(words, at))
            own = jnp.maximum(seen - 1, 0) * take(own_share, language_at(data, at), tag)[:, None]
            return jnp.where(tag[:, None] == jnp.arange(states), own, seen)

        return without_own_count, 1 / totals

    def _blocks(self, items: Array) -> Array:
        """Split the last axis into blocks that fit a CPU's cache; the draws stay the same.

        `layout.coarse` makes its size a multiple of a large power of two.
        """
        size = items.shape[-1]
        return items.reshape(-1, math.gcd(size, _BLOCK) if self.blocked else size)

    def _draw_tags(self, key: Key, state: TagState, data: TagData, warm: Array) -> Tags:
        weights = self.tag_weights(state, data, warm)

        def block(tags: Tags, at: Array) -> tuple[Tags, None]:
            drawn = draw_rows(key, take(data.text.numbers, at), weights(tags, at))
            # Padding keeps its tag, and so does a word whose weights have all underflowed.
            drawn = jnp.where((at == 0) | (drawn == BOUNDARY), take(state.tags, at), drawn)
            return tags.at[at].set(
                drawn, mode="promise_in_bounds", wrap_negative_indices=False
            ), None

        return lax.scan(block, state.tags, self._blocks(data.text.ambiguous))[0]

    def _coupling(self, state: TagState, data: TagData, warm: Array) -> Factor:
        return lambda tags, at: jnp.ones(())

    def _first_values(self, key: Key, tags: Tags, data: TagData) -> Array:
        return jnp.zeros_like(data.text.set_numbers)

    def _draw_values(self, key: Key, state: TagState, data: TagData, warm: Array) -> Array:
        return state.values


def _mean(concentration: Array, axis: int = -1) -> Array:
    return concentration / concentration.sum(axis, keepdims=True)


def _log_likelihood(counts: Array, probabilities: Array) -> Array:
    return counts * jnp.log(jnp.where(counts > 0, probabilities, 1))
