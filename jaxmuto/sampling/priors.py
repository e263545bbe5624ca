"""A user's NumPyro program for a model's priors, and what a model must offer to take one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jaxtyping import Array, Float
from numpyro import handlers
from numpyro.distributions.transforms import biject_to
from numpyro.infer import init_to_median
from numpyro.infer.util import constrain_fn, potential_energy

from jaxmuto.errors import InputError, suggest
from jaxmuto.sampling.draws import Key

Values = dict[str, Array]
Evidence = Callable[[Array, Array], Float[Array, ""]]
"""Of a prior and a reference prior: log p(the chain's state | prior) less the same under the
reference. `concentration.DirichletCounts` is one."""


@dataclass(frozen=True)
class Extensible:
    """A model's kernel, with the priors that a program may replace. Each model subclasses it."""

    kernel: Any

    def prior_shapes(self, data: Any) -> dict[str, tuple[int, ...]]:
        """The name of each such prior, and the shape to which it must broadcast."""
        raise NotImplementedError

    def evidence(self, state: Any, data: Any) -> Mapping[str, Evidence]:
        """The evidence for each prior. It must be the same on all shards, and on any number.

        It may integrate out what the kernel's `step` draws afresh before using it.
        """
        raise NotImplementedError

    def with_priors(self, data: Any, priors: Values) -> Any:
        """The kernel's data under some priors. It must leave the sharded fields alone."""
        shapes = self.prior_shapes(data)
        return data._replace(**{n: jnp.broadcast_to(x, shapes[n]) for n, x in priors.items()})

    def warm_for(self, data: Any, sweeps: int) -> Any:
        """For `mcmc.Gibbs`: the data with a warm start of at most this many sweeps."""
        raise NotImplementedError

    def sites(self, key: Key, state: Any, data: Any) -> Values:
        """For `mcmc.Gibbs`: one joint draw of `program`'s latent sites, given the state."""
        raise NotImplementedError

    def program(self, data: Any) -> Any:
        """For `mcmc.Gibbs`: the NumPyro program that the kernel samples."""
        raise NotImplementedError


class PriorProgram:
    """A function of no arguments that samples sites of its own and returns priors by name.

    A position holds the latent sites on the real line, where NUTS moves. What is compiled for one
    object is used again for that object, so keep it for as long as its function stays the same.
    """

    def __init__(self, function: Callable[[], Mapping[str, Any]]) -> None:
        self.function = function

    def start(self, key: Key) -> Values:
        """A position near the middle of the sites' prior."""
        seeded = handlers.substitute(
            handlers.seed(self.function, key), substitute_fn=init_to_median
        )
        position = {}
        for name, site in handlers.trace(seeded).get_trace().items():
            latent = site["type"] == "sample" and not site["is_observed"]
            if site["type"] == "param" or (latent and site["fn"].support.is_discrete):
                raise InputError(
                    f"NUTS cannot sample the site {name!r} of priors; each latent site must be a "
                    "numpyro.sample of a continuous distribution"
                )
            if latent:
                position[name] = jnp.float32(biject_to(site["fn"].support).inv(site["value"]))
        return position

    def evaluate(self, position: Values) -> tuple[Values, Values]:
        """The latent and deterministic sites at a position, and the priors that they give."""
        sites = constrain_fn(self.function, (), {}, position, return_deterministic=True)
        return sites, handlers.substitute(self.priors, sites)()

    def priors(self) -> Values:
        """Run the function, under whatever handlers are active."""
        priors = self.function()
        if not isinstance(priors, Mapping):
            raise InputError(
                f"priors must return a dict of priors by name, not {type(priors).__name__}"
            )
        return {name: jnp.asarray(values, jnp.float32) for name, values in priors.items()}

    def potential(
        self, position: Values, evidence: Mapping[str, Evidence], reference: Values
    ) -> Float[Array, ""]:
        """Minus the log density of a position given the chain, up to a constant."""

        def joint() -> None:
            for name, prior in self.priors().items():
                numpyro.factor(f"evidence for {name}", evidence[name](prior, reference[name]))

        return potential_energy(joint, (), {}, position)

    @cached_property
    def preview(self) -> tuple[Values, Values, Values]:
        """A first position with its sites and priors. The position is empty if none is latent."""

        def first(key: Key) -> tuple[Values, Values, Values]:
            position = self.start(key)
            return position, *self.evaluate(position)

        # This runs once, so optimising it would cost far more than it saves.
        quickly = jax.jit(first, compiler_options={"xla_backend_optimization_level": 0})
        return jax.device_get(quickly(np.zeros(2, np.uint32)))


def check_priors(priors: Values, shapes: Mapping[str, tuple[int, ...]]) -> None:
    """Refuse a prior with an unknown name, a wrong shape or, outside a trace, wrong values."""
    for name, values in priors.items():
        if name not in shapes:
            raise InputError(f"unknown prior {name!r}; {suggest(name, shapes)}")
        check_shape(name, values.shape, shapes[name])
        if isinstance(values, jax.core.Tracer):
            continue
        if not (np.isfinite(values).all() and np.min(values) >= 0 and np.max(values) > 0):
            raise InputError(
                f"the prior {name!r} runs from {np.min(values):g} to {np.max(values):g}; a "
                "concentration is finite and positive, or 0 where an outcome is ruled out"
            )


def check_shape(name: str, shape: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    """Refuse a prior that does not broadcast to the shape `wanted`."""
    sizes = zip(shape[::-1], wanted[::-1], strict=False)
    if len(shape) > len(wanted) or any(own not in (1, size) for own, size in sizes):
        raise InputError(
            f"the prior {name!r} has the shape {shape}, and must broadcast to {wanted}"
        )
