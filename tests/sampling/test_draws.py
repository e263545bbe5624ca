import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.extend.random import threefry_2x32
from scipy import special, stats

from jaxmuto.sampling import draws, gamma
from tests.posterior import FALSE_ALARM, fit_p_value

KEY = jax.random.PRNGKey(7)
DRAWS = 100_000
log_gamma = jax.jit(draws.log_gamma)


def test_threefry_is_the_published_function():
    counters = np.arange(5, dtype=np.uint32)
    expected = threefry_2x32(KEY, np.append(counters, np.full(5, 3, np.uint32)))
    np.testing.assert_array_equal(
        np.concatenate(jax.jit(draws.threefry)(KEY, counters, 3)), expected
    )


def test_uniforms_are_uniform_and_inside_the_interval():
    drawn = np.asarray(jax.jit(draws.uniform)(KEY, np.arange(DRAWS)))
    assert drawn.min() > 0 and drawn.max() < 1
    assert stats.kstest(drawn, "uniform").pvalue > FALSE_ALARM


def gamma_p_value(logs, shape):
    # Where x underflows, the distribution function is x^a / Gamma(a + 1).
    tail = np.exp(np.minimum(shape * logs - special.gammaln(shape + 1), 0))
    ranks = np.where(logs < -50, tail, special.gammainc(shape, np.exp(logs)))
    return stats.kstest(ranks, "uniform").pvalue


@pytest.mark.parametrize("shape", [1e-12, 1e-6, 0.01, 0.5, 0.999, 1.0, 2.3, 50.0, 1e4, 1e6])
def test_gamma_draws_follow_their_law(shape):
    logs = np.asarray(log_gamma(KEY, np.full(DRAWS, shape, np.float32)), np.float64)
    assert gamma_p_value(logs, shape) > FALSE_ALARM


@pytest.mark.parametrize("shape", [1, 1.01, 1.1, 1.5, 2, 3.3, 10, 100, 1e4, 1e6])
def test_gamma_quantiles_are_as_close_as_float32_allows(shape):
    ends = (np.arange(1000) + 0.5) * 2.0**-23
    ranks = np.float32(np.concatenate([ends, np.linspace(0, 1, 10_001)[1:-1], 1 - ends]))
    logs = np.float64(jax.jit(gamma.log_quantile)(ranks, np.full_like(ranks, shape)))
    found = special.gammainc(np.float32(shape).item(), np.exp(logs))
    rounding = shape**0.5 * np.spacing(np.float32(np.log(shape) + 1))
    assert np.abs(found - ranks).max() < 1e-6 + rounding
    tails = np.minimum(found, 1 - found) / np.minimum(ranks, 1 - ranks)
    np.testing.assert_allclose(tails, 1, rtol=0.01)


def test_the_gamma_test_rejects_the_cube_root_approximation():
    normal = np.random.default_rng(0).normal(size=DRAWS)
    proposals = 2 / 3 * np.maximum(1 + normal / 6**0.5, 1e-9) ** 3
    assert gamma_p_value(np.log(proposals), 1.0) < FALSE_ALARM


def test_a_gamma_draw_depends_on_its_counter_alone():
    shapes, counters = np.linspace(0.1, 3, 500, dtype=np.float32), np.arange(500)
    whole = log_gamma(KEY, shapes, counters)
    np.testing.assert_array_equal(log_gamma(KEY, shapes[:99:-1], counters[:99:-1]), whole[:99:-1])


def test_tiny_dirichlets_pick_a_corner_in_proportion():
    prior = np.tile(np.float32([1e-9, 0, 3e-9]), (20_000, 1))
    drawn = np.asarray(jax.jit(draws.dirichlet)(KEY, prior))
    np.testing.assert_allclose(drawn.sum(axis=1), 1, rtol=1e-6)
    assert not drawn[:, 1].any()
    assert stats.binomtest(int((drawn[:, 0] > 0.5).sum()), len(drawn), 0.25).pvalue > FALSE_ALARM


@pytest.mark.parametrize("scale", [1.0, 1e-30])
def test_categorical_draws_follow_their_weights(scale):
    weights = np.array([0, 5, 0.01, 0, 2, 1, 0])
    draw = jax.jit(lambda w: draws.categorical(draws.uniform(KEY, jnp.arange(DRAWS)), list(w)))
    with np.errstate(divide="ignore"):
        assert fit_p_value(np.asarray(draw(weights * scale)), np.log(weights)) > FALSE_ALARM


@jax.jit
def at_the_ends(weights):
    return draws.categorical(jnp.array([0, 2.0**-24, 1 - 2.0**-24, 1]), list(weights))


@given(st.lists(st.sampled_from([0, 1e-30, 0.1, 1, 1e20]), min_size=6, max_size=6).filter(any))
def test_no_uniform_picks_a_class_of_weight_zero(weights):
    assert all(weights[chosen] > 0 for chosen in at_the_ends(np.float32(weights)))
