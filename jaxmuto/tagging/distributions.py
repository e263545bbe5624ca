"""NumPyro distributions for the taggers' programs, whose cost follows the number of tokens."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.scipy.special import gammaln
from jaxtyping import Array, Bool, Float, Int
from numpyro.distributions import Distribution, constraints

from jaxmuto.sampling import draws
from jaxmuto.tagging.inputs.vocabulary import BOUNDARY


class SparseDirichlet(Distribution):
    """Independent Dirichlets along the last axis, over the components of positive concentration."""

    support = constraints.simplex
    pytree_data_fields = ("concentration",)

    def __init__(self, concentration: Float[Array, "*batch components"]) -> None:
        self.concentration = jnp.asarray(concentration)
        super().__init__(self.concentration.shape[:-1], self.concentration.shape[-1:])

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        concentration = jnp.broadcast_to(self.concentration, self.shape(sample_shape))
        return draws.dirichlet(jax.random.key_data(key), concentration)

    def log_prob(self, value: Array) -> Array:
        present = self.concentration > 0
        concentration = jnp.where(present, self.concentration, 1)
        # A draw with a small concentration can underflow to 0, where the density is infinite.
        logs = jnp.log(jnp.maximum(value, jnp.finfo(value.dtype).tiny))
        terms = (concentration - 1) * logs - gammaln(concentration)
        return terms.sum(-1) + gammaln(self.concentration.sum(-1))


class TagStream(Distribution):
    """The tags of a stream of sentences: p(tag) ∝ transition(tag | two before) x expert(tag).

    The density includes each sentence's end. A draw takes the sentences' lengths as given.
    """

    support = constraints.independent(constraints.nonnegative_integer, 1)
    pytree_data_fields = ("transitions", "language", "is_word", "experts")

    def __init__(
        self,
        transitions: Float[Array, "languages states states states"],
        language: Int[Array, " positions"],
        is_word: Bool[Array, " positions"],
        experts: Float[Array, "positions states"] | None = None,
    ) -> None:
        self.transitions, self.language = jnp.asarray(transitions), language
        self.is_word, self.experts = is_word, experts
        super().__init__(event_shape=language.shape)

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        def advance(history: tuple[Array, Array], here: tuple[Array, ...]) -> tuple[Any, Array]:
            key, language, is_word, expert = here
            weights = self.transitions[language, *history] * (1 if expert is None else expert)
            tag = jax.random.categorical(key, jnp.log(weights.at[..., BOUNDARY].set(0)))
            tag = jnp.where(is_word, tag, BOUNDARY)
            return (history[1], tag), tag

        start = jnp.full(sample_shape, BOUNDARY)
        keys = jax.random.split(key, len(self.language))
        stream: Any = (keys, self.language, self.is_word, self.experts)
        return jnp.moveaxis(lax.scan(advance, (start, start), stream)[1], 0, -1)

    def log_prob(self, value: Array) -> Array:
        history = (self.language, jnp.roll(value, 2, axis=-1), jnp.roll(value, 1, axis=-1))
        probability = self.transitions[*history, value]
        if self.experts is not None:
            normaliser = jnp.sum(self.transitions[history] * self.experts, axis=-1)
            probability *= self.experts[jnp.arange(len(self.language)), value] / normaliser
        in_sentence = self.is_word | jnp.roll(self.is_word, 1)
        return jnp.sum(jnp.log(jnp.where(in_sentence, probability, 1)), axis=-1)
