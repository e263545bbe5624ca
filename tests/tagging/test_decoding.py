from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.tagging.decoding import trellis

STATES = 4


def random_model(seed):
    random = np.random.default_rng(seed)
    emissions = random.random((5, STATES)) * (random.random((5, STATES)) < 0.7)
    emissions[:, 0], emissions[:, 1] = 0, emissions[:, 1] + 0.01
    return random.dirichlet(np.ones(STATES), (STATES, STATES)), emissions


def probability(transitions, emissions, words, tags):
    path = np.array([0, 0, *tags, 0])
    return transitions[path[:-2], path[1:-1], path[2:]].prod() * emissions[words, tags].prod()


@given(st.integers(0, 99), st.lists(st.lists(st.integers(0, 4), max_size=4), max_size=5))
def test_viterbi_and_confidences_match_enumeration(seed, sentences):
    hmm = random_model(seed)
    lengths = np.array(list(map(len, sentences)), int)
    words = np.array([word for sentence in sentences for word in sentence], int)
    tags = trellis.viterbi(*hmm, words, lengths)
    posterior, logs = trellis.posterior(*hmm, words, lengths)
    for sentence, end in zip(sentences, np.cumsum(lengths), strict=True):
        if sentence:
            own = slice(end - len(sentence), end)
            paths = np.array(list(product(range(1, STATES), repeat=len(sentence))))
            weights = np.array([probability(*hmm, sentence, path) for path in paths])
            assert probability(*hmm, sentence, tags[own]) >= weights.max() * (1 - 1e-5)
            np.testing.assert_allclose(
                posterior[own][np.arange(len(sentence)), tags[own]],
                weights @ (paths == tags[own]) / weights.sum(),
            )
            np.testing.assert_allclose(logs[own].sum(), np.log(weights.sum()))


def test_a_very_long_sentence_is_tagged_whole_and_changes_no_other():
    hmm = random_model(0)
    words = np.random.default_rng(0).integers(5, size=10_020)
    lengths = np.array([10, 10_000, 10])
    tags = trellis.viterbi(*hmm, words, lengths)
    assert (hmm[1][words, tags] > 0).all()
    assert (tags[-10:] == trellis.viterbi(*hmm, words[-10:], lengths[-1:])).all()
    assert (trellis.posterior(*hmm, words, lengths)[0][np.arange(len(tags)), tags] > 0).all()
