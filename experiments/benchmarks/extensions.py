"""A user's priors at a million tokens, against the truth that the corpus was drawn with.

    python -m experiments.benchmarks.extensions [mcmc] [x64] [fit] [variational]

The corpus has 4,000 documents of 250 tokens in two languages, over 2,000 pairs and 20 topics.
"""

import pickle
import sys
import time

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, Predictive, log_likelihood
from scipy import sparse

from experiments.examples import alpha_by_language
from jaxmuto import MuTo, TopicSettings
from jaxmuto.sampling.diagnostics import align
from jaxmuto.sampling.mcmc import Gibbs
from jaxmuto.topics.extending import topic_posterior
from jaxmuto.topics.variational import Variational, summed_out

DOCUMENTS, LENGTH, PAIRS, TOPICS = 4000, 250, 2000, 20
ALPHA, SMOOTHING = 0.3, 0.01
LANGUAGE = np.arange(DOCUMENTS) * 2 // DOCUMENTS


def draw(alphas=(ALPHA, ALPHA), rate_spread=0.5):
    """Counts, with their theta, beta and rates."""
    random = np.random.default_rng(0)
    beta = random.dirichlet(np.full(PAIRS, SMOOTHING), TOPICS)
    theta = np.vstack([random.dirichlet(np.full(TOPICS, own), DOCUMENTS // 2) for own in alphas])
    rates = random.lognormal(0, rate_spread, (2, PAIRS))
    spoken = rates[:, None] * beta
    spoken /= spoken.sum(axis=2, keepdims=True)
    mixes = np.vstack([theta[own == LANGUAGE] @ spoken[own] for own in range(2)])
    return sparse.csr_array(random.multinomial(LENGTH, mixes)), theta, beta, rates


def vague():
    alpha, smoothing = (numpyro.sample(name, dist.LogNormal(0, 2)) for name in ("alpha", "lambda"))
    return {"alpha": alpha, "smoothing": smoothing}


def interval(draws):
    return "{:.4f} to {:.4f}".format(*np.quantile(draws, [0.025, 0.975]))


def mcmc():
    counts, theta, beta, rates = draw()
    kernel = Gibbs(topic_posterior(counts, TOPICS, language=LANGUAGE, rates=rates), vague)
    run = MCMC(kernel, num_warmup=300, num_samples=500, thinning=5, progress_bar=False)
    run.run(jax.random.PRNGKey(0))
    samples = jax.device_get(pickle.loads(pickle.dumps(run)).get_samples())
    print(f"alpha {interval(samples['alpha'])} (truth {ALPHA}), ", end="")
    print(f"lambda {interval(samples['lambda'])} (truth {SMOOTHING})")
    print(f"{run.get_extra_fields()['diverging'].sum()} divergences")
    order = align(beta, samples["beta"].mean(axis=0)).second
    low, high = np.quantile(samples["theta"][..., order], [0.05, 0.95], axis=0, method="weibull")
    print(f"90% intervals of theta cover {np.mean((low < theta) & (theta < high)):.1%}")
    few = {name: values[-3:] for name, values in samples.items()}
    observed = np.repeat(counts.indices, counts.data)
    predicted = np.asarray(Predictive(kernel.model, few)(jax.random.PRNGKey(1))["pairs"])
    frequencies = (np.bincount(own, minlength=PAIRS) for own in (observed, predicted[0]))
    print(
        f"{np.mean(predicted == observed):.1%} of the predicted tokens repeat the corpus's, and "
        f"the frequencies correlate by {np.corrcoef(*frequencies)[0, 1]:.4f}"
    )
    spoken = rates[:, None] * beta / (rates @ beta.T)[..., None]
    true = [np.log(theta[own == LANGUAGE] @ spoken[own] + 1e-300) for own in range(2)]
    print(
        f"log likelihood {np.mean(np.asarray(log_likelihood(kernel.model, few)['pairs'])):.4f} a "
        f"token (truth {counts.multiply(np.vstack(true)).sum() / counts.sum():.4f})"
    )


def x64():
    with jax.enable_x64():
        mcmc()


def fit():
    counts = draw((ALPHA, 0.1), rate_spread=0)[0]
    words = np.array([f"w{pair}" for pair in range(PAIRS)])
    texts = [" ".join(np.repeat(words[row.indices], row.data)) for row in counts]
    sources = {"qaa": texts[: DOCUMENTS // 2], "qab": texts[DOCUMENTS // 2 :]}
    settings = {"tokenized": True, "lambda_per_pair": SMOOTHING, "weigh_terms": False, "chains": 2}
    for method in ("union", "profile"):
        model = MuTo(topics=TOPICS, method=method, **settings)
        model.fit(sources, priors=alpha_by_language.priors)
        found = [interval(own) for own in model.sites["alpha"].T]
        print(
            f"{method}: alpha {found} (truth {ALPHA} and 0.1)", model.site_draws.summary()["r_hat"]
        )


def variational():
    def program(bags):
        alpha = numpyro.sample("alpha", dist.LogNormal(0, 1))
        summed_out(bags, alpha, 0.1)

    counts, _, _, rates = draw()
    found = Variational(program).under(LANGUAGE, rates)(counts, TopicSettings(topics=TOPICS), 0)
    print(f"alpha {interval(found.sites.sites['alpha'])}, and inference uses {found.alpha[0]:.4f}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("mcmc", "x64", "fit", "variational"):
        started = time.process_time()
        globals()[name]()
        print(f"{name}: {time.process_time() - started:.0f} s of processor time", flush=True)
