from itertools import permutations, product

import jax
import numpy as np
import pytest
from numpyro import handlers
from numpyro.infer import Predictive, log_likelihood

from jaxmuto.errors import InputError
from jaxmuto.topics.matching.distribution import Matching
from jaxmuto.topics.model import muto, topics_with_rates
from tests.posterior import FALSE_ALARM, fit_p_value

KEY = jax.random.PRNGKey(0)


def test_matchings_are_drawn_in_proportion_to_their_prior():
    prior = Matching(np.array([[0, 1, -np.inf], [0.5, -1, 0], [0, 0.3, 1.5]]), 2)
    every = list(product(permutations(range(3), 2), repeat=2))
    drawn = np.asarray(prior.sample(KEY, (4000,))).tolist()
    outcomes = np.array([every.index(tuple(map(tuple, matching))) for matching in drawn])
    log_weights = np.asarray(jax.vmap(prior.log_prob)(np.array(every)), float)
    assert fit_p_value(outcomes, log_weights) > FALSE_ALARM
    assert prior.log_prob(np.array([[0, 0], [0, 1]])) == -np.inf


def test_summing_out_the_topics_gives_the_likelihood_and_the_draws_of_the_story():
    theta, beta = np.array([[0.9, 0.1], [0.3, 0.7]]), np.array([[0.5, 0.5, 0], [0.1, 0.2, 0.7]])
    rates, document = np.array([[1, 1, 1], [0, 1, 3.0]]), np.arange(20_000) // 10_000
    spoken = rates[:, None] * beta
    expected = np.einsum("dk,dkp->dp", theta, spoken / spoken.sum(2, keepdims=True))
    samples = {"theta": theta[None], "beta": beta[None]}
    arguments = np.arange(2), document, rates, 2, 0.1, 0.1, 1 + np.arange(20_000) % 2

    @jax.jit
    def use(key):
        predict = Predictive(topics_with_rates, samples)
        drawn = [predict(key, *arguments, summed_out)["pairs"][0] for summed_out in (False, True)]
        return drawn, log_likelihood(topics_with_rates, samples, *arguments, True)["pairs"][0]

    drawn, scores = use(KEY)
    np.testing.assert_allclose(np.exp(scores), expected[document, arguments[-1]], 1e-5)
    for pairs in drawn:
        with np.errstate(divide="ignore"):
            assert fit_p_value(3 * document + pairs, np.log(expected.ravel())) > FALSE_ALARM


def test_topics_are_not_predicted_under_another_matching():
    def predict(samples):
        arguments = np.arange(2), np.arange(2), np.zeros((3, 3)), 2, 1
        return jax.eval_shape(lambda: Predictive(muto, samples)(KEY, *arguments))

    samples = {"beta": np.full((1, 1, 2), 0.5)}
    assert "words" in predict(samples | {"matching": np.array([[[0, 1], [1, 0]]])})
    with pytest.raises(InputError, match="not their matching"):
        predict(samples)


def test_a_token_is_matched_exactly_when_its_word_is():
    language, document = np.array([0, 1]), np.arange(400) % 2

    def draw(key):
        traced = handlers.trace(handlers.seed(muto, key))
        sites = traced.get_trace(language, document, np.zeros((6, 4)), pairs=2, topics=3)
        return [sites[name]["value"] for name in ("matching", "matched", "words")]

    quickly = jax.jit(draw, compiler_options={"xla_backend_optimization_level": 0})
    matching, matched, words = map(np.asarray, quickly(KEY))
    np.testing.assert_array_equal((matching[document] == words[:, None]).any(axis=1), matched)
    assert 150 < matched.sum() < 250 and words[1::2].max() < 4
