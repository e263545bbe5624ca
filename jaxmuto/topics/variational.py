"""An E-step by stochastic variational inference, for programs that the Gibbs kernels do not fit."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import optax
from jaxtyping import Array, Float, Int
from numpyro import handlers
from numpyro.infer import SVI, Trace_ELBO, init_to_uniform
from numpyro.infer.autoguide import AutoNormal
from numpyro.infer.util import constrain_fn
from scipy import sparse

from jaxmuto.errors import InputError
from jaxmuto.topics.sampler.estep import Estimates
from jaxmuto.topics.settings import TopicSettings

_TRACE_POINTS = 20
_LOCATION = "_auto_loc"


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Bags:
    """Each document's distinct pairs with their counts, padded with counts of 0."""

    pair: Int[Array, "documents width"]
    count: Float[Array, "documents width"]
    pairs: int = field(metadata={"static": True})
    topics: int = field(metadata={"static": True})
    batch_size: int = field(metadata={"static": True})

    def documents(self) -> numpyro.plate:
        """The plate of documents, which yields the rows of this step's minibatch."""
        return numpyro.plate("documents", len(self.pair), subsample_size=self.batch_size)

    def observe(
        self,
        rows: Int[Array, " batch"],
        theta: Float[Array, "batch topics"],
        beta: Float[Array, "topics pairs"],
    ) -> None:
        """Inside the plate: the likelihood of the minibatch, each token's topic summed out."""
        chances = jnp.take_along_axis(
            jnp.matmul(theta, beta, precision="highest"), self.pair[rows], 1
        )
        numpyro.factor("pairs", (self.count[rows] * jnp.log(chances)).sum(axis=1))


def summed_out(bags: Bags, alpha: float = 0.3, smoothing: float = 0.3) -> None:
    """MuTo's topics given the matching. Copy and change it; keep the sites `theta` and `beta`."""
    with numpyro.plate("topics", bags.topics):
        beta = numpyro.sample("beta", dist.Dirichlet(jnp.full(bags.pairs, smoothing)))
    with bags.documents() as rows:
        theta = numpyro.sample("theta", dist.Dirichlet(jnp.full(bags.topics, alpha)))
        bags.observe(rows, jnp.asarray(theta), jnp.asarray(beta))


@dataclass(frozen=True)
class Variational:
    """Fits `program` with a mean-field normal guide. Pass it to `MuTo.fit` as `e_step`."""

    program: Callable[[Bags], None] = summed_out
    optimizer: optax.GradientTransformation = field(default_factory=lambda: optax.adam(0.05))
    steps: int = 2000
    batch_size: int = 256

    def __call__(self, counts: sparse.csr_array, settings: TopicSettings, stage: int) -> Estimates:
        """Estimates from documents x pairs, as those of one chain."""
        bags = _bags(counts, settings.topics, min(self.batch_size, counts.shape[0]))
        guide = AutoNormal(
            self.program, init_loc_fn=init_to_uniform(radius=0.5), create_plates=Bags.documents
        )
        key = jax.random.fold_in(jax.random.PRNGKey(settings.seed), stage)
        svi = SVI(self.program, guide, self.optimizer, Trace_ELBO())
        fit = svi.run(key, self.steps, bags, progress_bar=False, stable_update=True)

        # Run once more on every document, since the sites may be functions of other sites.
        medians = {n.removesuffix(_LOCATION): x for n, x in fit.params.items() if _LOCATION in n}
        whole = replace(bags, batch_size=counts.shape[0])
        program = handlers.substitute(handlers.seed(self.program, key), fit.params)
        found = constrain_fn(program, (whole,), {}, medians, return_deterministic=True)
        if missing := {"theta", "beta"} - found.keys():
            raise InputError(f"the program has no site named {missing.pop()!r}")
        theta, beta = (np.asarray(found[name]) for name in ("theta", "beta"))

        in_documents = theta * np.maximum(counts.sum(axis=1), 1)[:, None].astype(np.float32)
        parts = np.array_split(np.asarray(fit.losses), min(_TRACE_POINTS, self.steps))
        bound = np.array([-np.nanmean(part) for part in parts]) / counts.sum()
        return Estimates(
            in_documents[None],
            (beta.T * in_documents.sum(axis=0))[None],
            np.array([settings.alpha_per_topic], np.float32),
            np.array([1e-6], np.float32),  # The program's own prior has smoothed beta already.
            np.cumsum([len(part) for part in parts]),
            {"log_joint": bound[None]},
        )


def _bags(counts: sparse.csr_array, topics: int, batch_size: int) -> Bags:
    widths = np.diff(counts.indptr)
    filled = np.arange(widths.max()) < widths[:, None]
    pair, count = np.zeros(filled.shape, np.int32), np.zeros(filled.shape, np.float32)
    pair[filled], count[filled] = counts.indices, counts.data
    return Bags(jnp.asarray(pair), jnp.asarray(count), counts.shape[1], topics, batch_size)
