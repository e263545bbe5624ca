"""One step of NUTS on a program's sites, given the state of a Gibbs chain.

NumPyro sets the mass matrix from the variance of past draws. Within Gibbs that is the wrong scale:
it includes the drift of the discrete sites, and a fit has too few sweeps for its windows. Here each
site's inverse mass is how far it moved over how far its gradient did, which for a normal
conditional is the variance, from the first move on.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Bool, Float, Int
from numpyro.infer.hmc import hmc

from jaxmuto.sampling.draws import Key
from jaxmuto.sampling.priors import Evidence, PriorProgram, Values

_DEFAULTS: dict[str, Any] = {"max_tree_depth": 6, "target_accept_prob": 0.8}
_MEMORY, _LARGEST_CHANGE = 0.9, 4.0


class NutsState(NamedTuple):
    """The position, its tuning, and the last step's statistics under NumPyro's names."""

    position: Values
    adapt_state: Any
    squares: Float[Array, "2 dimensions"]
    """Running sums of the squared changes in the position and in the gradient."""
    diverging: Bool[Array, ""]
    accept_prob: Float[Array, ""]
    num_steps: Int[Array, ""]


@dataclass(frozen=True, eq=False)
class ConditionalNuts:
    """Tunes itself in its first `tuning` steps. Any option on tuning leaves that to NumPyro."""

    program: PriorProgram
    tuning: int
    options: Mapping[str, Any]

    def init(self, key: Key) -> NutsState:
        """Near the middle of the prior."""
        position = self.program.start(key)
        flat = ravel_pytree(position)[0]
        start, _ = hmc(lambda z: jnp.sum(ravel_pytree(z)[0] ** 2))
        first = start(position, self.tuning, rng_key=key, **self.options) if position else None
        statistics = jnp.bool_(False), jnp.float32(1), jnp.int32(0)
        squares = jnp.zeros((2, len(flat)))
        return NutsState(position, first and first.adapt_state, squares, *statistics)

    def step(
        self, key: Key, state: NutsState, evidence: Mapping[str, Evidence], number: Array
    ) -> NutsState:
        """Step `number`, counted from 0."""
        options, (key, jitter_key) = _DEFAULTS | dict(self.options), jax.random.split(key)
        ours = options.keys() == _DEFAULTS.keys()
        reference = self.program.evaluate(state.position)[1]
        start, move = hmc(partial(self.program.potential, evidence=evidence, reference=reference))
        # The sweep has changed the target, so the energy and its gradient are computed anew.
        before = start(state.position, 0 if ours else self.tuning, rng_key=key, **options)
        tuned = used = state.adapt_state
        if ours:
            guess = 1 / jnp.maximum(jnp.abs(ravel_pytree(before.z_grad)[0]), 1)
            tuned = _with_mass(tuned, jnp.where(number == 0, guess, tuned.inverse_mass_matrix))
            # A step that is too long for a later target must not stop the chain.
            jitter = jax.random.uniform(jitter_key, minval=0.5)
            used = tuned._replace(step_size=tuned.step_size * jitter)
        after = move(before._replace(i=number, adapt_state=used))
        tuning = after.adapt_state, state.squares
        if ours:
            better = _retuned(tuned, state.squares, before, after, number, options)
            keep = partial(jnp.where, number < self.tuning)
            tuning = jax.tree.map(keep, better, (tuned, state.squares))
        return NutsState(after.z, *tuning, after.diverging, after.accept_prob, after.num_steps)


def _retuned(
    tuned: Any, squares: Array, before: Any, after: Any, number: Array, options: Mapping[str, Any]
) -> tuple[Any, Array]:
    ends = [ravel_pytree((own.z, own.z_grad))[0].reshape(2, -1) for own in (before, after)]
    changes, old = (ends[1] - ends[0]) ** 2, tuned.inverse_mass_matrix
    # Each move counts alike, or the long first ones would outweigh all that follow.
    length = jnp.mean(changes[0] / old)
    squares = jnp.where(length > 0, _MEMORY * squares + changes / length, squares)
    new = jnp.where(squares[1] > 0, jnp.sqrt(squares[0] / squares[1]), old)
    gain = 2 * (after.accept_prob - options["target_accept_prob"]) / jnp.sqrt(number + 1.0)
    tuned = tuned._replace(step_size=tuned.step_size * jnp.exp(gain))
    return _with_mass(tuned, new.clip(old / _LARGEST_CHANGE, old * _LARGEST_CHANGE)), squares


def _with_mass(tuned: Any, inverse: Array) -> Any:
    root = jnp.sqrt(inverse)
    return tuned._replace(
        inverse_mass_matrix=inverse, mass_matrix_sqrt=1 / root, mass_matrix_sqrt_inv=root
    )
