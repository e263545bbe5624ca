"""What a Markov kernel is."""

from collections.abc import Hashable
from typing import Any, ClassVar, Protocol

from jaxtyping import Array, Int

from jaxmuto.sampling.draws import Key


class Kernel(Hashable, Protocol):
    """Pure functions for one chain on one shard, over `NamedTuple`s of arrays.

    A kernel is a frozen dataclass of whatever fixes the compiled program, so equal kernels share
    one compilation. The corpus and every number that may change belong in `data`.

    A field of the data or the state whose name is in `sharded` is split between devices. Outside
    the kernel it has a leading axis of shards; inside, the kernel sees its own shard without that
    axis and talks to the others through collectives over `devices.SHARDS`. Every other field must
    be the same on all shards. Integer sums and counter-keyed draws keep a chain the same on any
    number of shards; floating-point sums across shards do not.
    """

    sharded: ClassVar[frozenset[str]]

    def init(self, key: Key, data: Any) -> Any:
        """The first state."""

    def step(self, key: Key, state: Any, data: Any, sweep: Int[Array, ""]) -> Any:
        """The state after one more sweep. `sweep` counts from 0, for warm starts and averages."""

    def summary(self, state: Any, data: Any) -> dict[str, Array]:
        """Figures to trace that do not depend on labels, the same on all shards."""
