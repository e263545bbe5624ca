"""A corpus small enough to enumerate, and its posterior as the NumPyro programs define it."""

import functools
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from numpyro import handlers
from numpyro.infer.util import log_density
from scipy.special import logsumexp

from jaxmuto.sampling.devices import SHARDS, device_mesh
from jaxmuto.sampling.driver import chain_keys, run_chains
from jaxmuto.tagging.distributions import SparseDirichlet
from jaxmuto.tagging.inputs.kernel_data import tag_data
from jaxmuto.tagging.inputs.layout import single_shard
from jaxmuto.tagging.inputs.training_text import TrainingText
from jaxmuto.tagging.settings import TagSettings

CHAINS = 4000
SENTENCES = {"xx": [["a", "b", "a"], ["n"]], "yy": [["c", "d"], ["v"]]}
LEXICONS = {
    "xx": {"a": frozenset("NV"), "n": frozenset("N")},
    "yy": {"c": frozenset("NV"), "v": frozenset("V")},
}
SETS = np.array([[1, 0], [2, 1]])


def one_device():
    return Mesh(device_mesh("cpu").devices[:1], (SHARDS,))


@functools.cache
def toy_data(method):
    """Five ambiguous tokens in two aligned sets, under priors that favour no symmetry."""
    text = TrainingText.create(SENTENCES, LEXICONS, cased=False)
    values = {"superlingual_values": 2} if method in ("product", "paper") else {}
    data = tag_data(text, SETS, TagSettings(method=method, spelling=False, **values))
    random = np.random.default_rng(0)

    def uneven(prior):
        return ((prior > 0) * random.uniform(0.2, 1.2, prior.shape)).astype(np.float32)

    names = ("transition_prior", "emission_prior", "coupling_prior", "background")
    return data._replace(
        **{name: uneven(getattr(data, name)) for name in names}, warm_up=np.int32(0)
    )


def configurations(data):
    """Every choice of the ambiguous tags (N or V) and of the values, as batches of sites."""
    text = single_shard(data).text
    free = np.unique(text.ambiguous)[1:]
    has_values = data.coupling_prior.ndim == 3
    bits = np.array(list(product((0, 1), repeat=len(free) + has_values * len(SETS))))
    forced = data.emission_prior.reshape(-1, data.emission_prior.shape[-1]).argmax(1)[text.words]
    tags = np.tile(np.where(text.numbers < 0, 0, forced), (len(bits), 1))
    tags[:, free] = 1 + 2 * bits[:, : len(free)]
    if not has_values:
        return {"tags": tags}
    return {"tags": tags, "values": np.pad(bits[:, len(free) :], ((0, 0), (0, 2)))}


def last_states(kernel, data, sweeps=80, free=None):
    """The last state of many independent chains, as an index into `configurations`.

    After 15 sweeps the chains still remember their start, and any sampler would be rejected.
    """
    keys = chain_keys(0, CHAINS)
    state = run_chains(kernel, data, keys, sweeps, one_device(), trace_every=sweeps).state
    bits = state.tags[:, 0, np.unique(data.text.ambiguous)[1:] if free is None else free] // 2
    if data.coupling_prior.ndim == 3:
        bits = np.hstack([bits, state.values[:, 0, : len(SETS)]])
    return bits @ 2 ** np.arange(bits.shape[1])[::-1]


def prior_draw(program, data, key):
    """The program's continuous sites, drawn from their priors."""
    trace = handlers.trace(handlers.seed(program, key)).get_trace(data)
    names = {"transitions", "emissions", "superlingual", "sticks", "coupling"} & trace.keys()
    return {name: trace[name]["value"] for name in names}


def conjugate_posterior(program, data):
    """log p(tags, values, words) of each configuration, where the program is conjugate.

    The density is then a product of powers of the parameters, so its gradient gives their Dirichlet
    posterior, and p(z, w) = p(z, w, θ) / p(θ | z, w) at any θ.
    """

    @jax.jit
    def enumerate_all(data, batch):
        drawn = prior_draw(program, data, jax.random.PRNGKey(0))
        even = {name: (x > 0) / jnp.sum(x > 0, -1, keepdims=True) for name, x in drawn.items()}

        def marginal(discrete):
            joint, slopes = jax.value_and_grad(
                lambda parameters: log_density(program, (data,), {}, parameters | discrete)[0]
            )(even)
            for name, x in even.items():
                posterior = SparseDirichlet(jnp.where(x > 0, 1 + x * slopes[name], 0))
                joint -= posterior.log_prob(x).sum()
            return joint

        return jax.vmap(marginal)(batch)

    return np.asarray(enumerate_all(single_shard(data), configurations(data)), np.float64)


def integrated_posterior(program, data, draws=20_000):
    """The same for any program, by averaging over draws of the parameters from their priors."""

    @jax.jit
    def likelihoods(data, batch):
        def one_draw(key):
            parameters = prior_draw(program, data, key)
            return jax.vmap(
                lambda discrete: log_density(
                    handlers.block(
                        handlers.substitute(program, parameters | discrete), hide=list(parameters)
                    ),
                    (data,),
                    {},
                    {},
                )[0]
            )(batch)

        return jax.lax.map(one_draw, jax.random.split(jax.random.PRNGKey(1), draws), batch_size=100)

    return logsumexp(np.asarray(likelihoods(single_shard(data), configurations(data))), axis=0)


def distance(outcomes, log_weights):
    """The total variation between the outcomes' frequencies and a posterior."""
    expected = np.exp(log_weights - logsumexp(log_weights))
    return (
        np.abs(np.bincount(outcomes, minlength=len(expected)) / len(outcomes) - expected).sum() / 2
    )
