import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from jaxmuto.errors import InputError
from jaxmuto.topics import scores


def test_accuracy_ignores_case_and_respects_direction():
    gold = {("dog", "hund"), ("gift", "geschenk")}
    assert scores.translation_accuracy([("Dog", "Hund"), ("geschenk", "gift")], gold) == 50
    assert scores.translation_accuracy([], gold) == 0


@given(st.integers(0, 1000), st.integers(2, 12))
def test_document_matching_is_the_rank_by_hellinger_distance(seed, documents):
    random = np.random.default_rng(seed)
    pool = random.dirichlet(np.ones(4), 6)  # Few distinct rows, so there are ties.
    a, b = pool[random.integers(6, size=(2, documents))]
    distance = np.linalg.norm(np.sqrt(a)[:, None] - np.sqrt(b), axis=2)
    rivals = [(row <= row[i]).sum() - 1 for d in (distance, distance.T) for i, row in enumerate(d)]
    expected = 100 * np.mean(rivals) / (documents - 1), 100 * np.equal(rivals, 0).mean()
    assert scores.document_matching(a, b) == pytest.approx(expected)


def test_equal_shares_match_nothing():
    same = np.full((7, 3), 1 / 3, np.float32)
    assert scores.document_matching(same, same) == (100, 0)


def test_documents_without_a_counterpart_only_distract():
    a = np.array([[0.9, 0.1], [0.1, 0.9]])
    b = np.array([[0.1, 0.9], [0.9, 0.1], [0.8, 0.2]])
    rows = scores.counterparts(["x", "y"], ["y", "other", "x"])
    assert scores.document_matching(a, b, rows) == (12.5, 75)
    with pytest.raises(InputError, match="row by row"):
        scores.document_matching(a, b)
    with pytest.raises(InputError, match="share no document id"):
        scores.counterparts(["x"], ["y"])


def test_document_matching_holds_no_square_array(monkeypatch):
    monkeypatch.setattr(scores, "_BLOCK_OTHERS", 300)
    shares = np.random.default_rng(0).dirichlet(np.ones(5), 3000)
    tracemalloc.start()
    found = scores.document_matching(shares, shares)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == (0, 100)
    assert peak < 3000**2


COUNTS = sparse.csr_array([[3, 1, 0, 1, 0], [1, 1, 0, 0, 0], [0, 0, 2, 1, 0], [0, 0, 1, 0, 0]])


def test_npmi_of_words_together_apart_and_independent():
    found = scores.coherence(COUNTS, np.array([[0, 1], [0, 2], [0, 3]]))
    assert found.by_topic == pytest.approx([1, -1, 0])
    assert found.coverage == 100


def test_npmi_of_a_partial_overlap():
    counts = sparse.csr_array([[1, 1], [1, 0], [0, 0], [0, 0]])
    assert scores.coherence(counts, np.array([[0, 1]])).npmi == pytest.approx(np.log(2) / np.log(4))


def test_an_absent_word_lowers_coverage_and_gives_no_nan():
    assert scores.coherence(COUNTS, np.array([[0, 1, 4]]))[:2] == pytest.approx((1, 100 / 3))
    nothing = scores.coherence(COUNTS * 0, np.array([[0, 1]]))
    assert (nothing.npmi, nothing.coverage, *nothing.by_topic) == (0, 0, 0)
    assert scores.coherence(sparse.csr_array([[1, 1]]), np.array([[0, 1]])).npmi == 1


def test_cross_coherence_pairs_rows():
    words = np.array([[0, 1]])
    assert scores.cross_coherence(COUNTS, words, COUNTS, words).npmi == pytest.approx(1)
    assert scores.cross_coherence(COUNTS, words, COUNTS[[2, 3, 0, 1]], words).npmi == -1


def test_diversity():
    assert scores.diversity(np.array([[0, 1], [1, 2]])) == 75
