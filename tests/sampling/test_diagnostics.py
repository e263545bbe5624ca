from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from jaxmuto.sampling.diagnostics import align, effective_sample_size, split_r_hat

seeds = st.integers(0, 2**31)


def autoregressive(seed, chains, points, correlation):
    noise = np.random.default_rng(seed).normal(size=(chains, points))
    return lfilter([1], [1, -correlation], noise)


@given(seeds, st.integers(2, 5), st.integers(5, 60))
def test_the_diagnostics_are_arvizs(seed, chains, points):
    arviz = pytest.importorskip("arviz")
    draws = autoregressive(seed, chains, points, 0.5)
    tree = arviz.from_dict({"posterior": {"x": draws}})
    assert split_r_hat(draws) == pytest.approx(float(arviz.rhat(tree)["x"]))
    assert effective_sample_size(draws) == pytest.approx(float(arviz.ess(tree)["x"]))


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_effective_sample_size_follows_theory(correlation):
    draws = autoregressive(0, 4, 10_000, correlation)
    expected = draws.size * (1 - correlation) / (1 + correlation)
    assert effective_sample_size(draws) == pytest.approx(expected, rel=0.12)


def test_chains_apart_and_a_drifting_chain_are_caught():
    draws = autoregressive(0, 4, 200, 0)
    assert split_r_hat(draws) < 1.02
    assert split_r_hat(draws + 3 * np.arange(4)[:, None]) > 2
    assert effective_sample_size(draws + 3 * np.arange(4)[:, None]) < 10
    assert split_r_hat(draws[:1] + np.linspace(0, 10, 200)) > 1.5


@pytest.mark.parametrize(
    "draws",
    [
        [[]],
        [[1, 2, 3]],
        [[0.1] * 6] * 2,
        [[1] * 4, [2] * 4],
        [[1, 2, np.nan, 3]],
        [[1, 2, np.inf, 3]],
    ],
)
def test_undefined_metrics_are_none(draws):
    assert split_r_hat(np.array(draws)) is None
    assert effective_sample_size(np.array(draws)) is None


@given(seeds, st.integers(1, 8))
def test_alignment_undoes_a_relabelling(seed, rows):
    random = np.random.default_rng(seed)
    first, order = random.dirichlet(np.full(30, 0.2), rows), random.permutation(rows)
    found = align(first, first[order])
    assert order[found.second].tolist() == found.first.tolist() == list(range(rows))
    assert found.stability == pytest.approx(1)


@given(seeds, st.integers(1, 4))
def test_alignment_is_the_best_of_all(seed, rows):
    first, second = np.split(np.random.default_rng(seed).dirichlet(np.ones(6), rows + 4), [rows])

    def distance(partners):
        return ((np.sqrt(first) - np.sqrt(second[list(partners)])) ** 2).sum()

    found = align(first, second)
    assert distance(found.second) == pytest.approx(min(map(distance, permutations(range(4), rows))))
    assert found.overlap == pytest.approx(1 - abs(first - second[found.second]).sum(axis=1) / 2)


def test_flat_rows_overlap_much_but_are_not_stable():
    found = align(*np.random.default_rng(0).dirichlet(np.full(2000, 50), (2, 10)))
    assert found.overlap.min() > 0.9
    assert found.stability.max() < 0.1
