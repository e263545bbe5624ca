"""MuTo's topics as a posterior for `sampling.mcmc.Gibbs`."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jaxtyping import Array
from scipy import sparse

from jaxmuto.sampling.concentration import dirichlet_multinomial
from jaxmuto.sampling.devices import SHARDS, device_mesh
from jaxmuto.sampling.mcmc import Posterior
from jaxmuto.text.documents import Source
from jaxmuto.topics.estimator import MuTo
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.sampler.estep import EStep
from jaxmuto.topics.sampler.kernels import TopicData, TopicState
from jaxmuto.topics.settings import Schedule


def pair_counts(model: MuTo, sources: Mapping[str, Source]) -> sparse.csr_array:
    """Documents x the model's pairs, weighted as in the fit, one language after another."""
    blocks = [model.fitted.pair_counts(*model.encode(own, label)) for label, own in sources.items()]
    return sparse.vstack(blocks, format="csr")


def topic_posterior(
    counts: sparse.csr_array,
    topics: int,
    alpha: float = 0.1,
    smoothing: float = 0.1,
    warm_sweeps: int = 0,
    schedule: Schedule = "auto",
) -> Posterior:
    """The topics of documents x pairs `counts`.

    A program may replace `alpha`, with anything that broadcasts to documents x topics, and
    `smoothing`, the paper's lambda, with a number. The sites are the means of theta and of beta
    given the sweep's assignments. `warm_sweeps` must not outlast the warm-up of `MCMC`.
    """
    counts, pairs = sparse.csr_array(counts), counts.shape[1]
    mesh = Mesh(np.array(device_mesh().local_devices[:1]), (SHARDS,))
    sampler = EStep(counts, topics, pairs, mesh, schedule=schedule, keep_order=True)
    pairing = Pairing.unweighted(np.arange(pairs)[:, None], [pairs])
    data = sampler.data(pairing, alpha, smoothing, warm_sweeps)
    kernel = sampler.kernel

    def log_evidence(state: TopicState, data: TopicData) -> Array:
        in_documents = dirichlet_multinomial(kernel.table(state.document_counts), data.alpha)
        return in_documents + dirichlet_multinomial(state.pair_counts, data.smoothing, axis=0)

    def sites(state: TopicState, data: TopicData) -> dict[str, Array]:
        theta = kernel.table(state.document_counts) + data.alpha
        beta = state.pair_counts.T + data.smoothing
        masses = {"theta": theta, "beta": beta}
        return {name: mass / jnp.sum(mass, axis=1, keepdims=True) for name, mass in masses.items()}

    data = data._replace(tokens=jax.tree.map(lambda slots: slots[0], data.tokens))
    return Posterior(kernel, data, ("alpha", "smoothing"), log_evidence, sites)
