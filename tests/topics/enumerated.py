"""A corpus small enough to enumerate, and its posterior under the NumPyro program."""

from functools import cache
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer.util import log_density
from scipy import sparse, special, stats

from jaxmuto.topics.model import muto

ALPHA, SMOOTHING = 0.4, 0.7
LANGUAGE = np.array([0, 1, 1])
MATCHING = np.array([[0, 1], [2, 0]])
DOCUMENT = np.array([0, 0, 0, 1, 1, 2, 1])
WORDS = np.array([0, 0, 1, 2, 0, 0, 1])
"""The last token is of an unmatched word."""
PAIR = np.array([0, 0, 1, 0, 1, 1])
COUNTS = sparse.csr_array((np.ones(6, np.int32), (DOCUMENT[:6], PAIR)))
STATES = np.array(list(product(range(2), repeat=6)))


def state_numbers(topics):
    return topics @ (2 ** np.arange(6))[::-1]


@cache
def log_posterior():
    """log p(topics of the matched tokens, words), up to a constant, for each of `STATES`.

    The program's density is a polynomial times the priors, so Gauss-Jacobi quadrature integrates
    theta and beta out exactly, with no appeal to conjugacy.
    """
    rules = []
    for prior, points in [(ALPHA, 2)] * 3 + [(SMOOTHING, 4)] * 2:
        nodes, weights = special.roots_sh_jacobi(points, 2 * prior - 1, prior)
        rules.append(
            zip(nodes, np.log(weights) - stats.beta.logpdf(nodes, prior, prior), strict=True)
        )
    nodes, log_weights = np.array(list(product(*rules))).transpose(2, 0, 1)

    def density(z, node):
        simplex = jnp.stack([node, 1 - node], axis=1)
        values = {"theta": simplex[:3], "beta": simplex[3:], "z": z, "matching": MATCHING}
        values |= {"matched": jnp.arange(7) < 6, "rho_0": jnp.ones(1), "rho_1": jnp.ones(1)}
        arguments = (LANGUAGE, DOCUMENT, np.zeros((3, 3)), 2, 2, ALPHA, SMOOTHING)
        return log_density(muto, arguments, {"words": WORDS}, values)[0]

    every = np.array(list(product(range(2), repeat=7)))
    densities = jax.jit(jax.vmap(jax.vmap(density, (None, 0)), (0, None)))(every, nodes)
    return special.logsumexp((np.asarray(densities) + log_weights.sum(1)).reshape(64, -1), axis=1)
