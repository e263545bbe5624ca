"""A hierarchical prior for the tagger: the languages share a base for their transitions.

NUTS samples the base and how closely each language follows it; the Gibbs kernel samples the tags.
"""

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC

from jaxmuto.sampling.mcmc import Gibbs
from jaxmuto.tagging.extending import tag_posterior
from jaxmuto.tagging.synthetic import draw_corpus


def priors(allowed):
    """`allowed` marks the trigrams that exist: languages x two earlier tags x the next tag."""
    languages, states = allowed.shape[:2]
    base = numpyro.sample("base", dist.Dirichlet(np.ones((states, states))).to_event())
    strength = numpyro.sample("strength", dist.LogNormal(1, 1).expand([languages]).to_event())
    # Each trigram backs off to the shared distribution of the next tag given the last one.
    return {"transition_prior": allowed * strength[:, None, None, None] * base}


def main():
    corpus = draw_corpus(sentences=200)
    posterior = tag_posterior(corpus.treebanks, corpus.lexicons)
    kernel = Gibbs(posterior, priors, max_tree_depth=4)
    mcmc = MCMC(kernel, num_warmup=50, num_samples=30, progress_bar=False)
    mcmc.run(jax.random.PRNGKey(0), np.asarray(posterior.data.transition_prior) > 0)
    samples = mcmc.get_samples()
    for language, strength in zip(corpus.treebanks, samples["strength"].T, strict=True):
        print(f"{language} follows the shared base with strength {strength.mean():.1f}")
    return posterior, samples


if __name__ == "__main__":
    main()
