from itertools import product

import jax
import numpy as np
import pytest

from jaxmuto.tagging.alignment.hmm import forward_backward, model_one

WIDTH = 4
LENGTHS = [(4, 4), (3, 2), (1, 4), (4, 1), (1, 1)]


def enumerated(emit, unlinked, moves, null_restarts=False):
    """Link posteriors, summed over every alignment. Source position -1 is "unlinked"."""
    targets, sources = emit.shape
    moves = moves[:, :sources] / moves[:, :sources].sum(axis=1, keepdims=True)
    posterior = np.zeros((targets, sources + 1))
    for alignment in product(range(-1, sources), repeat=targets):
        weight, state = 1.0, -1
        for target, source in enumerate(alignment):
            weight *= (
                unlinked[target] if source < 0 else moves[state, source] * emit[target, source]
            )
            state = source if source >= 0 or null_restarts else state
        posterior[np.arange(targets), alignment] += weight
    return posterior[:, :-1] / posterior[0].sum()


def padded_batch(seed):
    rng = np.random.default_rng(seed)
    targets, sources = (np.arange(WIDTH)[:, None] < length for length in np.transpose(LENGTHS))
    emit = rng.exponential(size=(WIDTH, WIDTH, len(LENGTHS))) * targets[:, None] * sources
    unlinked = np.where(targets, rng.uniform(0.1, 1, targets.shape), 1)
    return emit, unlinked, sources, rng.exponential(size=(WIDTH + 1, WIDTH))


def distance(found, emit, unlinked, moves, **options):
    expected = np.zeros_like(emit)
    for lane, (targets, sources) in enumerate(LENGTHS):
        own = np.s_[:targets, :sources, lane]
        expected[own] = enumerated(emit[own], unlinked[:targets, lane], moves, **options)
    return np.abs(found - expected).max()


@pytest.mark.parametrize("seed", range(3))
def test_forward_backward_matches_enumeration_and_not_a_wrong_model(seed):
    emit, unlinked, present, moves = padded_batch(seed)
    found = jax.jit(forward_backward)(emit, unlinked, present, moves)
    assert distance(found, emit, unlinked, moves) < 1e-5
    assert distance(found, emit, unlinked, moves, null_restarts=True) > 1e-2


def test_model_one_is_the_hmm_with_uniform_moves():
    emit, unlinked, present, moves = padded_batch(0)
    found = jax.jit(model_one)(emit / present.sum(axis=0), unlinked)
    assert distance(found, emit, unlinked, np.ones_like(moves)) < 1e-5


def test_a_long_sentence_with_extreme_weights_stays_finite():
    emit = 10 ** np.random.default_rng(0).uniform(-8, 8, (128, 128, 1))
    moves = np.eye(129, 128, 1) + 1e-3
    found = jax.jit(forward_backward)(emit, np.full((128, 1), 0.1), np.ones((128, 1), bool), moves)
    np.testing.assert_allclose(found.sum(axis=1), 1, atol=1e-3)
