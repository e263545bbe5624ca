from itertools import permutations, product

import jax
import numpy as np
from numpyro import handlers

from jaxmuto.topics.model import Matching, Rows, muto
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


def test_rows_draws_from_the_row_that_it_names():
    table = np.array([[1, 0, 0, 0, 0], [0, 0.2, 0, 0.8, 0]])
    drawn = np.asarray(Rows(table, np.arange(20_000) % 2).sample(KEY))
    assert not drawn[::2].any()
    with np.errstate(divide="ignore"):
        assert fit_p_value(drawn[1::2], np.log(table[1])) > FALSE_ALARM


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
