"""The multilingual kernels: superlingual tags over aligned sets, and merged bilingual nodes."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from jaxmuto.sampling import draws
from jaxmuto.sampling.devices import SHARDS
from jaxmuto.sampling.draws import Key
from jaxmuto.sampling.tables import columns, count, take
from jaxmuto.tagging.gibbs import Factor, MonolingualKernel, Tags, TagState, language_at
from jaxmuto.tagging.inputs.layout import NO_SET, TagData
from jaxmuto.tagging.inputs.vocabulary import BOUNDARY

# Floors that keep the logarithm of a weight, and the product of two inverses, finite.
_LEAST_WEIGHT, _LEAST_NORMALISER = 1e-30, 1e-12

SetFactor = Callable[[list[Array]], Float[Array, "size values"]]
"""Given some sets' members in each language, a number for each value that those sets could take."""


def stick_weights(sticks: Float[Array, "breaks 2"]) -> Float[Array, "breaks+1"]:
    """Mixing weights from the share that each break takes and the share that it leaves."""
    one = jnp.ones(1)
    return jnp.append(sticks[:, 0], one) * jnp.append(one, jnp.cumprod(sticks[:, 1]))


def _inverse(normaliser: Array) -> Array:
    return 1 / jnp.maximum(normaliser, _LEAST_NORMALISER)


def _following_normalisers(inverse: Array, context: Callable[[Tags, Array], Array]) -> Factor:
    """1/Z of the next two positions, whose histories hold the tag being drawn.

    `inverse` is contexts x states x states, and `context` gives some positions' rows of it.
    """
    swapped = inverse.mT

    def factor(tags: Tags, at: Array) -> Array:
        following = take(inverse, context(tags, at + 1), take(tags, at - 1))
        return following * take(swapped, context(tags, at + 2), take(tags, at + 1))

    return factor


@dataclass(frozen=True)
class SuperlingualKernel(MonolingualKernel):
    """Each aligned set has a value s, and each member's tag y gets the factor ψ[language, s, y].

    Without the normaliser the model is conjugate, and the kernel is exact where its parent is. With
    it, tags and values follow their true conditionals, but transitions and ψ are drawn as though
    each had generated the tags alone: the count approximation of Snyder et al. (2009).
    """

    normalised: bool = False

    def summary(self, state: TagState, data: TagData) -> dict[str, Array]:
        """Also the number of values that hold at least one set in a thousand."""
        usage = state.counts["sticks"]
        in_use = jnp.sum(usage > jnp.sum(usage) // 1000)
        return {**super().summary(state, data), "superlingual_values": in_use}

    def sites(self, state: TagState, data: TagData, key: Key | None = None) -> dict[str, Array]:
        """The state as the latent sites of `model.product` and `model.paper`."""
        return {**super().sites(state, data, key), "values": state.values}

    def learned_priors(self, state: TagState, data: TagData) -> TagData:
        """A chain that adapts also takes the background to be its aligned tags' frequencies."""
        data = super().learned_priors(state, data)
        if self.adapt == "nothing":
            return data
        aligned = 1 + jnp.sum(data.coupling_prior + state.counts["superlingual"], axis=1)
        return data._replace(background=aligned / aligned.sum(1, keepdims=True))

    def _parameters(
        self, dirichlet: Callable[[int, Array], Array], state: TagState, data: TagData
    ) -> dict[str, Array]:
        copies = self._copy_weight(data) * state.counts["superlingual"]
        usage = state.counts["sticks"]
        later = jnp.sum(usage) - jnp.cumsum(usage)
        sticks = jnp.stack([1.0 + usage, data.concentration + later], axis=1)[:-1]
        return {
            **super()._parameters(dirichlet, state, data),
            "superlingual": dirichlet(2, data.coupling_prior + copies),
            "sticks": dirichlet(3, sticks),
        }

    def _copy_weight(self, data: TagData) -> Array | float:
        return 1.0 if self.normalised else data.copy_weight

    def _count(self, tags: Tags, values: Array, data: TagData) -> dict[str, Array]:
        shape, text = data.coupling_prior.shape, data.text
        members = jnp.arange(shape[0]), values[:, None], take(tags, text.members)
        # A sum, since a GPU's threads would queue to add to so few cells.
        holds = (text.set_numbers != NO_SET)[:, None] & (values[:, None] == jnp.arange(shape[1]))
        return {
            **super()._count(tags, values, data),
            "superlingual": count(shape, *members, where=text.members != 0),
            "sticks": lax.psum(holds.sum(axis=0, dtype=jnp.int32), SHARDS),
        }

    def _coupling(self, state: TagState, data: TagData, warm: Array) -> Factor:
        table = state.parameters["superlingual"]
        if not self.normalised:
            background = self.learned_priors(state, data).background[:, None]
            table = (table / background) ** data.copy_weight
        table = jnp.where(warm, table, 1)
        table = jnp.pad(table, ((0, 0), (0, 1), (0, 0)), constant_values=1)
        _, contexts, states = table.shape
        values = jnp.where(data.text.set_numbers == NO_SET, contexts - 1, state.values)

        def context(_: Tags, at: Array) -> Array:
            return language_at(data, at) * contexts + take(values, take(data.text.set_of, at))

        def own(tags: Tags, at: Array) -> Array:
            return take(table.reshape(-1, states), context(tags, at))

        if not self.normalised:
            return own
        normaliser = _normaliser(state.parameters["transitions"], table)
        inverse = _inverse(normaliser.transpose(0, 3, 1, 2)).reshape(-1, states, states)
        following = _following_normalisers(inverse, context)
        return lambda tags, at: own(tags, at) * following(tags, at)

    def _first_values(self, key: Key, tags: Tags, data: TagData) -> Array:
        return self._draw_sets(key, _votes_of_members(data.starting_table, tags), data)

    def value_log_weights(self, state: TagState, data: TagData, warm: Array) -> SetFactor:
        """A set's conditional over values, as logarithms up to a constant."""
        learned = state.parameters["superlingual"] ** self._copy_weight(data)
        table = jnp.where(warm, learned, data.starting_table)
        shares = jnp.log(
            jnp.where(warm, stick_weights(state.parameters["sticks"]), 1) + _LEAST_WEIGHT
        )
        votes = _votes_of_members(table, state.tags)
        if not self.normalised:
            return lambda members: shares + votes(members)
        normaliser = _normaliser(state.parameters["transitions"], table)
        # No member has this history, so it serves the languages that a set lacks.
        penalty = jnp.where(warm, jnp.log(_inverse(normaliser)), 0).at[:, -1, BOUNDARY].set(0)

        def log_weights(members: list[Array]) -> Array:
            total = shares + votes(members)
            for language, at in enumerate(members):
                before = jnp.where(at == 0, penalty.shape[1] - 1, take(state.tags, at - 2))
                total += take(penalty, language, before, take(state.tags, at - 1))
            return total

        return log_weights

    def _draw_values(self, key: Key, state: TagState, data: TagData, warm: Array) -> Array:
        return self._draw_sets(key, self.value_log_weights(state, data, warm), data)

    def _draw_sets(self, key: Key, log_weights: SetFactor, data: TagData) -> Array:
        def block(sets: tuple[Array, Array]) -> Array:
            numbers, members = sets
            logs = columns(log_weights(list(jnp.unstack(members, axis=1))))
            largest = functools.reduce(jnp.maximum, logs)
            weights = [jnp.exp(log - largest) for log in logs]
            return draws.categorical(draws.uniform(key, numbers), weights)

        numbers = self._blocks(data.text.set_numbers)
        return lax.map(block, (numbers, data.text.members.reshape(*numbers.shape, -1))).ravel()


def _normaliser(transitions: Array, table: Array) -> Float[Array, "languages a b values"]:
    return jnp.einsum("labt,lst->labs", transitions, table, precision="highest")


def _votes_of_members(table: Float[Array, "languages values states"], tags: Tags) -> SetFactor:
    logs = jnp.log(table.mT + _LEAST_WEIGHT).at[:, BOUNDARY].set(0)
    return lambda members: functools.reduce(
        jnp.add, (take(logs, language, take(tags, at)) for language, at in enumerate(members))
    )


@dataclass(frozen=True)
class MergedNodeKernel(MonolingualKernel):
    """Two languages whose linked tags are drawn together, with a coupling ω (Snyder et al. 2008).

    Tags follow their true conditionals, one language at a time. Transitions and ω are drawn by the
    same count approximation as in the superlingual model.
    """

    def _parameters(
        self, dirichlet: Callable[[int, Array], Array], state: TagState, data: TagData
    ) -> dict[str, Array]:
        coupling = dirichlet(2, (data.coupling_prior + state.counts["coupling"]).ravel())
        return {**super()._parameters(dirichlet, state, data), "coupling": coupling}

    def _count(self, tags: Tags, values: Array, data: TagData) -> dict[str, Array]:
        linked, real = take(tags, data.text.members).T, data.text.set_numbers != NO_SET
        pairs = count(data.coupling_prior.shape, *linked, where=real)
        return {**super()._count(tags, values, data), "coupling": pairs}

    def _coupling(self, state: TagState, data: TagData, warm: Array) -> Factor:
        states = len(data.coupling_prior)
        coupling = jnp.where(warm, state.parameters["coupling"].reshape(states, states), 1)
        first, second = state.parameters["transitions"].reshape(2, -1, states)
        inverse = _inverse(jnp.einsum("hx,xy,gy->gh", first, coupling, second, precision="highest"))
        # A row for each language and history of the partner, and a last one for no partner.
        inverse = jnp.concatenate([inverse, inverse.T, jnp.ones_like(inverse[:1])])
        given_partner = jnp.stack([coupling.T, coupling]).at[:, BOUNDARY].set(1)

        def partner(at: Array) -> Array:
            return take(data.text.members, take(data.text.set_of, at), 1 - language_at(data, at))

        def context(tags: Tags, at: Array) -> Array:
            other = partner(at)
            history = (language_at(data, at) * states + take(tags, other - 2)) * states + take(
                tags, other - 1
            )
            return jnp.where(other == 0, len(inverse) - 1, history)

        following = _following_normalisers(inverse.reshape(-1, states, states), context)
        return lambda tags, at: (
            take(given_partner, language_at(data, at), take(tags, partner(at)))
            * following(tags, at)
        )
