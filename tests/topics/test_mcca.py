import numpy as np
import pytest
from scipy import linalg, sparse

from jaxmuto.errors import InputError
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.priors import mcca
from tests.topics import toy

ALL = slice(None)


def test_the_dual_form_is_ridge_cca():
    random = np.random.default_rng(0)
    x = random.normal(size=(40, 5))
    y = x[:, :4] @ random.normal(size=(4, 4)) + random.normal(size=(40, 4))
    pairs = Edges.of([(i, i) for i in range(30)])
    a, b = mcca.canonical_points([sparse.csr_array(x), sparse.csr_array(y)], pairs)
    x, y = x - x[:30].mean(axis=0), y - y[:30].mean(axis=0)
    first, second = (
        linalg.inv(z[:30].T @ z[:30] + mcca.RIDGE * np.eye(z.shape[1])) for z in (x, y)
    )
    np.testing.assert_allclose(a @ b.T, x @ first @ x[:30].T @ y[:30] @ second @ y.T, atol=1e-5)


def test_features_are_substrings_and_neighbours_within_a_document():
    assert sorted(mcca.spelling_features(["aa"]).data) == [1, 1, 1, 1, 1, 2, 2]
    side = toy.sides({"en": ["a b c d", "e"], "de": ["x"]})[0]
    near = mcca.context_features(side).toarray()
    assert near[[0, 3, 4]].tolist() == [[0, 1, 1, 0, 0], [0, 1, 1, 0, 0], [0] * 5]


def walks(seed, spell):
    """Each word is followed by one of its own few successors."""
    successors = np.random.default_rng(9).permuted(np.tile(np.arange(120), (3, 1)), axis=1).T
    random = np.random.default_rng(seed)
    steps = [random.integers(120, size=400)]
    for _ in range(30):
        steps.append(successors[steps[-1], random.integers(3, size=400)])
    return [[spell(word) for word in row] for row in np.transpose(steps).tolist()]


def test_contexts_carry_a_seed_to_words_that_share_no_letter():
    spellers = {
        "qaa": lambda w: chr(0x4E00 + w),
        "qab": lambda w: chr((0x4E00 if w % 3 == 0 else 0x5E00) + w),
    }
    sources = {name: walks(seed, spell) for seed, (name, spell) in enumerate(spellers.items())}
    first, second = toy.sides(sources)
    prior = mcca.MCCAPrior(first, second, Edges.of([]))
    unseeded = [w for w in range(120) if w % 3]
    rows = [first.index[spellers["qaa"](w)] for w in unseeded]
    columns = [second.index[spellers["qab"](w)] for w in unseeded]
    weights = prior.log_weights(ALL, ALL)
    assert (weights[rows].argmax(axis=1) == columns).mean() > 0.6
    assert (weights <= 0).all()
    assert prior.evidence(ALL, ALL)[rows, columns].mean() > 5 > 2 > prior.evidence(ALL, ALL).mean()
    np.testing.assert_allclose(prior.log_weights(slice(5, 9), ALL), weights[5:9], atol=0.02)


def test_without_a_seed_it_says_what_to_supply():
    sides = toy.sides({"en": ["a b c"], "de": ["x y z"]})
    with pytest.raises(InputError, match="--pin"):
        mcca.MCCAPrior(*sides, Edges.of([]))
    prior = mcca.MCCAPrior(*sides, Edges.of([(0, 0), (1, 1)]))
    assert np.isfinite(prior.log_weights(ALL, ALL)).all()
