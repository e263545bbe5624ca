"""MuTo's generative stories as NumPyro programs: the specification that the kernels sample."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jaxtyping import Array, ArrayLike, Float, Int

from jaxmuto.errors import InputError
from jaxmuto.sampling.distributions import TableRows, unless_predicting
from jaxmuto.topics.matching.distribution import Matching


def topics_with_rates(
    language: Int[ArrayLike, " documents"],
    document: Int[ArrayLike, " tokens"],
    rates: Float[Array, "languages pairs"] | Float[np.ndarray, "languages pairs"],
    topics: int,
    alpha: Any = 0.1,
    smoothing: Any = 0.1,
    pairs: Int[ArrayLike, " tokens"] | None = None,
    summed_out: bool = False,
) -> Int[ArrayLike, " tokens"]:
    """The default model's topics, given a matching: each token is of one of its pairs.

    A language uses each pair at its own rate, which is 0 if it has no word for it. With equal rates
    this is `muto` given its matching. `alpha` broadcasts to documents x topics, and `smoothing`
    to topics x pairs. With `summed_out` there is no site `z`, so that draws of `theta` and `beta`
    are enough for `log_likelihood`.
    """
    language, document = jnp.asarray(language), jnp.asarray(document)
    with numpyro.plate("topics", topics):
        prior = jnp.broadcast_to(smoothing, (topics, rates.shape[1]))
        beta = numpyro.sample("beta", dist.Dirichlet(prior))
    with numpyro.plate("documents", len(language)):
        prior = jnp.broadcast_to(alpha, (len(language), topics))
        theta = numpyro.sample("theta", dist.Dirichlet(prior))

    spoken = rates[:, None, :] * beta
    spoken /= spoken.sum(axis=2, keepdims=True)

    with numpyro.plate("tokens", len(document)):
        if summed_out:
            tokens: dist.Distribution = TopicMixture(theta, spoken, document, language[document])
        else:
            z = numpyro.sample("z", TableRows(theta, document))
            tokens = TableRows(spoken, language[document], z)
        return numpyro.sample("pairs", tokens, obs=unless_predicting(pairs))


class TopicMixture(dist.Distribution):
    """A token's pair, with its topic summed out."""

    support = dist.constraints.nonnegative_integer
    pytree_data_fields = ("theta", "spoken", "document", "language")

    def __init__(
        self,
        theta: Float[ArrayLike, "documents topics"],
        spoken: Float[Array, "languages topics pairs"],
        document: Int[Array, " tokens"],
        language: Int[Array, " tokens"],
    ) -> None:
        self.theta, self.spoken = jnp.asarray(theta), spoken
        self.document, self.language = document, language
        super().__init__(document.shape)

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        topic_key, pair_key = jax.random.split(key)
        z = TableRows(self.theta, self.document).sample(topic_key, sample_shape)
        return TableRows(self.spoken, self.language, z).sample(pair_key)

    def log_prob(self, value: Int[ArrayLike, "*draws tokens"]) -> Array:
        def add_topic(total: Array, topic: tuple[Array, Array]) -> tuple[Array, None]:
            return total + topic[0][self.document] * topic[1][self.language, value], None

        # A topic at a time, so that no array of tokens x topics is held.
        topics = self.theta.T, self.spoken.swapaxes(0, 1)
        return jnp.log(jax.lax.scan(add_topic, jnp.zeros(jnp.shape(value)), topics)[0])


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
    """The paper's model. The two vocabularies are the rows and the columns of `log_prior`.

    `alpha` broadcasts to documents x topics and `smoothing`, the paper's lambda, to topics x pairs.
    Like `background`, the paper's gamma, they are per component. Each vocabulary must have more
    words than there are pairs.
    """
    sizes = log_prior.shape
    with numpyro.handlers.trace() as sites:
        matching = numpyro.sample("matching", Matching(log_prior, pairs))
        rho = [
            numpyro.sample(f"rho_{side}", dist.Dirichlet(jnp.full(size - pairs, background)))
            for side, size in enumerate(sizes)
        ]
        with numpyro.plate("topics", topics):
            prior = jnp.broadcast_to(smoothing, (topics, pairs))
            beta = numpyro.sample("beta", dist.Dirichlet(prior))
    _check_prediction(sites)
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
        z = numpyro.sample("z", TableRows(theta, document))
        matched = numpyro.sample("matched", dist.Bernoulli(0.5))
        source = language[document] * (topics + 1) + jnp.where(matched, z, topics)
        tokens = TableRows(sources.reshape(-1, max(sizes)), source)
        return numpyro.sample("words", tokens, obs=unless_predicting(words))


def _check_prediction(sites: Mapping[str, Any]) -> None:
    """Topics mean nothing under another matching than the one that they were fitted for."""
    drawn = {name for name in ("matching", "beta") if sites[name]["kwargs"]["rng_key"] is not None}
    if numpyro.get_mask() is False and drawn == {"matching"}:
        raise InputError(
            "these samples hold topics but not their matching, which would be drawn afresh; add "
            "the site 'matching', or predict with the kernel's own program, Gibbs(...).model"
        )
