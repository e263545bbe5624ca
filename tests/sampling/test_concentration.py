import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from jaxmuto.sampling import concentration
from jaxmuto.sampling.concentration import CountHistogram, DirichletCounts
from tests.posterior import FALSE_ALARM

COUNTS = np.array([[4, 0, 1], [0, 0, 0], [2, 9, 0], [1, 1, 1]])
TALLIES = CountHistogram(concentration.histogram(COUNTS, 9), COUNTS.sum(axis=1), 3)


def exact(prior):
    """Without the multinomial coefficients, which ordered draws do not have."""
    rows = COUNTS[COUNTS.any(axis=1)]
    orders = special.gammaln(rows.sum(1) + 1) - special.gammaln(rows + 1).sum(1)
    return (stats.dirichlet_multinomial.logpmf(rows, prior, rows.sum(1)) - orders).sum()


def test_evidence_is_the_dirichlet_multinomial():
    np.testing.assert_allclose(concentration.log_evidence(TALLIES, 0.3), exact([0.3] * 3), 1e-5)
    prior, reference = np.array([0.1, 2, 0.5]), np.array(0.3)
    for counts in (DirichletCounts(COUNTS), DirichletCounts(COUNTS.T, 0)):
        found = jax.jit(counts.__call__)(prior if counts.axis else prior[:, None], reference)
        np.testing.assert_allclose(found, exact(prior) - exact([0.3] * 3), 1e-5)


ratio = jax.jit(concentration.log_rising_ratio)


@given(st.integers(0, 10**6), st.floats(-20, 6), st.floats(-3, 3), st.sampled_from([1, 1e-3]))
def test_a_cells_error_is_relative_to_the_change_in_its_prior(count, log_prior, step, scale):
    old, new = np.float32(np.exp([log_prior, log_prior + step * scale]))
    expected = np.log1p((float(new) - float(old)) / (float(old) + np.arange(count))).sum()
    tolerance = 2e-5 * (abs(expected) + abs(new - old)) + 1e-8
    assert abs(ratio(count, new, old) - expected) < tolerance


def test_the_evidence_of_a_million_tokens_keeps_a_step_of_one_deviation():
    random = np.random.default_rng(0)
    counts = random.multinomial(250, random.dirichlet(np.full(50, 0.3), 4000))
    old, new = np.float32([0.3, 0.301])
    at = [stats.dirichlet_multinomial.logpmf(counts, [float(x)] * 50, 250) for x in (new, old)]
    found = jax.jit(lambda counts: DirichletCounts(counts)(new, old))(counts)
    assert abs(found - (at[0] - at[1]).sum()) < 0.005


def test_a_short_histogram_and_a_flat_prior_find_the_concentration_of_large_counts():
    random = np.random.default_rng(0)
    counts = random.multinomial(10_000, random.dirichlet(np.full(8, 0.3), 100))
    counts = np.vstack([np.pad(counts, ((0, 0), (0, 2))), 50 * np.eye(10, dtype=int)])

    def step(value, key):
        tallies = CountHistogram.of(counts, np.array([8] * 100 + [1] * 10))
        return (concentration.resample(key, tallies, value, concentration.flat_prior),) * 2

    drawn = jax.lax.scan(step, np.float32(500), jax.random.split(jax.random.PRNGKey(0), 500))[1]
    grid = np.linspace(0.2, 0.4, 200)
    logs = [
        stats.dirichlet_multinomial.logpmf(counts[:100, :8], [x] * 8, 10_000).sum() for x in grid
    ]
    ranks = np.interp(drawn[50::3], grid, special.softmax(logs).cumsum())
    assert stats.kstest(ranks, "uniform").pvalue > FALSE_ALARM


def test_resampling_reaches_the_posterior():
    def chain(key):
        def step(value, key):
            return concentration.resample(key, TALLIES, value), None

        return jax.lax.scan(step, np.float32(1), jax.random.split(key, 40))[0]

    drawn = np.log(jax.jit(jax.vmap(chain))(jax.random.split(jax.random.PRNGKey(0), 2000)))
    grid = np.linspace(-9, 7, 1000)
    prior = stats.norm.logpdf(grid, concentration.LOG_PRIOR_MEAN, concentration.LOG_PRIOR_SCALE)
    likelihood = np.array([exact([value] * 3) for value in np.exp(grid)])

    def p_value(log_density):
        return stats.kstest(
            drawn, lambda x: np.interp(x, grid, special.softmax(log_density).cumsum())
        )[1]

    assert p_value(prior + likelihood) > FALSE_ALARM > p_value(likelihood)
