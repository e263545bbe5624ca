"""Document covariates on topic shares: NUTS for the effects, the Gibbs kernel for the topics.

The corpus is drawn from MuTo's program with a planted effect, which the posterior recovers.
"""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC
from scipy import sparse

from jaxmuto.sampling.mcmc import Gibbs
from jaxmuto.topics.extending import topic_posterior
from jaxmuto.topics.model import muto

TOPICS, PAIRS, DOCUMENTS, LENGTH = 3, 30, 400, 120
PLANTED = np.array([1.0, 0.0, -1.0])
RANDOM = np.random.default_rng(0)


def priors(covariate):
    """The change to the model: each topic's prior weight is log-linear in the covariate."""
    effect = numpyro.sample("effect", dist.Normal(0, 1).expand([TOPICS]).to_event())
    return {"alpha": 0.5 * jnp.exp(covariate[:, None] * effect)}


def draw_counts(covariate, beta):
    """Documents x pairs under the planted effect. Words past the pairs are background."""
    document = np.repeat(np.arange(DOCUMENTS), LENGTH)
    given = {"effect": PLANTED, "beta": beta, "matching": np.tile(np.arange(PAIRS), (2, 1))}
    with numpyro.handlers.seed(rng_seed=0), numpyro.handlers.condition(data=given):
        language, log_prior = jnp.arange(DOCUMENTS) % 2, np.zeros((PAIRS + 1, PAIRS + 1))
        words = muto(language, document, log_prior, PAIRS, TOPICS, **priors(covariate))
    return sparse.csr_array((np.ones(len(words)), (document, np.asarray(words))))[:, :PAIRS]


def main():
    covariate = RANDOM.choice([-1.0, 1.0], DOCUMENTS)
    beta = RANDOM.dirichlet(np.full(PAIRS, 0.1), TOPICS)
    posterior = topic_posterior(draw_counts(covariate, beta), TOPICS)
    mcmc = MCMC(Gibbs(posterior, priors), num_warmup=200, num_samples=200, progress_bar=False)
    mcmc.run(jax.random.PRNGKey(0), covariate)
    samples = mcmc.get_samples()

    # The sampler numbers the topics in its own way.
    found = (np.sqrt(beta) @ np.sqrt(samples["beta"].mean(0)).T).argmax(axis=1)
    effects = np.asarray(samples["effect"])[:, found]
    for planted, draws in zip(PLANTED, effects.T, strict=True):
        print(f"planted {planted:+.1f}, found {draws.mean():+.2f} ± {draws.std():.2f}")
    return effects


if __name__ == "__main__":
    main()
