"""Simulation-based calibration: draw a truth and a corpus from the program, and sample back."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from numpyro import handlers
from numpyro.infer import MCMC

from experiments.benchmarks import extensions as large
from jaxmuto.sampling.diagnostics import align
from jaxmuto.sampling.mcmc import Gibbs
from jaxmuto.topics.extending import topic_posterior
from jaxmuto.topics.model import topics_with_rates
from tests.posterior import FALSE_ALARM, calibration_p_value

REPLICATES, WARM_UP, DRAWS, THINNING = 300, 60, 20, 12
LANGUAGE, DOCUMENT = np.arange(8) % 2, np.arange(64) // 8
RATES = np.array([[1, 0.2, 1, 0], [0.3, 2, 1, 1]], np.float32)
BASE = np.array([[2, 1, 0.5, 1], [0.5, 1, 1, 2]], np.float32)


def own_priors():
    alpha = numpyro.sample("alpha", dist.LogNormal(0, 0.7).expand([2]).to_event())
    scale = numpyro.sample("scale", dist.LogNormal(-0.5, 0.7))
    return {"alpha": alpha[LANGUAGE, None], "smoothing": scale * BASE}


def quantities(sites):
    """Some that do not depend on how the topics are numbered."""
    theta, beta = sites["theta"], sites["beta"]
    own = [sites[name].ravel() for name in ("alpha", "scale") if name in sites]
    return jnp.concatenate([(theta[:2] ** 2).sum(1), theta[0] @ beta, (beta**2).sum()[None], *own])


@pytest.mark.parametrize(
    ("schedule", "priors", "rates"),
    [("collapsed", own_priors, RATES), ("uncollapsed", None, None)],
    ids=["a user's priors", "the paper's model"],
)
def test_the_truth_ranks_uniformly_among_the_draws(schedule, priors, rates):
    default = {} if rates is None else {"language": LANGUAGE, "rates": rates}
    posterior = topic_posterior(np.full((8, 4), 2), 2, 0.5, 0.5, 5, schedule, **default)

    def story():
        given = priors() if priors else {"alpha": 0.5, "smoothing": 0.5}
        topics_with_rates(LANGUAGE, DOCUMENT, default.get("rates", np.ones((2, 4))), 2, **given)

    def replicate(key):
        truth_key, key = jax.random.split(key)
        trace = handlers.trace(handlers.seed(story, truth_key)).get_trace()
        truth, tokens = {name: site["value"] for name, site in trace.items()}, posterior.data.tokens
        words = jnp.where(tokens.number >= 0, truth["pairs"][tokens.number], tokens.word)
        data = posterior.data._replace(tokens=tokens._replace(word=words))
        kernel = Gibbs(posterior._replace(data=data), priors)

        def sweep(state, _):
            state = kernel.sample(state, (), {})
            return state, quantities(state.sites)

        first = kernel.init(key, WARM_UP, None, (), {})
        drawn = jax.lax.scan(sweep, first, length=WARM_UP + DRAWS * THINNING)[1]
        return quantities(truth), drawn[WARM_UP::THINNING]

    keys = jax.random.split(jax.random.PRNGKey(0), REPLICATES)
    truths, draws = map(np.asarray, jax.jit(jax.vmap(replicate))(keys))
    assert calibration_p_value(truths, draws) > FALSE_ALARM
    narrower = (draws + draws.mean(axis=1, keepdims=True)) / 2
    assert calibration_p_value(truths, narrower) < FALSE_ALARM
    # Draws from the prior would be calibrated too, so these must also follow the truth.
    assert np.corrcoef(truths[:, 2], draws[..., 2].mean(axis=1))[0, 1] > 0.5


def test_a_million_tokens_give_the_planted_priors_and_intervals_that_cover():
    counts, theta, beta, rates = large.draw()
    posterior = topic_posterior(counts, large.TOPICS, language=large.LANGUAGE, rates=rates)
    kernel = Gibbs(posterior, large.vague)
    mcmc = MCMC(kernel, num_warmup=200, num_samples=120, thinning=3, progress_bar=False)
    mcmc.run(jax.random.PRNGKey(0))
    samples = jax.device_get(mcmc.get_samples())
    # A potential that float32 cannot resolve freezes the chain, far from the truth.
    assert samples["alpha"].mean() == pytest.approx(large.ALPHA, rel=0.1)
    assert np.log(samples["alpha"]).std() > 1e-3
    order = align(beta, samples["beta"].mean(axis=0)).second
    low, high = np.quantile(samples["theta"][..., order], [0.05, 0.95], axis=0, method="weibull")
    assert 0.8 < np.mean((low < theta) & (theta < high)) < 0.95
