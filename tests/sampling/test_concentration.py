import jax
import numpy as np
from scipy import special, stats

from jaxmuto.sampling import concentration
from tests.posterior import FALSE_ALARM

COUNTS = np.array([[4, 0, 1], [0, 0, 0], [2, 9, 0], [1, 1, 1]])
URNS = concentration.CountHistogram(concentration.histogram(COUNTS, 9), COUNTS.sum(axis=1), 3)


def exact(prior):
    """Without the multinomial coefficients, which ordered draws do not have."""
    rows = COUNTS[COUNTS.any(axis=1)]
    orders = special.gammaln(rows.sum(1) + 1) - special.gammaln(rows + 1).sum(1)
    return (stats.dirichlet_multinomial.logpmf(rows, prior, rows.sum(1)) - orders).sum()


def test_evidence_is_the_dirichlet_multinomial():
    np.testing.assert_allclose(concentration.log_evidence(URNS, 0.3), exact([0.3] * 3), rtol=1e-5)
    prior = np.array([0.1, 2, 0.5])
    np.testing.assert_allclose(
        concentration.dirichlet_multinomial(COUNTS, prior), exact(prior), 1e-5
    )


def test_resampling_reaches_the_posterior():
    def chain(key):
        def step(value, key):
            return concentration.resample(key, URNS, value), None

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
