"""MuTo's topics as a posterior for `sampling.mcmc.Gibbs`."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jaxtyping import Array
from scipy import sparse

from jaxmuto.sampling import draws
from jaxmuto.sampling.concentration import DirichletCounts
from jaxmuto.sampling.devices import SHARDS, device_mesh
from jaxmuto.sampling.mcmc import ModelPosterior
from jaxmuto.sampling.priors import Extensible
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
    warm_sweeps: int = 100,
    schedule: Schedule = "auto",
) -> ModelPosterior:
    """The topics of documents x pairs `counts`.

    A program may replace `alpha`, with anything that broadcasts to documents x topics, and
    `smoothing`, the paper's lambda, with a number. The sites are the means of theta and of beta
    given the sweep's assignments. `warm_sweeps` must not outlast the warm-up of `MCMC`.
    """
    counts = sparse.csr_array(counts)
    pairs = counts.shape[1]
    mesh = Mesh(np.array(device_mesh().local_devices[:1]), (SHARDS,))
    sampler = EStep(counts, topics, pairs, mesh, schedule=schedule, keep_order=True)
    pairing = Pairing.certain(np.arange(pairs)[:, None], [pairs])
    data = sampler.data(pairing, alpha, smoothing, warm_sweeps)
    data = data._replace(tokens=jax.tree.map(lambda slots: slots[0], data.tokens))
    return ModelPosterior(ExtensibleTopics(sampler.kernel), data)


class ExtensibleTopics(Extensible):
    """MuTo's topics given the matching."""

    def prior_shapes(self, data: TopicData) -> dict[str, tuple[int, ...]]:
        return {"alpha": (len(data.lengths), self.kernel.topics), "smoothing": ()}

    def evidence(self, state: TopicState, data: TopicData) -> dict[str, DirichletCounts]:
        return {
            "alpha": DirichletCounts(self.kernel.table(state.document_counts)),
            "smoothing": DirichletCounts(state.pair_counts.T),
        }

    def warm_for(self, data: TopicData, sweeps: int) -> TopicData:
        return data._replace(warm_sweeps=jnp.minimum(data.warm_sweeps, sweeps))

    def sites(self, key: Array, state: TopicState, data: TopicData) -> dict[str, Array]:
        theta = self.kernel.table(state.document_counts) + data.alpha
        beta = state.pair_counts.T + data.smoothing
        keys = jax.random.split(key)
        return {"theta": draws.dirichlet(keys[0], theta), "beta": draws.dirichlet(keys[1], beta)}
