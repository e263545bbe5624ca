"""A corpus small enough to enumerate, and its posterior under the NumPyro program."""

from dataclasses import replace
from functools import cache
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer.util import log_density
from scipy import sparse, special, stats

from jaxmuto.sampling.devices import device_mesh
from jaxmuto.sampling.driver import chain_keys, run_chains
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.model import muto, topics_with_rates
from jaxmuto.topics.sampler.estep import EStep
from jaxmuto.topics.sampler.extensible import ExtensibleTopics

ALPHA, SMOOTHING = 0.4, 0.7
LANGUAGE = np.array([0, 1, 1])
MATCHING = np.array([[0, 1], [2, 0]])
DOCUMENT = np.array([0, 0, 0, 1, 1, 2, 1])
WORDS = np.array([0, 0, 1, 2, 0, 0, 1])
"""The last token is of an unmatched word."""
PAIR = np.array([0, 0, 1, 0, 1, 1])
COUNTS = sparse.csr_array((np.ones(6, np.int32), (DOCUMENT[:6], PAIR)))
RATES = np.array([[1, 0.1], [0.25, 2]], np.float32)
ALPHAS, SMOOTHINGS = ((0.2, 1.5), (2, 0.3), (0.5, 0.5)), ((0.3, 2), (1, 0.4))
"""Priors by document and topic, and by topic and pair."""
STATES = np.array(list(product(range(2), repeat=6)))


def state_numbers(topics):
    return topics @ (2 ** np.arange(6))[::-1]


def beta_rule(first, second, points):
    """Gauss-Jacobi nodes, and weights that sum to 1, for the mean under Beta(first, second)."""
    nodes, weights = special.roots_jacobi(points, second - 1, first - 1)
    return (nodes + 1) / 2, weights / weights.sum()


def _grid(rules):
    """Nodes for some two-part Dirichlets, with log weights that cancel their densities."""
    axes = []
    for first, second, points in rules:
        nodes, weights = beta_rule(first, second, points)
        logs = np.log(weights) - stats.beta.logpdf(nodes, first, second)
        axes.append(zip(nodes, logs, strict=True))
    return np.array(list(product(*axes))).transpose(2, 0, 1)


@cache
def log_posterior():
    """log p(topics of the matched tokens, words), up to a constant, for each of `STATES`.

    The program's density is a polynomial times the priors, so Gauss-Jacobi quadrature integrates
    theta and beta out exactly, with no appeal to conjugacy.
    """
    nodes, log_weights = _grid([(ALPHA, ALPHA, 2)] * 3 + [(SMOOTHING, SMOOTHING, 4)] * 2)

    def density(z, node):
        simplex = jnp.stack([node, 1 - node], axis=1)
        values = {"theta": simplex[:3], "beta": simplex[3:], "z": z, "matching": MATCHING}
        values |= {"matched": jnp.arange(7) < 6, "rho_0": jnp.ones(1), "rho_1": jnp.ones(1)}
        arguments = (LANGUAGE, DOCUMENT, np.zeros((3, 3)), 2, 2, ALPHA, SMOOTHING)
        return log_density(muto, arguments, {"words": WORDS}, values)[0]

    every = np.array(list(product(range(2), repeat=7)))
    densities = jax.jit(jax.vmap(jax.vmap(density, (None, 0)), (0, None)))(every, nodes)
    return special.logsumexp((np.asarray(densities) + log_weights.sum(1)).reshape(64, -1), axis=1)


@cache
def log_posterior_with_rates(alpha=((ALPHA,) * 2,) * 3, smoothing=((SMOOTHING,) * 2,) * 2):
    """The same for the default model, whose density in beta is smooth but no polynomial."""
    nodes, log_weights = _grid([*((*own, 2) for own in alpha), *((*own, 14) for own in smoothing)])

    def density(z, node):
        simplex = jnp.stack([node, 1 - node], axis=1)
        arguments = (LANGUAGE, DOCUMENT[:6], RATES, 2, np.array(alpha), np.array(smoothing), PAIR)
        values = {"theta": simplex[:3], "beta": simplex[3:], "z": z}
        return log_density(topics_with_rates, arguments, {}, values)[0]

    densities = jax.jit(jax.vmap(jax.vmap(density, (None, 0)), (0, None)))(STATES, nodes)
    return special.logsumexp(np.asarray(densities) + log_weights.sum(1), axis=1)


def sample_toy(
    schedule, kernel=None, alpha=ALPHA, chains=4000, sweeps=20, rates=None, priors=None, **options
):
    """The last state of each of many chains, as its place in `STATES`, and the whole run."""
    step = EStep(
        COUNTS,
        2,
        2,
        device_mesh(),
        language=LANGUAGE,
        schedule=schedule,
        keep_order=True,
        **options,
    )
    pairing = replace(Pairing.certain(np.arange(2)[:, None], [2]), rates=rates)
    data = step.data(pairing, alpha, SMOOTHING, warm_sweeps=5)
    if priors:
        data = ExtensibleTopics(step.kernel, 2).with_priors(data, priors)
    kernel = kernel(**vars(step.kernel)) if kernel else step.kernel
    found = run_chains(kernel, data, chain_keys(0, chains), sweeps, step.mesh, trace_every=sweeps)
    in_use = np.arange(step.layout.blocks) < data.tokens.blocks[:, None]
    numbers = np.where(in_use[..., None, None], data.tokens.number, -1).ravel()
    order = np.argsort(numbers)[np.count_nonzero(numbers < 0) :]
    return state_numbers(found.state.assignments.reshape(-1, len(numbers))[:, order]), found
