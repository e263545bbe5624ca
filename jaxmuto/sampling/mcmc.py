"""The Gibbs kernels under `numpyro.infer.MCMC`, alone or with NUTS for a program's new sites."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpyro
from jaxtyping import Array, Float, Int
from numpyro import handlers
from numpyro.infer import init_to_median
from numpyro.infer.hmc import hmc
from numpyro.infer.mcmc import MCMCKernel
from numpyro.infer.util import initialize_model

from jaxmuto.errors import InputError, suggest
from jaxmuto.sampling.devices import SHARDS
from jaxmuto.sampling.kernel import Kernel


class Posterior(NamedTuple):
    """A model with its corpus, on one shard."""

    kernel: Kernel
    data: Any
    priors: tuple[str, ...]
    """The fields of `data` that a program may replace."""
    log_evidence: Callable[[Any, Any], Float[Array, ""]]
    """Of a state and data: log p(discrete sites | priors), the Dirichlet draws integrated out."""
    sites: Callable[[Any, Any], dict[str, Array]]
    """Of a state and data: what to collect."""


class GibbsState(NamedTuple):
    """NumPyro resumes a run through the field named `rng_key`."""

    sites: dict[str, Array]
    chain: Any
    nuts: Any
    sweep: Int[Array, ""]
    rng_key: Array


class Gibbs(MCMCKernel):
    """One sweep of a model's fast kernel for each sample.

    `priors` is a NumPyro program that returns new values for some of `posterior.priors`, by name.
    It takes the arguments of `MCMC.run`. The model becomes that program followed by the usual one,
    and each sweep is followed by a step of NUTS on the program's latent sites.
    """

    sample_field = "sites"
    default_fields = ("sites",)

    def __init__(
        self,
        posterior: Posterior,
        priors: Callable[..., Mapping[str, Array]] | None = None,
        **nuts_options: Any,
    ) -> None:
        self.posterior = posterior._replace(data=jax.tree.map(jnp.asarray, posterior.data))
        self.priors, self.nuts_options = priors, nuts_options

    def init(
        self, rng_key: Array, num_warmup: int, init_params: Any, model_args: Any, model_kwargs: Any
    ) -> GibbsState:
        """The first state, or one for each of a batch of keys."""
        keys = jax.random.key_data(rng_key)
        start = partial(self._init, num_warmup=num_warmup, arguments=(model_args, model_kwargs))
        return (jax.vmap(start) if keys.ndim > 1 else start)(keys, init_params)

    def sample(self, state: GibbsState, model_args: Any, model_kwargs: Any) -> GibbsState:
        """The next state."""
        step = partial(self._step, arguments=(model_args, model_kwargs))
        return (jax.vmap(step) if state.sweep.ndim else step)(state)

    def _init(self, key: Array, params: Any, num_warmup: int, arguments: Any) -> GibbsState:
        key, chain_key, site_key, nuts_key = jax.random.split(key, 4)
        chain = _on_one_shard(self.posterior.kernel.init, chain_key, self.posterior.data)
        nuts = None
        if self.priors:
            found, self._potential, self._constrain, _ = initialize_model(
                site_key,
                self._program,
                init_strategy=init_to_median,
                dynamic_args=True,
                model_args=(chain, arguments),
            )
            start, self._nuts_step = hmc(potential_fn_gen=self._potential)
            nuts = start(
                found if params is None else params,
                num_warmup,
                model_args=(chain, arguments),
                rng_key=nuts_key,
                **self.nuts_options,
            )
        return self._collect(chain, nuts, jnp.int32(0), key, arguments)

    def _step(self, state: GibbsState, arguments: Any) -> GibbsState:
        key, sweep_key = jax.random.split(jax.random.key_data(state.rng_key))
        data, nuts = self._data(state.sites, arguments), state.nuts
        chain = _on_one_shard(self.posterior.kernel.step, sweep_key, state.chain, data, state.sweep)
        if self.priors:
            # The sweep has changed the target, so NUTS's cached energy is out of date.
            energy, slope = jax.value_and_grad(self._potential(chain, arguments))(nuts.z)
            nuts = nuts._replace(potential_energy=energy, z_grad=slope)
            nuts = self._nuts_step(nuts, model_args=(chain, arguments))
        if jnp.issubdtype(state.rng_key.dtype, jax.dtypes.prng_key):
            key = jax.random.wrap_key_data(key)
        return self._collect(chain, nuts, state.sweep + 1, key, arguments)

    def _collect(
        self, chain: Any, nuts: Any, sweep: Array, key: Array, arguments: Any
    ) -> GibbsState:
        new = self._constrain(chain, arguments)(nuts.z) if self.priors else {}
        usual = _on_one_shard(self.posterior.sites, chain, self._data(new, arguments))
        if clash := usual.keys() & new.keys():
            raise InputError(f"the model has a site named {clash.pop()!r} already; rename yours")
        return GibbsState(usual | new, chain, nuts, sweep, key)

    def _program(self, chain: Any, arguments: Any) -> None:
        data = self._data({}, arguments)
        numpyro.factor("discrete sites", self.posterior.log_evidence(chain, data))

    def _data(self, values: Mapping[str, Array], arguments: Any) -> Any:
        """The data under the priors that the program gives when its sites take `values`."""
        if not self.priors:
            return self.posterior.data
        replaced = handlers.substitute(self.priors, dict(values))(*arguments[0], **arguments[1])
        for name in replaced.keys() - set(self.posterior.priors):
            raise InputError(f"unknown prior {name!r}; {suggest(name, self.posterior.priors)}")
        return self.posterior.data._replace(**{n: jnp.asarray(x) for n, x in replaced.items()})


def _on_one_shard(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a kernel's function with an axis of size one for its collectives."""
    batch = jax.vmap(lambda: function(*arguments), axis_name=SHARDS, axis_size=1)()
    return jax.tree.map(lambda leaf: leaf[0], batch)
