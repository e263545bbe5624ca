"""What a Markov kernel is."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol

import jax
from jaxtyping import Array, Int

from jaxmuto.sampling.draws import Key


class Kernel(Hashable, Protocol):
    """Pure functions for one chain on one shard, over `NamedTuple`s of arrays.

    A kernel is a frozen dataclass of whatever fixes the compiled program, so equal kernels share
    one compilation. The corpus and every number that may change belong in `data`.

    A field of the data or the state whose name is in `sharded` is split between devices; a
    field's field is named as `outer.inner`. Outside the kernel it has a leading axis of shards;
    inside, the kernel sees its own shard without that axis and talks to the others through
    collectives over `devices.SHARDS`. Every other field must be the same on all shards. Integer
    sums and counter-keyed draws keep a chain the same on any number of shards; floating-point sums
    across shards do not.
    """

    @property
    def sharded(self) -> frozenset[str]:
        """The names of the fields that are split between devices."""

    def init(self, key: Key, data: Any) -> Any:
        """The first state."""

    def step(self, key: Key, state: Any, data: Any, sweep: Int[Array, ""]) -> Any:
        """The state after one more sweep. `sweep` counts from 0, for warm starts and averages."""

    def summary(self, state: Any, data: Any) -> dict[str, Array]:
        """Metrics to trace that do not depend on labels, the same on all shards."""


def map_sharded(
    kernel: Kernel,
    function: Callable[[Any], Any],
    fields: Any,
    otherwise: Callable[[Any], Any] = lambda leaf: leaf,
) -> Any:
    """Data or a state with `function` applied to the arrays that are split between devices."""
    starts = tuple(f".{name}." for name in kernel.sharded)

    def apply(path: Any, leaf: Any) -> Any:
        split = f".{jax.tree_util.keystr(path, simple=True, separator='.')}.".startswith(starts)
        return (function if split else otherwise)(leaf)

    return jax.tree.map_with_path(apply, fields)
