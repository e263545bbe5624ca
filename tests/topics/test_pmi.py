import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from jaxmuto.topics.priors import pmi

ALL = slice(None)


@given(st.integers(0, 1000))
def test_pi_is_discounted_positive_pmi(seed):
    a, b = np.random.default_rng(seed).poisson(0.5, (2, 30, 6))
    prior = pmi.pmi_prior(sparse.csr_array(a), sparse.csr_array(b))
    whole = a.any(axis=1) & b.any(axis=1)
    a, b = a[whole] > 0, b[whole] > 0
    for (i, j), found in np.ndenumerate(np.exp(prior.log_weights(ALL, ALL))):
        both, rarer = (a[:, i] & b[:, j]).sum(), min(a[:, i].sum(), b[:, j].sum())
        ratio = both / len(a) / (a[:, i].mean() * b[:, j].mean()) if both else 1
        expected = max(np.log(ratio), 0) * both / (both + 1) * rarer / (rarer + 1)
        assert found == pytest.approx(expected, abs=1e-5)


def test_a_translation_beats_its_companion_and_blocks_change_nothing(monkeypatch):
    uses = np.random.default_rng(0).random((500, 20)) < 0.1
    uses[:250, 1] = uses[:250, 0]
    counts = sparse.csr_array(uses)
    odds = pmi.pmi_prior(counts, counts).evidence(ALL, ALL)
    assert (np.diag(odds) > 8).all()
    assert odds[0, 0] > odds[0, 1] + 4
    assert np.median(odds) == 0
    monkeypatch.setattr(pmi, "_BLOCK_WORDS", 3)
    monkeypatch.setattr(pmi, "PARTNERS", 1)
    assert np.array_equal(pmi.pmi_prior(counts, counts).evidence(ALL, ALL), np.diag(np.diag(odds)))


def test_text_without_any_association_backs_no_pair():
    same = sparse.csr_array(np.ones((3, 2)))
    assert not pmi.pmi_prior(same, same).evidence(ALL, ALL).any()
