"""The taggers as NumPyro programs. These are the specification that the kernels are tested against.

Each takes a `TagData` of one shard. Its priors are arrays, so a program of your own can draw them
and call one of these with `data._replace(transition_prior=...)`.
"""

import jax.numpy as jnp
import numpyro
from jaxtyping import Array
from numpyro import distributions as dist

from jaxmuto.sampling.distributions import TableRows, unless_predicting
from jaxmuto.tagging.coupled import stick_weights
from jaxmuto.tagging.distributions import SparseDirichlet, TagStream
from jaxmuto.tagging.gibbs import language_at
from jaxmuto.tagging.inputs.layout import NO_SET, TagData


def monolingual(data: TagData) -> None:
    """A Bayesian trigram HMM for each language (Goldwater and Griffiths 2007)."""
    _sentences(data, _dirichlet("transitions", data.transition_prior))


def product(data: TagData) -> None:
    """The HMMs, where each aligned set's superlingual value also emits a copy of its tags."""
    table, values = _superlingual_tags(data)
    tags = _sentences(data, _dirichlet("transitions", data.transition_prior))
    present, aligned = data.text.members > 0, tags[data.text.members]
    language = jnp.arange(len(table))
    with numpyro.handlers.scale(scale=data.copy_weight):
        copies = TableRows(table, language, values[:, None]).mask(present)
        numpyro.sample("copies", copies.to_event(), obs=aligned)
        # The HMM has already counted how common each tag is, so a copy must not count it again.
        background = jnp.log(jnp.asarray(data.background)[language, aligned])
        numpyro.factor("background", -jnp.sum(background, where=present))


def paper(data: TagData) -> None:
    """Snyder et al. (2009): an aligned tag comes from transition x ψ[its set's value] / Z."""
    table, values = _superlingual_tags(data)
    text = data.text
    aligned = text.set_numbers[text.set_of] != NO_SET
    experts = jnp.where(aligned[:, None], table[language_at(data), values[text.set_of]], 1)
    _sentences(data, _dirichlet("transitions", data.transition_prior), experts)


def merged(data: TagData) -> None:
    """Snyder et al. (2008): a linked pair comes from transition x transition x coupling / Z.

    The coupling is written as a factor on two HMMs, so this program has a density but no draws.
    """
    transitions = _dirichlet("transitions", data.transition_prior)
    coupling = _dirichlet("coupling", data.coupling_prior.ravel())
    coupling = coupling.reshape(data.coupling_prior.shape)
    tags = _sentences(data, transitions)
    left, right = data.text.members.T
    first = transitions[0, tags[left - 2], tags[left - 1]]
    second = transitions[1, tags[right - 2], tags[right - 1]]
    normaliser = jnp.einsum("nx,xy,ny->n", first, coupling, second)
    ratio = jnp.where(left > 0, coupling[tags[left], tags[right]] / normaliser, 1)
    numpyro.factor("links", jnp.sum(jnp.log(ratio)))


def _dirichlet(name: str, concentration: Array) -> Array:
    return jnp.asarray(numpyro.sample(name, SparseDirichlet(concentration).to_event()))


def _superlingual_tags(data: TagData) -> tuple[Array, Array]:
    """Each value's tag distribution in each language, and a value for each aligned set."""
    table = _dirichlet("superlingual", data.coupling_prior)
    beta = jnp.stack([jnp.ones(()), data.concentration])
    sticks = _dirichlet("sticks", jnp.tile(beta, (table.shape[1] - 1, 1)))
    real = data.text.set_numbers != NO_SET
    mixture = dist.Categorical(stick_weights(sticks), validate_args=False).expand(real.shape)
    return table, jnp.asarray(numpyro.sample("values", mixture.mask(real).to_event()))


def _sentences(data: TagData, transitions: Array, experts: Array | None = None) -> Array:
    """The tags, some of them observed, and the words that they emit."""
    emissions = _dirichlet("emissions", data.emission_prior.mT)
    language, is_word = language_at(data), data.text.numbers >= 0
    tags = jnp.asarray(numpyro.sample("tags", TagStream(transitions, language, is_word, experts)))
    with numpyro.plate("positions", len(tags)):
        # The tags that the user gave are seen without noise.
        seen = TableRows(jnp.eye(emissions.shape[1]), tags).mask(data.text.observed > 0)
        numpyro.sample("observed_tags", seen, obs=data.text.observed)
        words = TableRows(emissions, language, tags).mask(is_word)
        numpyro.sample("words", words, obs=unless_predicting(data.text.words % emissions.shape[-1]))
    return tags
