import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from jaxmuto.sampling.devices import device_mesh
from jaxmuto.topics import inference

RANDOM = np.random.default_rng(0)
BETA = RANDOM.dirichlet(np.full(200, 0.3), 7)
COUNTS = RANDOM.poisson(RANDOM.choice([0, 0.02, 0.5, 9], (150, 1)), (150, 200))


def infer(counts):
    return inference.Inference(BETA, 0.2, 6, device_mesh())(sparse.csr_array(counts))


def test_shares_follow_the_documented_update():
    theta = np.ones((len(COUNTS), 7))
    for _ in range(6):
        theta = 0.2 + theta * ((COUNTS / (theta @ BETA)) @ BETA.T)
    np.testing.assert_allclose(infer(COUNTS), theta / theta.sum(1, keepdims=True), rtol=1e-4)


@given(st.lists(st.integers(0, 149), max_size=200))
def test_a_documents_shares_do_not_depend_on_its_neighbours(rows):
    whole = infer(COUNTS)
    compiled = inference._compiled(device_mesh())._cache_size()
    np.testing.assert_allclose(infer(COUNTS[rows]), whole[rows], rtol=1e-5)
    assert inference._compiled(device_mesh())._cache_size() == compiled


def test_every_token_of_a_word_is_counted_in_some_topic():
    counts = sparse.csr_array(COUNTS)
    found = inference.word_topic_counts(counts, infer(COUNTS), BETA.T)
    np.testing.assert_allclose(found.sum(axis=1), COUNTS.sum(axis=0), rtol=1e-4)
