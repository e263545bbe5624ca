"""A model's kernel with a user's program for its priors: NUTS within Gibbs, for the driver."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jaxtyping import Array, Bool, UInt32

from jaxmuto.sampling.draws import Key
from jaxmuto.sampling.driver import Chains, compile_kernel, run_chains, to_host
from jaxmuto.sampling.nuts import ConditionalNuts, NutsState
from jaxmuto.sampling.priors import Extensible, PriorProgram, Values, check_priors
from jaxmuto.sampling.sites import SiteDraws, draws_within_memory

logger = logging.getLogger(__name__)

_MOST_DRAWS = 1000
_MANY_DIVERGING = 0.05


class Record(NamedTuple):
    """What a chain keeps of the sweeps after its warm-up."""

    sites: Values
    diverging: Bool[Array, " draws"]
    priors: Values
    """Their mean over those sweeps; until the first of them, their latest value."""


class ExtendedState(NamedTuple):
    """One chain."""

    chain: Any
    nuts: NutsState
    record: Record


@dataclass(frozen=True)
class Extended:
    """Each sweep follows a step of NUTS on the program's sites, given the last sweep's counts.

    The sites stand still for the first `hold` sweeps. The counts of a random start call for flat
    priors, under which a chain stays random, and those of a warm start are not the posterior's.
    NUTS is tuned from then until sweep `warm_up`. Every shard takes the same step, from the same
    whole counts, so the number of shards changes no draw.
    """

    model: Extensible
    program: PriorProgram
    hold: int
    warm_up: int
    kept: range = range(0)
    """The sweeps whose sites are recorded."""
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)

    # Under `vmap`, chains would wait for the longest trajectory, and round by how many they are.
    in_turn = True

    @property
    def sharded(self) -> frozenset[str]:
        """The model's own fields, in its data and in `chain`."""
        own = self.model.kernel.sharded
        return own | {f"chain.{name}" for name in own}

    def init(self, key: Key, data: Any) -> ExtendedState:
        """The model's first state, under priors near the middle of the program's."""
        chain_key, site_key = jax.random.split(key)
        nuts, draws = self._nuts.init(site_key), len(self.kept)
        sites, priors = self.program.evaluate(nuts.position)
        record = Record(
            jax.tree.map(lambda x: jnp.zeros_like(x, shape=(draws, *jnp.shape(x))), sites),
            jnp.zeros(draws, bool),
            jax.tree.map(jnp.zeros_like, priors) if draws else {},
        )
        chain = self.model.kernel.init(chain_key, self.model.with_priors(data, priors))
        return ExtendedState(chain, nuts, record)

    def step(self, key: Key, state: ExtendedState, data: Any, sweep: Array) -> ExtendedState:
        """New sites, and then one sweep under the priors that they give."""
        (chain_key, site_key), (chain, nuts, record) = jax.random.split(key), state
        if nuts.position:
            evidence = self.model.evidence(chain, self.current(state, data)[1])
            nuts = lax.cond(
                sweep >= self.hold,
                lambda: self._nuts.step(site_key, state.nuts, evidence, sweep - self.hold),
                lambda: state.nuts,
            )
        sites, priors = self.program.evaluate(nuts.position)
        chain = self.model.kernel.step(
            chain_key, chain, self.model.with_priors(data, priors), sweep
        )
        if self.kept:
            record = self._recorded(record, sweep, Record(sites, nuts.diverging, priors))
        return ExtendedState(chain, nuts, record)

    def summary(self, state: ExtendedState, data: Any) -> dict[str, Array]:
        """The model's own metrics."""
        return self.model.kernel.summary(state.chain, self.current(state, data)[1])

    def current(self, state: ExtendedState, data: Any) -> tuple[Values, Any]:
        """The program's sites, and the data under the priors that they give."""
        sites, priors = self.program.evaluate(state.nuts.position)
        return sites, self.model.with_priors(data, priors)

    @property
    def _nuts(self) -> ConditionalNuts:
        return ConditionalNuts(self.program, self.warm_up - self.hold, self.options)

    def _recorded(self, record: Record, sweep: Array, now: Record) -> Record:
        slot, rest = jnp.divmod(sweep - self.kept.start, self.kept.step)
        due = (slot >= 0) & (slot < len(self.kept)) & (rest == 0)

        def write(draws: Array, value: Array) -> Array:
            return draws.at[jnp.where(due, slot, len(draws))].set(value, mode="drop")

        weight = jnp.where(slot < 0, 1, due / jnp.maximum(slot + 1, 1))
        means = jax.tree.map(lambda x, new: x + weight * (new - x), record.priors, now.priors)
        sites, diverging = jax.tree.map(write, record[:2], now[:2])
        return Record(sites, diverging, means)


def run_extended(
    model: Extensible,
    program: PriorProgram,
    data: Any,
    keys: UInt32[np.ndarray, "chains 2"],
    sweeps: int,
    mesh: Mesh,
    *,
    hold: int,
    warm_up: int,
    stop: int | None = None,
    **driver_options: Any,
) -> tuple[Chains, SiteDraws]:
    """`run_chains` of the model's kernel under a program's priors, and the program's draws.

    `hold` must cover the model's warm start. The sweeps from `warm_up` on are kept, thinned so that
    large sites stay within memory. A run may `stop` early, and then shares the whole one's
    compilation. `state`, `revise` and `keep` are in terms of the model's own state.

    A program with no latent site runs once, and then the model's own kernel does.
    """
    position, sites, priors = program.preview
    check_priors(priors, model.prior_shapes(data))
    stop = stop or sweeps
    if not position:
        fixed = jax.device_get(model.with_priors(data, priors))
        chains = run_chains(model.kernel, fixed, keys, stop, mesh, **driver_options)
        record = jax.tree.map(lambda x: x[None], sites), np.zeros(1, bool), priors
        return chains, SiteDraws(*jax.tree.map(lambda x: np.stack([x] * len(keys)), record))

    warm_up = min(warm_up, sweeps - 1)
    most = draws_within_memory(sum(map(np.size, sites.values())), _MOST_DRAWS)
    kept = range(warm_up, sweeps, -(-(sweeps - warm_up) // most))
    kernel = Extended(model, program, min(hold, warm_up), warm_up, kept)
    options = _for_extended(driver_options)
    if (start := options.get("state")) is not None:
        compiled = compile_kernel(kernel, mesh)
        first = to_host(compiled.init(keys, compiled.place(data, axis=0)))
        options["state"] = first._replace(chain=start)
    chains = run_chains(kernel, data, keys, stop, mesh, **options)
    *drawn, means = chains.state.record
    reached = sum(sweep < stop for sweep in kept)
    sites, diverging = jax.tree.map(lambda draws: draws[:, :reached], drawn)
    if reached and diverging.mean() > _MANY_DIVERGING:
        logger.warning(
            "NUTS diverged in %.0f%% of its steps, so the draws of your sites are unreliable; "
            "raise sweeps, or write hierarchical sites in non-centred form",
            100 * diverging.mean(),
        )
    return chains._replace(state=chains.state.chain), SiteDraws(sites, diverging, means)


def _for_extended(given: Mapping[str, Any]) -> dict[str, Any]:
    """The driver's options, with hooks that show the caller the model's own state."""

    def revise(done: int, state: ExtendedState) -> ExtendedState | None:
        chain = given["revise"](done, state.chain)
        return None if chain is None else state._replace(chain=chain)

    hooks = {"revise": revise, "keep": lambda done, state: given["keep"](done, state.chain)}
    return {name: hooks.get(name, value) for name, value in given.items()}
