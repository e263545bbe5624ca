"""MuTo's generative stories as NumPyro programs: the specification that the kernels sample."""

from typing import Any

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jaxtyping import Array, ArrayLike, Float, Int

from jaxmuto.sampling.distributions import TableRows
from jaxmuto.topics.matching.distribution import Matching


def topics_with_rates(
    language: Int[ArrayLike, " documents"],
    document: Int[ArrayLike, " tokens"],
    rates: Float[Array, "languages pairs"] | Float[np.ndarray, "languages pairs"],
    topics: int,
    alpha: Any = 0.1,
    smoothing: Any = 0.1,
    pairs: Int[ArrayLike, " tokens"] | None = None,
) -> Int[ArrayLike, " tokens"]:
    """The default model's topics, given a matching: each token is of one of its pairs.

    A language uses each pair at its own rate, which is 0 if it has no word for it. With equal rates
    this is `muto` given its matching. `alpha` broadcasts to documents x topics, and `smoothing`
    to topics x pairs.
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
        z = numpyro.sample("z", TableRows(theta, document))
        return numpyro.sample("pairs", TableRows(spoken, language[document], z), obs=pairs)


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
    matching = numpyro.sample("matching", Matching(log_prior, pairs))
    rho = [
        numpyro.sample(f"rho_{side}", dist.Dirichlet(jnp.full(size - pairs, background)))
        for side, size in enumerate(sizes)
    ]
    with numpyro.plate("topics", topics):
        beta = numpyro.sample("beta", dist.Dirichlet(jnp.broadcast_to(smoothing, (topics, pairs))))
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
        return numpyro.sample(
            "words", TableRows(sources.reshape(-1, max(sizes)), source), obs=words
        )
