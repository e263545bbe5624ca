from itertools import permutations, product

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special

from jaxmuto.errors import InputError
from jaxmuto.topics.matching.distribution import Matching

LOG_PRIOR = np.array([[0, 1, -np.inf], [0.5, -1, 0], [0, 0.3, 1.5], [2, -np.inf, 0]])


@pytest.mark.parametrize(("log_prior", "pairs"), [(LOG_PRIOR, 2), (LOG_PRIOR.T, 3)])
def test_a_latent_prior_has_the_likelihood_and_gradient_of_enumeration(log_prior, pairs):
    every = np.array(list(product(*(permutations(range(n), pairs) for n in log_prior.shape))))
    weights = log_prior[every[:, 0], every[:, 1]].sum(axis=1)
    bonus = (every[:, 0] == every[:, 1]).sum(axis=1)

    def log_prob(strength):
        return Matching(log_prior + strength * jnp.eye(*log_prior.shape), pairs).log_prob(every)

    found, slopes = jax.jit(lambda at: jax.jvp(log_prob, (at,), (1.0,)))(0.7)
    expected = special.log_softmax(weights + 0.7 * bonus)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_allclose(slopes, bonus - np.exp(expected) @ bonus, atol=1e-5)


def test_a_large_prior_must_be_a_constant():
    value = np.array([[0, 1], [1, 0]])
    assert Matching(np.ones((30, 30)), 2).log_prob(value) == 2
    with pytest.raises(InputError, match="cannot be latent"):
        jax.grad(lambda scale: Matching(scale * np.ones((30, 30)), 2).log_prob(value))(1.0)
