"""The one driver: runs any kernel on many chains and devices, in jitted chunks."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import lax
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import UInt32

from jaxmuto import __version__
from jaxmuto.sampling.devices import CHAINS, SHARDS, jit_for, platform
from jaxmuto.sampling.hosts import on_first_host, several_hosts
from jaxmuto.sampling.kernel import Kernel, map_sharded
from jaxmuto.sampling.monitor import Monitor

_CPU_VMAP_SIZE = 2**13


class Chains(NamedTuple):
    """What a run leaves, as NumPy arrays with chains on the first axis."""

    state: Any
    sweeps: np.ndarray
    """The sweep after which each column of the trace was taken."""
    trace: dict[str, np.ndarray]
    """Each metric of the kernel's `summary`, as chains x len(sweeps), and what `keep` returned."""


def chain_keys(seed: int, chains: int, stage: int = 0) -> UInt32[np.ndarray, "chains 2"]:
    """A key for each chain. Adding chains leaves the earlier ones as they were."""
    return np.random.SeedSequence([seed, stage]).generate_state(2 * chains).reshape(chains, 2)


def chunk_ends(sweeps: int, every: int) -> list[int]:
    """The numbers of sweeps after which the driver returns to the host."""
    return [*range(every, sweeps, every), sweeps]


def run_chains(
    kernel: Kernel,
    data: Any,
    keys: UInt32[np.ndarray, "chains 2"],
    sweeps: int,
    mesh: Mesh,
    *,
    state: Any = None,
    trace_every: int = 10,
    monitor: Monitor | None = None,
    stage: str = "sampling",
    revise: Callable[[int, Any], Any] = lambda done, state: None,
    keep: Callable[[int, Any], dict[str, Any]] = lambda done, state: {},
    discard: str = "",
) -> Chains:
    """Run a chain for each key, from `state` or else from the kernel's `init`.

    Progress, checkpoints and interrupts happen between chunks of `trace_every` sweeps. A sweep's
    key depends on its number alone, so chunks, resumed runs and the mesh change no draw. The mesh
    may divide the chains too, as those of `devices.divide_chains` do.

    After each chunk, `revise` and `keep` get the number of sweeps done and the state on its
    devices. `revise` may return a state to go on from, and `keep` arrays to add to the trace.
    The last state's field named `discard` comes back as None, and so is not copied to every host.
    """
    monitor = monitor or Monitor(progress=False)
    program = compile_kernel(kernel, mesh)
    data = program.place(data, axis=0)
    state = program.init(keys, data) if state is None else program.place(state, axis=1)
    ends = chunk_ends(sweeps, trace_every)
    trace: dict[str, list[Any]] = {}
    done = 0

    leaves, structure = jax.tree.flatten(state)
    saved = monitor.restore(stage)
    # A state laid out by another version or for other devices is of no use; the stage starts again.
    if (
        saved
        and str(saved.pop("version", "")) == __version__
        and all(saved[f"state{i}"].shape == leaf.shape for i, leaf in enumerate(leaves))
    ):
        restored = [saved.pop(f"state{i}") for i in range(len(leaves))]
        state = program.place(jax.tree.unflatten(structure, restored), axis=1)
        done = int(saved.pop("done"))
        trace = {name: list(values) for name, values in saved.items()}
    del leaves

    with monitor.bar(stage, sweeps) as show:
        for end in ends[np.searchsorted(ends, done, side="right") :]:
            state, summary = program.advance(keys, state, data, np.int32(done), np.int32(end))
            if (revised := revise(end, state)) is not None:
                state = program.place(revised, axis=1)
            # Copies, since the next chunk writes over the state.
            kept = jax.tree.map(np.array, to_host(own)) if (own := keep(end, state)) else {}
            for name, values in (jax.block_until_ready(summary) | kept).items():
                trace.setdefault(name, []).append(values)
            show(done := end)
            if on_first_host(monitor.due):  # All hosts gather a checkpoint together.
                arrays = {f"state{i}": x for i, x in enumerate(jax.tree.leaves(to_host(state)))}
                stacked = {name: np.stack(values) for name, values in to_host(trace).items()}
                marks = {"done": np.array(done), "version": np.array(__version__)}
                monitor.save(stage, arrays | stacked | marks)
                del arrays
    state = jax.tree.map_with_path(lambda at, x: None if str(at[-1]) == f".{discard}" else x, state)
    state = to_host(state)
    columns = {name: np.stack(values, axis=1) for name, values in to_host(trace).items()}
    return Chains(state, np.array(ends), columns)


def to_host(tree: Any) -> Any:
    """NumPy copies of arrays that may be spread over several hosts."""

    def gathered(leaf: Any) -> Any:
        spread = isinstance(leaf, jax.Array) and not leaf.is_fully_addressable
        return multihost_utils.process_allgather(leaf, tiled=True) if spread else leaf

    return jax.device_get(jax.tree.map(gathered, tree))


def _place_own_part(leaf: Any, sharding: NamedSharding) -> Any:
    """`device_put` would send every host's whole array to all, to see that they are equal."""
    if isinstance(leaf, jax.Array) and not leaf.is_fully_addressable:
        return jax.device_put(leaf, sharding)
    return jax.make_array_from_callback(np.shape(leaf), sharding, np.asarray(leaf).__getitem__)


class Program:
    """A kernel's functions, mapped over chains with `vmap` and over devices with `shard_map`."""

    def __init__(self, kernel: Kernel, mesh: Mesh) -> None:
        self.kernel, self.mesh = kernel, mesh
        self._by_chain = PartitionSpec(CHAINS if CHAINS in mesh.axis_names else None)
        self.init = jit_for(mesh, self._init)
        self.advance = jit_for(mesh, self._advance, sweeps=True, donate_argnums=1)

    def place(self, fields: Any, axis: int) -> Any:
        """Put data (shards on axis 0) or a state (chains first, shards on axis 1) on the mesh."""
        shardings = self._shardings(fields, axis)
        if several_hosts():
            return jax.tree.map(_place_own_part, fields, shardings)
        return jax.device_put(fields, shardings)

    def compile(self, keys: UInt32[np.ndarray, "chains 2"], data: Any) -> None:
        """Fill JAX's caches for data of these shapes. Nothing runs, so any thread may call this."""

        def abstract(leaf: Any, sharding: NamedSharding) -> jax.ShapeDtypeStruct:
            return jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=sharding)

        data = jax.tree.map(abstract, data, self._shardings(data, 0))
        state = self.init.lower(keys, data).compile().out_info
        self.advance.lower(keys, state, data, np.int32(0), np.int32(0)).compile()

    def _shardings(self, fields: Any, axis: int) -> Any:
        return jax.tree.map(partial(NamedSharding, self.mesh), self._specs(fields, axis))

    def _specs(self, fields: Any, axis: int) -> Any:
        leading = tuple(self._by_chain)[:axis]
        split, whole = PartitionSpec(*leading, SHARDS), PartitionSpec(*leading)
        return map_sharded(self.kernel, lambda _: split, fields, lambda _: whole)

    def _own(self, fields: Any) -> Any:
        return map_sharded(self.kernel, lambda x: x[0], fields)

    def _stacked(self, fields: Any) -> Any:
        return map_sharded(self.kernel, lambda x: x[None], fields)

    def _runs_in_turn(self, data: Any) -> bool:
        """Whether chains run in turn, since together under `vmap` they would spill a CPU's cache.

        A kernel may also ask for that on a CPU, with a true `in_turn`.
        """
        large = sum(leaf.size for leaf in jax.tree.leaves(data)) > _CPU_VMAP_SIZE
        return platform(self.mesh) == "cpu" and (large or getattr(self.kernel, "in_turn", False))

    def _init(self, keys: Any, data: Any) -> Any:
        def chains(keys: Any, data: Any) -> Any:
            data = self._own(data)

            def chain(key: Any) -> Any:
                return self._stacked(self.kernel.init(key, data))

            return lax.map(chain, keys) if self._runs_in_turn(data) else jax.vmap(chain)(keys)

        def sharded(out_specs: Any) -> Any:
            in_specs = (self._by_chain, self._specs(data, 0))
            return jax.shard_map(
                chains, mesh=self.mesh, in_specs=in_specs, out_specs=out_specs, check_vma=False
            )

        fields = jax.eval_shape(sharded(PartitionSpec()), keys, data)
        return sharded(self._specs(fields, 1))(keys, data)

    def _advance(self, keys: Any, state: Any, data: Any, start: Any, stop: Any) -> Any:
        def chains(keys: Any, state: Any, data: Any, start: Any, stop: Any) -> Any:
            data = self._own(data)

            def chain(key: Any, state: Any) -> Any:
                def sweep(number: Any, state: Any) -> Any:
                    return self.kernel.step(jax.random.fold_in(key, number), state, data, number)

                state = lax.fori_loop(start, stop, sweep, self._own(state))
                return self._stacked(state), self.kernel.summary(state, data)

            def in_place(states: Any, number: Any) -> Any:
                # `lax.map` would write a second copy of every chain's state.
                own, summary = chain(*jax.tree.map(lambda x: x[number], (keys, states)))
                put = partial(lax.dynamic_update_index_in_dim, index=number, axis=0)
                return jax.tree.map(put, states, own), summary

            if self._runs_in_turn(data):
                return lax.scan(in_place, state, np.arange(len(keys), dtype=np.int32))
            return jax.vmap(chain)(keys, state)

        whole, specs = PartitionSpec(), self._specs(state, 1)
        return jax.shard_map(
            chains,
            mesh=self.mesh,
            in_specs=(self._by_chain, specs, self._specs(data, 0), whole, whole),
            out_specs=(specs, self._by_chain),
            check_vma=False,
        )(keys, state, data, start, stop)


compile_kernel = lru_cache(maxsize=64)(Program)
"""The `Program` of a kernel on a mesh, made once so that its compilations are reused."""
