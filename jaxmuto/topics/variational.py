"""An E-step by stochastic variational inference, for programs that the Gibbs kernels do not fit."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import optax
from jax import lax
from jaxtyping import Array, Float, Int
from numpyro import handlers
from numpyro.infer import SVI, Trace_ELBO, init_to_uniform
from numpyro.infer.autoguide import AutoNormal
from numpyro.infer.util import constrain_fn
from scipy import sparse

from jaxmuto.errors import InputError
from jaxmuto.sampling.log_gammas import LOG_GAMMAS, dirichlet_of, with_log_gammas
from jaxmuto.sampling.priors import Values
from jaxmuto.sampling.sites import SiteDraws, draws_within_memory
from jaxmuto.topics.sampler.estimates import Estimates
from jaxmuto.topics.settings import TopicSettings

_TRACE_POINTS, _MOST_DRAWS, _PRIOR_DRAWS = 20, 200, 100
_LOCATION, _SCALE = "_auto_loc", "_auto_scale"


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Bags:
    """Each document's distinct pairs with their counts, padded with counts of 0."""

    pair: Int[Array, "documents width"]
    count: Float[Array, "documents width"]
    pairs: int = field(metadata={"static": True})
    topics: int = field(metadata={"static": True})
    batch_size: int = field(metadata={"static": True})
    language: Int[Array, " documents"] | None = None
    """Each document's language, as a number."""
    rates: Float[Array, "languages pairs"] | None = None
    """Those of the default model, which `observe` applies."""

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
        product = partial(jnp.matmul, precision="highest")
        if self.rates is not None and self.language is not None:
            # A token's own rate is a constant factor.
            theta = theta / product(self.rates, beta.T)[self.language[rows]]
        chances = jnp.take_along_axis(product(theta, beta), self.pair[rows], 1)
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
    """An E-step that fits a NumPyro program with a mean-field normal guide.

    Pass it to `MuTo.fit` as `e_step`. The model keeps draws of the program's other sites, and
    infers with the Dirichlet that has the mean and the spread of the fitted prior of `theta`.

    Parameters
    ----------
    program
        A function of `Bags`, with sites named `theta` and `beta`.
    optimizer
        Any of optax's.
    steps
        The number of its steps.
    batch_size
        The documents in one step.

    Examples
    --------
    >>> Variational(steps=500).program.__name__
    'summed_out'
    """

    program: Callable[[Bags], None] = summed_out
    optimizer: optax.GradientTransformation = field(default_factory=lambda: optax.adam(0.05))
    steps: int = 2000
    batch_size: int = 256

    def under(self, language: np.ndarray, rates: np.ndarray | None) -> Callable[..., Estimates]:
        """The E-step of a fit.

        Parameters
        ----------
        language
            Each document's language, as a number.
        rates
            Languages x pairs, or None for the paper's model.
        """
        return partial(self, language=language, rates=rates)

    def __call__(
        self, counts: sparse.csr_array, settings: TopicSettings, stage: int, **given: Any
    ) -> Estimates:
        """Estimates from documents x pairs, as those of one chain."""
        bags = _bags(counts, settings.topics, min(self.batch_size, counts.shape[0]))
        bags = replace(bags, **jax.tree.map(jnp.asarray, given))
        program = with_log_gammas(self.program)
        start = init_to_uniform(radius=0.5)
        guide = AutoNormal(program, init_loc_fn=start, create_plates=Bags.documents)
        key = jax.random.fold_in(jax.random.PRNGKey(settings.seed), stage)
        svi = SVI(program, guide, self.optimizer, _OrderedELBO(sum_sites=False))
        with numpyro.validation_enabled(False):  # A long float32 simplex seldom adds up to 1.
            fit = svi.run(key, self.steps, bags, progress_bar=False, stable_update=True)

        whole = replace(bags, batch_size=counts.shape[0])
        found, alpha, drawn = jax.device_get(jax.jit(self._posterior)(key, fit.params, whole))
        theta, beta = found["theta"], found["beta"]
        in_documents = theta * np.maximum(counts.sum(axis=1), 1)[:, None].astype(np.float32)
        loads = in_documents.sum(axis=0)
        if (rates := given.get("rates")) is not None:
            members = np.arange(len(rates))[:, None] == given["language"]
            loads = rates.T @ (members @ in_documents / (rates @ beta.T))
        parts = np.array_split(np.asarray(fit.losses), min(_TRACE_POINTS, self.steps))
        bound = np.array([-np.nanmean(part) for part in parts]) / counts.sum()
        sites = {name: values[None] for name, values in drawn.items()}
        draws = max((len(values) for values in drawn.values()), default=0)
        return Estimates(
            in_documents[None],
            (beta.T * loads)[None],
            np.array([alpha.mean()], np.float32),
            np.array([1e-6], np.float32),  # The program's own prior has smoothed beta already.
            np.cumsum([len(part) for part in parts]),
            {"log_joint": bound[None]},
            SiteDraws(sites, np.zeros((1, draws), bool), {"alpha": alpha[None]}),
        )

    def _posterior(self, key: Array, params: Values, bags: Bags) -> tuple[Values, Array, Values]:
        """On all documents: the sites at the medians, the prior of theta, and draws of the rest."""
        medians = {n.removesuffix(_LOCATION): x for n, x in params.items() if _LOCATION in n}
        program = handlers.substitute(self.program, params)

        def sites(position: Values) -> Values:
            seeded = handlers.seed(with_log_gammas(program), key)
            return constrain_fn(seeded, (bags,), {}, position, return_deterministic=True)

        found = sites(medians)
        if missing := {"theta", "beta"} - found.keys():
            raise InputError(f"the program has no site named {missing.pop()!r}")
        own = {n: x for n, x in found.items() if n not in ("theta", "beta") and LOG_GAMMAS not in n}

        def draw(key: Array) -> Values:
            keys = dict(zip(medians, jax.random.split(key, len(medians)), strict=True))
            position = {
                n: dist.Normal(x, params[n + _SCALE]).sample(keys[n]) for n, x in medians.items()
            }
            return {name: values for name, values in sites(position).items() if name in own}

        count = draws_within_memory(sum(x.size for x in own.values()), _MOST_DRAWS)
        drawn = lax.map(draw, jax.random.split(key, count)) if own else {}
        return found, _matching_dirichlet(program, found, key, bags), drawn


class _OrderedELBO(Trace_ELBO):
    """NumPyro adds up the sites in the order of a set, which rounds differently in each process."""

    def loss_with_mutable_state(self, *args: Any, **kwargs: Any) -> Any:
        found = super().loss_with_mutable_state(*args, **kwargs)
        return found | {"loss": sum(jax.tree.leaves(found["loss"]))}


def _matching_dirichlet(
    program: Callable[[Bags], None], found: Values, key: Array, bags: Bags
) -> Float[Array, "documents topics"]:
    """The prior of theta given the sites outside the plate of documents, or its like."""

    def shared(site: dict[str, Any]) -> Array | None:
        plates = {frame.name for frame in site.get("cond_indep_stack", ())}
        is_shared = site["type"] == "sample" and "documents" not in plates
        return found.get(site["name"]) if is_shared else None

    def theta(key: Array) -> dict[str, Any]:
        seeded = handlers.seed(handlers.substitute(program, substitute_fn=shared), key)
        return handlers.trace(seeded).get_trace(bags)["theta"]

    if prior := dirichlet_of(theta(key).get("fn")):
        return jnp.broadcast_to(prior.concentration, found["theta"].shape)

    def add(sums: Array, key: Array) -> tuple[Array, None]:
        drawn = theta(key)["value"]
        return sums + jnp.stack([drawn, drawn**2]) / _PRIOR_DRAWS, None

    sums = jnp.zeros((2, *found["theta"].shape))
    mean, squares = lax.scan(add, sums, jax.random.split(key, _PRIOR_DRAWS))[0]
    # A Dirichlet of total A has variances that add up to (1 - Σ mean²) / (A + 1).
    spread = (squares - mean**2).sum(axis=1, keepdims=True) * _PRIOR_DRAWS / (_PRIOR_DRAWS - 1)
    return mean * ((1 - squares.sum(axis=1, keepdims=True)) / spread).clip(1e-3, 1e6)


def _bags(counts: sparse.csr_array, topics: int, batch_size: int) -> Bags:
    widths = np.diff(counts.indptr)
    filled = np.arange(widths.max()) < widths[:, None]
    pair, count = np.zeros(filled.shape, np.int32), np.zeros(filled.shape, np.float32)
    pair[filled], count[filled] = counts.indices, counts.data
    return Bags(jnp.asarray(pair), jnp.asarray(count), counts.shape[1], topics, batch_size)
