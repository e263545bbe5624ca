from dataclasses import replace
from functools import cache

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from jaxmuto.sampling.devices import device_mesh
from jaxmuto.topics import inference
from jaxmuto.topics.corpora import TermVocabulary
from jaxmuto.topics.matching.pairing import Pairing

RANDOM = np.random.default_rng(0)
BETA = RANDOM.dirichlet(np.full(200, 0.3), 7)
COUNTS = RANDOM.poisson(RANDOM.choice([0, 0.02, 0.5, 9], (150, 1)), (150, 200))
RATES, ALPHA = RANDOM.random((2, 200)), RANDOM.random((2, 7))


@cache
def inference_of_both():
    words = list(map(str, range(200)))
    vocabularies = [TermVocabulary(label, None, words) for label in ("en", "de")]
    pairing = Pairing.certain(np.tile(np.arange(200)[:, None], 2), [200, 200])
    model = replace(pairing, rates=RATES), BETA, ALPHA
    return inference.Inference(vocabularies, *model, 6, device_mesh())


def infer(counts):
    return inference_of_both()("de", sparse.csr_array(np.hstack([0 * counts, counts])))


def test_proportions_follow_the_documented_update_with_the_languages_rates_and_prior():
    theta, phi = np.ones((len(COUNTS), 7)), RATES[1] * BETA / (BETA @ RATES[1])[:, None]
    for _ in range(6):
        theta = ALPHA[1] + theta * ((COUNTS / (theta @ phi)) @ phi.T)
    np.testing.assert_allclose(infer(COUNTS), theta / theta.sum(1, keepdims=True), rtol=1e-4)


@given(st.lists(st.integers(0, 149), max_size=200))
def test_a_documents_proportions_do_not_depend_on_its_neighbours(rows):
    whole = infer(COUNTS)
    compiled = inference._compiled(device_mesh())._cache_size()
    np.testing.assert_allclose(infer(COUNTS[rows]), whole[rows], rtol=1e-5)
    assert inference._compiled(device_mesh())._cache_size() == compiled


def test_every_token_of_a_word_is_counted_in_some_topic():
    counts = sparse.csr_array(COUNTS)
    found = inference.word_topic_counts(counts, infer(COUNTS), BETA.T)
    np.testing.assert_allclose(found.sum(axis=1), COUNTS.sum(axis=0), rtol=1e-4)
