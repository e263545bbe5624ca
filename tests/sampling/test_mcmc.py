import pickle

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from numpyro.infer import MCMC, Predictive, log_likelihood

from jaxmuto.errors import InputError
from jaxmuto.sampling.mcmc import Gibbs, ModelPosterior
from tests.sampling import toy

POSTERIOR = ModelPosterior(toy.Model(toy.Kernel()), toy.corpus(1)._replace(number=np.arange(12)))


def run(kernel, *arguments, key=None, samples=500, **options):
    mcmc = MCMC(kernel, num_warmup=100, num_samples=samples, progress_bar=False, **options)
    key = jax.random.PRNGKey(0) if key is None else key
    mcmc.run(key, *arguments, extra_fields=("diverging", "num_steps", "adapt_state.step_size"))
    return mcmc


@pytest.fixture(scope="module")
def mcmc():
    return run(Gibbs(POSTERIOR, toy.priors), 1.5, num_chains=2, chain_method="vectorized")


def test_nuts_reports_its_statistics(mcmc):
    fields = mcmc.get_extra_fields()
    assert fields["diverging"].shape == (1000,) and fields["diverging"].mean() < 0.02
    assert (
        fields["num_steps"].min() >= 1 and len(set(fields["adapt_state.step_size"].tolist())) == 2
    )


def test_a_run_is_pickled(mcmc):
    copy = pickle.loads(pickle.dumps(mcmc))
    np.testing.assert_equal(jax.device_get(copy.get_samples()), jax.device_get(mcmc.get_samples()))
    jax.eval_shape(lambda state: copy.sampler.sample(state, (1.5,), {}), copy.last_state)


def test_arviz_takes_a_run(mcmc):
    tree = pytest.importorskip("arviz").from_numpyro(mcmc, log_likelihood=True)
    assert tree.posterior["theta"].shape == (2, 500, 3, 2) and "diverging" in tree.sample_stats
    assert tree.log_likelihood["words"].shape == (2, 500, 12)
    np.testing.assert_array_equal(tree.observed_data["words"], toy.WORDS)


def test_the_model_predicts_new_words_and_scores_the_old(mcmc):
    samples = mcmc.get_samples()
    chances = (np.asarray(samples["theta"]) @ toy.TOPICS)[:, toy.DOCUMENT]
    words = Predictive(mcmc.sampler.model, samples)(jax.random.key(0))["words"]
    np.testing.assert_allclose(words.mean(0), chances[..., 1].mean(0), atol=0.07)
    scores = log_likelihood(mcmc.sampler.model, samples)["words"]
    np.testing.assert_allclose(np.exp(scores), chances[:, np.arange(12), toy.WORDS], 1e-4)


def test_it_runs_in_64_bits_with_any_key_and_numpyros_own_tuning(mcmc):
    with jax.enable_x64(), jax.numpy_rank_promotion("raise"), jax.default_prng_impl("rbg"):
        kernel = Gibbs(POSTERIOR, toy.priors, dense_mass=True)
        other = run(kernel, jax.numpy.array(1.5), key=jax.random.key(0), samples=2000)
    logs = [np.log(own.get_samples()["alpha"]) for own in (mcmc, other)]
    assert abs(logs[0].mean() - logs[1].mean()) < 0.4 and abs(logs[0].std() - logs[1].std()) < 0.3


@pytest.mark.parametrize("method", ["sequential", "parallel"])
def test_chains_run_without_a_program_and_resume(method):
    if method == "parallel" and jax.local_device_count() < 2:
        pytest.skip("parallel chains need two accelerators")
    mcmc = MCMC(Gibbs(POSTERIOR), num_warmup=9, num_samples=500, num_chains=2, chain_method=method)
    mcmc.progress_bar = False
    mcmc.run(jax.random.key(0), extra_fields=("diverging",))
    first = np.asarray(mcmc.get_samples(group_by_chain=True)["theta"])[..., 0]
    assert not np.array_equal(*first) and not mcmc.get_extra_fields()["diverging"].any()
    assert first[..., 0].mean() > 0.7 and first[..., 1].mean() < 0.3
    mcmc = pickle.loads(pickle.dumps(mcmc))
    mcmc.post_warmup_state = mcmc.last_state
    mcmc.run(mcmc.last_state.rng_key)
    assert mcmc.last_state.sweep.tolist() == [1009, 1009]


@pytest.mark.parametrize(
    ("name", "site", "message"),
    [("alpah", "a", "did you mean 'alpha'"), ("alpha", "theta", "site named 'theta' already")],
)
def test_a_misspelt_prior_and_a_taken_name_are_refused(name, site, message):
    with pytest.raises(InputError, match=message):
        run(Gibbs(POSTERIOR, lambda: {name: numpyro.sample(site, dist.Exponential())}))
