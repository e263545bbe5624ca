"""The Gibbs kernels under `numpyro.infer.MCMC`, alone or with NUTS for a program's new sites."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int
from numpyro.infer.mcmc import MCMCKernel

from jaxmuto.errors import InputError
from jaxmuto.sampling.devices import SHARDS
from jaxmuto.sampling.extension import Extended, ExtendedState
from jaxmuto.sampling.isolation import jax_defaults
from jaxmuto.sampling.priors import Extensible, PriorProgram, check_priors

_LONGEST_HOLD = 100


class ModelPosterior(NamedTuple):
    """A model with its corpus, on one shard."""

    model: Extensible
    data: Any


class GibbsState(NamedTuple):
    """NumPyro resumes a run through `rng_key`, and takes `extra_fields` from the last four."""

    sites: dict[str, Array]
    extended: ExtendedState
    sweep: Int[Array, ""]
    rng_key: Array
    adapt_state: Any
    diverging: Bool[Array, ""]
    accept_prob: Float[Array, ""]
    num_steps: Int[Array, ""]


class Gibbs(MCMCKernel):
    """One sweep of a model's fast kernel for each sample.

    The first half of the warm-up, up to 100 sweeps, is the model's warm start, in which the new
    sites stand still. In the rest NUTS is tuned.

    Parameters
    ----------
    posterior
        From `topics.extending.topic_posterior` or `tagging.extending.tag_posterior`.
    priors
        A NumPyro program that returns new values for some of the model's priors, by name. It takes
        the arguments of `MCMC.run`. The model becomes that program followed by the usual one, and
        each sweep follows a step of NUTS on the program's latent sites.
    **nuts_options
        For NumPyro's NUTS. `max_tree_depth` is 6 unless given.

    Examples
    --------
    >>> from jaxmuto.topics.extending import topic_posterior
    >>> from numpyro.infer import MCMC
    >>> kernel = Gibbs(topic_posterior([[3, 0, 1], [0, 4, 1]], topics=2))
    >>> mcmc = MCMC(kernel, num_warmup=10, num_samples=5, progress_bar=False)
    >>> mcmc.run(jax.random.key(0))
    >>> mcmc.get_samples()["theta"].shape
    (5, 2, 2)
    """

    sample_field = "sites"
    default_fields = ("sites", "diverging")

    def __init__(
        self,
        posterior: ModelPosterior,
        priors: Callable[..., Mapping[str, Array]] | None = None,
        **nuts_options: Any,
    ) -> None:
        with jax_defaults():
            self.posterior = posterior._replace(data=jax.tree.map(jnp.asarray, posterior.data))
        self.priors, self.nuts_options, self._warm_up = priors, nuts_options, 0

    def model(self, *args: Any, **kwargs: Any) -> Any:
        """The whole NumPyro program, for `Predictive`, `log_likelihood` and ArviZ."""
        model, data = self.posterior
        return model.program(model.with_priors(data, self._program(args, kwargs).priors()))

    def init(
        self, rng_key: Array, num_warmup: int, init_params: Any, model_args: Any, model_kwargs: Any
    ) -> GibbsState:
        """The first state, or one for each of a batch of keys."""
        self._warm_up = num_warmup
        start = partial(self._init, arguments=(model_args, model_kwargs))
        return (jax.vmap(start) if jax.random.key_data(rng_key).ndim > 1 else start)(
            rng_key, init_params
        )

    def sample(self, state: GibbsState, model_args: Any, model_kwargs: Any) -> GibbsState:
        """The next state."""
        step = partial(self._step, arguments=(model_args, model_kwargs))
        return (jax.vmap(step) if state.sweep.ndim else step)(state)

    def _init(self, key: Array, position: Any, arguments: Any) -> GibbsState:
        key, (chain_key, site_key) = _split(key)
        with jax_defaults():
            kernel, data = self._kernel(arguments)
            first = jax.jit(lambda key: kernel.program.evaluate(kernel.program.start(key))[1])
            check_priors(first(chain_key), kernel.model.prior_shapes(data))

            def start(chain_key: Array, site_key: Array, data: Any) -> tuple[Any, Any]:
                state = kernel.init(chain_key, data)
                if position is not None:
                    given = state.nuts.position | jax.tree.map(jnp.float32, position)
                    state = state._replace(nuts=state.nuts._replace(position=given))
                return _sites(kernel, site_key, state, data), state

            sites, state = jax.jit(partial(_on_one_shard, start))(chain_key, site_key, data)
            return _gibbs_state(sites, state, jnp.int32(0), key)

    def _step(self, last: GibbsState, arguments: Any) -> GibbsState:
        key, (sweep_key, site_key) = _split(last.rng_key)
        with jax_defaults():
            kernel, data = self._kernel(arguments)
            state = _on_one_shard(kernel.step, sweep_key, last.extended, data, last.sweep)
            sites = _on_one_shard(_sites, kernel, site_key, state, data)
            return _gibbs_state(sites, state, last.sweep + 1, key)

    def _program(self, args: Any, kwargs: Any) -> PriorProgram:
        return PriorProgram(partial(self.priors, *args, **kwargs) if self.priors else dict)

    def _kernel(self, arguments: Any) -> tuple[Extended, Any]:
        model, data = self.posterior
        program = self._program(*jax.tree.map(_single_precision, arguments))
        hold = min(self._warm_up // 2, _LONGEST_HOLD)
        kernel = Extended(model, program, hold, self._warm_up, options=self.nuts_options)
        return kernel, model.warm_for(data, hold)


def _sites(kernel: Extended, key: Array, state: ExtendedState, data: Any) -> dict[str, Array]:
    new, data = kernel.current(state, data)
    usual = kernel.model.sites(key, state.chain, data)
    if clash := usual.keys() & new.keys():
        raise InputError(f"the model has a site named {clash.pop()!r} already; rename yours")
    return usual | new


def _gibbs_state(sites: Any, state: ExtendedState, sweep: Array, key: Array) -> GibbsState:
    statistics = (getattr(state.nuts, name) for name in GibbsState._fields[4:])
    return GibbsState(sites, state, sweep, key, *statistics)


def _split(key: Array) -> tuple[Array, Array]:
    """The next key of the caller's kind, whichever that is, and two raw Threefry keys."""
    with jax.threefry_partitionable(True):
        key, used = jax.random.split(key)
        return key, jax.random.bits(used, (2, 2), jnp.uint32)


def _single_precision(value: Any) -> Any:
    if isinstance(value, jax.Array) and value.dtype in (jnp.float64, jnp.int64):
        return value.astype(jax.dtypes.canonicalize_dtype(value.dtype))
    return value


def _on_one_shard(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a kernel's function with an axis of size one for its collectives."""
    batch = jax.vmap(lambda: function(*arguments), axis_name=SHARDS, axis_size=1)()
    return jax.tree.map(lambda leaf: leaf[0], batch)
