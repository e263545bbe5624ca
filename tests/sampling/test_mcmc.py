import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from numpyro.infer import MCMC
from scipy import special, stats

from experiments.examples import covariates, hierarchical_tagger
from jaxmuto.errors import InputError
from jaxmuto.sampling.mcmc import Gibbs
from jaxmuto.tagging.extending import tag_posterior
from jaxmuto.topics.extending import topic_posterior
from tests.posterior import FALSE_ALARM
from tests.topics.enumerated import ALPHA, COUNTS, DOCUMENT, PAIR, SMOOTHING, STATES, log_posterior

KEY = jax.random.PRNGKey(0)


def run(kernel, samples, **options):
    mcmc = MCMC(kernel, num_warmup=100, num_samples=samples, progress_bar=False, **options)
    mcmc.run(KEY)
    return mcmc


@pytest.fixture(scope="module")
def toy():
    return topic_posterior(COUNTS, 2, ALPHA, SMOOTHING)


@pytest.mark.parametrize("method", ["sequential", "vectorized", "parallel"])
def test_chains_under_mcmc_sample_the_enumerated_posterior(toy, method):
    if method == "parallel" and jax.local_device_count() < 2:
        pytest.skip("parallel chains need two accelerators")
    mcmc = run(Gibbs(toy), 10_000, num_chains=2, chain_method=method, thinning=10)
    theta = np.asarray(mcmc.get_samples(group_by_chain=True)["theta"])
    assert theta.shape == (2, 1000, 3, 2) and not np.array_equal(*theta)
    in_first_topic = np.rint(theta[..., 0, 0] * (3 + 2 * ALPHA) - ALPHA).astype(int).ravel()
    expected = np.bincount(3 - STATES[:, :3].sum(1), special.softmax(log_posterior()))
    assert stats.chisquare(np.bincount(in_first_topic), 2000 * expected).pvalue > FALSE_ALARM


def test_a_run_resumes_from_its_last_state(toy):
    mcmc = run(Gibbs(toy), 50)
    mcmc.post_warmup_state = mcmc.last_state
    mcmc.run(mcmc.last_state.rng_key)
    assert mcmc.last_state.sweep == 200


def test_nuts_within_gibbs_samples_the_joint_posterior(toy):
    def priors():
        return {"alpha": numpyro.sample("alpha", dist.LogNormal(0, 1.5))}

    drawn = np.log(run(Gibbs(toy, priors), 20_000, thinning=5).get_samples()["alpha"])
    grid = np.linspace(-8, 8, 2000)

    def evidence(urn, item, value):
        table = np.zeros((3, 2, 1))
        np.add.at(table, (urn, item), 1)
        return special.poch(value, table).prod((0, 1)) / special.poch(2 * value, table.sum(1)).prod(
            0
        )

    likelihood = sum(
        evidence(DOCUMENT[:6], z, np.exp(grid)) * evidence(z, PAIR, SMOOTHING) for z in STATES
    )

    def p_value(density):
        return stats.kstest(drawn, lambda x: np.interp(x, grid, density.cumsum() / density.sum()))[
            1
        ]

    prior = stats.norm.pdf(grid, 0, 1.5)
    assert p_value(prior * likelihood) > FALSE_ALARM > p_value(prior)


def test_a_misspelt_prior_is_refused(toy):
    with pytest.raises(InputError, match="did you mean 'alpha'"):
        run(Gibbs(toy, lambda: {"alpah": numpyro.sample("a", dist.Exponential())}), 1)


def test_the_tagger_runs_under_mcmc_with_vectorised_chains():
    posterior = tag_posterior(
        {"en": ["a b c"] * 9}, {"en": {"a": ["X"], "b": ["Y"]}}, method="monolingual"
    )
    tags = run(Gibbs(posterior), 30, num_chains=2, chain_method="vectorized").get_samples()["tags"]
    words = np.asarray(tags)[:, np.asarray(posterior.data.text.numbers) >= 0].reshape(60, 9, 3)
    first, second, unknown = (set(words[..., place].ravel()) for place in range(3))
    assert len(first) == len(second) == 1 and first != second and unknown <= first | second


def test_the_covariates_example_recovers_its_planted_effect():
    effects = covariates.main()
    assert (abs(effects.mean(0) - covariates.PLANTED) < 4 * effects.std(0)).all()
    assert effects.std(0).max() < 0.15


def test_the_hierarchical_example_learns_a_base_from_the_tags():
    posterior, samples = hierarchical_tagger.main()
    tags = np.asarray(samples["tags"][-1])
    bigrams = np.zeros(samples["base"].shape[1:])
    real = np.asarray(posterior.data.text.numbers)[:-1] >= 0
    np.add.at(bigrams, (tags[:-1][real], tags[1:][real]), 1)
    base = np.asarray(samples["base"]).mean(0)
    unseen = (bigrams == 0) & bigrams.any(1)[:, None] & bigrams.any(0)
    assert base[bigrams > 50].mean() > 3 * base[unseen].mean()
