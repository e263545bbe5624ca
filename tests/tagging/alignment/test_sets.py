from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.tagging.alignment.sets import aligned_sets
from jaxmuto.text.parallel import ParallelText


def text_of(**lengths):
    sentences = {language: [["w"] * n for n in own] for language, own in lengths.items()}
    return ParallelText([str(n) for n in range(len(lengths["a"]))], sentences)


def test_members_are_flat_token_numbers_and_a_pair_may_be_given_either_way_round():
    text = text_of(a=[2, 2], b=[0, 3], c=[1, 1])
    links = {("a", "b"): [[1, 1, 2]], ("c", "a"): [[0, 0, 1], [1, 0, 1]], ("b", "c"): [[1, 2, 0]]}
    sets = aligned_sets(text, {pair: np.array(rows) for pair, rows in links.items()})
    assert sets.tolist() == [[1, -1, 0], [3, 2, 1]]
    assert sets.dtype == np.int32


def test_a_set_may_lack_a_third_of_a_members_links_but_no_more():
    text = text_of(a=[1], b=[1], c=[1], d=[1])
    links = {pair: np.zeros((1, 3), int) for pair in combinations("abcd", 2)}
    del links["c", "d"]
    assert aligned_sets(text, links).tolist() == [[0, 0, 0, 0]]
    del links["b", "d"]
    assert aligned_sets(text, links).tolist() == [[0, 0, 0, -1]]


def test_no_links_give_no_sets():
    assert aligned_sets(text_of(a=[1]), {}).shape == (0, 1)
    assert aligned_sets(text_of(a=[1], b=[1]), {("a", "b"): np.zeros((0, 3), int)}).shape == (0, 2)


@given(st.integers(0, 999), st.integers(2, 6), st.floats(0.05, 0.9))
def test_sets_are_disjoint_dense_and_leave_no_link_between_free_tokens(seed, count, density):
    rng, names = np.random.default_rng(seed), "abcdef"[:count]
    linked = {pair: rng.random((3, 3)) < density for pair in combinations(range(count), 2)}
    links = {(names[a], names[b]): np.argwhere(grid[None]) for (a, b), grid in linked.items()}
    sets = aligned_sets(text_of(**{name: [3] for name in names}), links)
    for column in sets.T:
        assert len(set(column[column >= 0])) == np.sum(column >= 0)
    for row in sets:
        members, degrees = np.flatnonzero(row >= 0), np.zeros(count)
        for a, b in combinations(members, 2):
            degrees[[a, b]] += linked[a, b][row[a], row[b]]
        assert len(members) >= 2
        assert 3 * degrees[members].min() >= 2 * (len(members) - 1)
    free = [np.setdiff1d(range(3), column) for column in sets.T]
    assert not any(grid[np.ix_(free[a], free[b])].any() for (a, b), grid in linked.items())
