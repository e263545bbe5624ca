"""A program's Dirichlet sites as the softmax of log-gamma sites, for a mean-field guide.

NumPyro's own map to the simplex breaks a stick, so each component depends on all before it. With
thousands of them, gradient steps get nowhere.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from jax.scipy.special import gammaln
from jaxtyping import Array, Float
from numpyro import handlers
from numpyro.infer.reparam import Reparam

LOG_GAMMAS = " as log gammas"
"""The end of the name of each new site."""


class LogGamma(dist.Distribution):
    """The logarithm of a Gamma(concentration, 1) variable, which does not underflow."""

    support = dist.constraints.real
    pytree_data_fields = ("concentration",)

    def __init__(self, concentration: Float[Array, "*batch"]) -> None:
        self.concentration = concentration
        super().__init__(concentration.shape)

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        return jax.random.loggamma(key, self.concentration, self.shape(sample_shape))

    def log_prob(self, value: Array) -> Array:
        return self.concentration * value - jnp.exp(value) - gammaln(self.concentration)


def dirichlet_of(distribution: Any) -> dist.Dirichlet | None:
    """The Dirichlet that a site's distribution repeats, if it does."""
    while isinstance(distribution, dist.ExpandedDistribution | dist.Independent):
        distribution = distribution.base_dist
    return distribution if isinstance(distribution, dist.Dirichlet) else None


class _Softmax(Reparam):
    def __call__(self, name: str, fn: Any, obs: Any) -> tuple[None, Array]:
        concentration = jnp.broadcast_to(dirichlet_of(fn).concentration, fn.shape())  # type: ignore[union-attr]
        logs = numpyro.sample(name + LOG_GAMMAS, LogGamma(concentration).to_event(fn.event_dim))
        return None, jax.nn.softmax(logs)


def with_log_gammas(program: Callable[..., Any]) -> Callable[..., Any]:
    """The same model, in which each latent Dirichlet site has become deterministic."""

    def choose(site: dict[str, Any]) -> Reparam | None:
        return _Softmax() if not site["is_observed"] and dirichlet_of(site["fn"]) else None

    return handlers.reparam(program, choose)
