from dataclasses import replace
from string import ascii_lowercase

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from scipy import sparse

from jaxmuto.sampling.diagnostics import align
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.settings import TopicSettings
from jaxmuto.topics.variational import Variational, _OrderedELBO


def logistic_normal(bags):
    with numpyro.plate("topics", bags.topics):
        beta = numpyro.sample("beta", dist.Dirichlet(jnp.full(bags.pairs, 0.3)))
    mean = numpyro.sample("mean", dist.Normal(0, 1).expand([bags.topics]).to_event())
    with bags.documents() as rows:
        logits = numpyro.sample("logits", dist.Normal(mean, 2).to_event(1))
        bags.observe(rows, numpyro.deterministic("theta", jax.nn.softmax(logits)), beta)


def test_it_keeps_the_programs_sites_and_its_prior_and_follows_the_rates():
    random, language = np.random.default_rng(0), np.arange(300) % 2
    beta = np.kron(np.eye(3), np.full(4, 0.25))
    rates = np.float32([np.ones(12), np.tile([0.1, 1, 1, 3], 3)])
    theta = np.asarray(jax.nn.softmax(random.normal([2, 0, 0], 2, (300, 3))), float)
    mixes = theta @ beta * rates[language]
    counts = sparse.csr_array(random.multinomial(200, mixes / mixes.sum(1, keepdims=True)))
    e_step = Variational(logistic_normal, steps=1000, batch_size=300).under(language, rates)
    found = e_step(counts, TopicSettings(topics=3), 0)

    pairing = replace(Pairing.certain(np.arange(12)[:, None], [12]), rates=rates)
    topics = found.topics(pairing, language)[0]
    order = align(beta, topics).second
    np.testing.assert_allclose(topics[order], beta, atol=0.03)
    sites = found.sites.sites
    assert sites.keys() == {"mean", "logits"} and sites["mean"].shape == (1, 200, 3)
    contrasts = sites["mean"][0][:, order] @ [1, -0.5, -0.5]
    assert abs(contrasts.mean() - 2) < 0.5 and 0.05 < contrasts.std() < 0.4
    alpha = found.prior("alpha")[0].mean(axis=0)[order]
    np.testing.assert_allclose(alpha / alpha.sum(), theta.mean(axis=0), atol=0.06)
    spread = (1 - (theta.mean(0) ** 2).sum()) / (alpha.sum() + 1)
    np.testing.assert_allclose(spread, theta.var(0).sum(), rtol=0.2)


def test_the_bound_is_summed_in_one_order_in_every_process():
    terms = np.float32(np.random.default_rng(0).normal(size=26) * 10.0 ** (np.arange(26) % 9))

    def program():
        for name, term in zip(ascii_lowercase, terms, strict=True):
            numpyro.factor(name, jnp.asarray(term))

    loss = _OrderedELBO(sum_sites=False).loss(jax.random.PRNGKey(0), {}, program, lambda: None)
    assert loss == -terms.cumsum()[-1] != -terms[::-1].cumsum()[-1]
