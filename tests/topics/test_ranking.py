import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.topics.ranking import among_best, top

VALUES = [-np.inf, -7, -0.5, -0.0, 0.0, 1e-30, 2, 3]


@given(st.integers(0, 1000), st.integers(-1, 9))
def test_top_is_a_stable_sort(seed, count):
    values = np.random.default_rng(seed).choice(VALUES, size=(3, 7))
    expected = np.argsort(-values, kind="stable")[:, : max(count, 0)]
    assert np.array_equal(top(values, count), expected)
    assert np.array_equal(top(values.T.copy().T, count), expected)


@given(st.lists(st.tuples(st.sampled_from([0, 1, 9]), st.sampled_from(VALUES))), st.integers(0, 3))
def test_an_item_is_among_the_best_if_few_of_its_group_are_ahead(items, count):
    ahead = [
        sum(g == group and (v, -j) > (value, -i) for j, (g, v) in enumerate(items))
        for i, (group, value) in enumerate(items)
    ]
    groups, values = np.reshape(items, (-1, 2)).T
    assert among_best(groups.astype(int), values, count).tolist() == [n < count for n in ahead]
