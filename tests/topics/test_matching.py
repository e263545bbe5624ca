from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from jaxmuto.topics.matching.edges import (
    Edges,
    assign_dense,
    assign_sparse,
    mean_scores,
    merge,
    pair_scores,
)
from jaxmuto.topics.matching.profile.candidates import (
    CANDIDATES,
    gather_candidates,
    match_probabilities,
)
from jaxmuto.topics.matching.profile.tiles import pad_tile

WEIGHTS = arrays(
    np.float32,
    array_shapes(min_dims=2, max_dims=2, max_side=4),
    elements=st.sampled_from([-np.inf, -300, -1, 0, 0.5, 2, 2.25, 900]),
)


def totals(weights, size):
    """The weight of every matching of `size` allowed edges."""
    rows, columns = map(range, weights.shape)
    every = (
        weights[r, c].sum() for r in combinations(rows, size) for c in permutations(columns, size)
    )
    return [total for total in every if np.isfinite(total)]


def assert_one_to_one(edges):
    assert len(set(edges.first)) == len(set(edges.second)) == len(edges.score)
    assert (np.diff(edges.score) <= 0).all()


@given(WEIGHTS, st.integers(1, 4))
def test_the_dense_assignment_is_the_heaviest_of_its_size(weights, size):
    found = assign_dense(weights, size)
    assert_one_to_one(found)
    possible = max((n for n in range(1, size + 1) if totals(weights, n)), default=0)
    assert len(found.score) == possible
    assert not possible or found.score.sum() == pytest.approx(max(totals(weights, possible)))


@given(WEIGHTS)
def test_the_sparse_assignment_leaves_words_unmatched_where_that_is_better(weights):
    allowed = np.nonzero(np.isfinite(weights))
    found = assign_sparse(Edges(*allowed, weights[allowed].astype(float)))
    assert_one_to_one(found)
    best = max([0, *(total for size in range(1, 5) for total in totals(weights, size))])
    assert found.score.sum() == pytest.approx(best, abs=0.01)


def test_tiles_find_the_same_candidates_as_the_whole_matrix():
    scores = np.random.default_rng(0).normal(size=(70, 45)).astype(np.float32)
    rows, columns = ([slice(s, s + 32) for s in range(0, size, 32)] for size in scores.shape)
    found, prior = gather_candidates(
        [[pad_tile(x[r, c], (32, 32), -np.inf) for x in (scores, 2 * scores)] for c in columns]
        for r in rows
    )
    np.testing.assert_array_equal(prior, 2 * found.score)
    by_row, by_column = ((-scores).argsort(axis).argsort(axis) < CANDIDATES for axis in (1, 0))
    np.testing.assert_array_equal(found[:2], np.nonzero(by_row | by_column))
    np.testing.assert_array_equal(found.score, scores[found[:2]])


def test_a_hub_shares_its_probability_between_its_suitors():
    edges = Edges(np.array([0, 1, 2]), np.array([0, 0, 1]), np.full(3, 8.0))
    np.testing.assert_allclose(match_probabilities(edges), [0.5, 0.5, 1], atol=0.03)


def test_matchings_join_through_the_first_language():
    matchings = [Edges.of([(0, 5), (1, 6)], 0.2), Edges.of([(1, 7), (2, 8)], 0.8)]
    words = merge(matchings)
    scores = pair_scores(words, matchings)
    assert words.tolist() == [[2, -1, 8], [1, 6, 7], [0, 5, -1]]
    np.testing.assert_allclose(scores, [[np.nan, 0.8], [0.2, 0.8], [0.2, np.nan]])
    np.testing.assert_allclose(mean_scores(scores), [0.8, 0.5, 0.2])
