"""Several processes that share one fit. All compute, and only the first touches the run's files."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TypeVar

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import UInt8

from jaxmuto.errors import InputError
from jaxmuto.exchange import ALONE, Hosts
from jaxmuto.sampling.devices import jit_for, use_every_core

_AXIS = "hosts"
_PACKET_BYTES = (2**8, 2**14, 2**20)
"""Few sizes, so few compilations."""

T = TypeVar("T")


def join_hosts(
    coordinator: str | None = None, hosts: int | None = None, host: int | None = None
) -> None:
    """Join the other processes, before JAX computes anything. With no arguments, JAX finds them.

    A `coordinator` listens on its own address alone, and then no cluster is looked for.
    """
    use_every_core()
    try:
        jax.distributed.initialize(
            coordinator,
            hosts,
            host,
            coordinator_bind_address=coordinator,
            cluster_detection_method="deactivate" if coordinator else None,
        )
    except (ValueError, RuntimeError) as error:
        raise InputError(f"cannot join the other hosts: {error}") from None


def several_hosts() -> bool:
    """Whether this process has joined others. Unlike `jax.process_count`, this starts no device."""
    return jax.distributed.is_initialized() and jax.process_count() > 1


def is_first_host() -> bool:
    """Whether this is the process that writes."""
    return not several_hosts() or jax.process_index() == 0


def joined_hosts() -> Hosts:
    """The processes that this one has joined, if any."""
    return _connect() if several_hosts() else ALONE


@cache
def _connect() -> Hosts:
    """Messages travel between the first devices of the hosts."""
    firsts = [jax.local_devices(host)[0] for host in range(jax.process_count())]
    mesh, rows = Mesh(np.array(firsts), (_AXIS,)), PartitionSpec(_AXIS)
    turn = partial(lax.all_to_all, axis_name=_AXIS, split_axis=0, concat_axis=0, tiled=True)
    program = jit_for(mesh, jax.shard_map(turn, mesh=mesh, in_specs=rows, out_specs=rows))

    def swap(packets: UInt8[np.ndarray, "hosts size"]) -> UInt8[np.ndarray, "hosts size"]:
        spread = jax.make_array_from_process_local_data(NamedSharding(mesh, rows), packets)
        return np.asarray(program(spread).addressable_data(0))

    hosts = Hosts(jax.process_index(), len(firsts), partial(_carry, swap))
    hosts.gather(None)  # Now, since connecting gives up on a host that is busy for half a minute.
    return hosts


def _carry(swap: Callable[[np.ndarray], np.ndarray], messages: Sequence[bytes]) -> list[bytes]:
    """The messages' sizes, and then their bytes in packets of one size."""
    lengths = list(map(len, messages))
    told = np.array([(length, max(lengths)) for length in lengths], "<u8")
    sizes, longest = swap(told.view(np.uint8)).view("<u8").T.tolist()
    width = next((size for size in _PACKET_BYTES if 8 * size >= max(longest)), _PACKET_BYTES[-1])
    received: list[list[bytes]] = [[] for _ in messages]
    for start in range(0, max(longest), width):
        packets = b"".join(own[start : start + width].ljust(width, b"\0") for own in messages)
        arrived = swap(np.frombuffer(packets, np.uint8).reshape(-1, width))
        for pieces, packet, size in zip(received, arrived, sizes, strict=True):
            pieces.append(packet[: max(size - start, 0)].tobytes())
    return [b"".join(received.pop(0)) for _ in messages]


def on_first_host(function: Callable[[], T]) -> T:
    """`Hosts.on_first` of the processes that this one has joined."""
    return joined_hosts().on_first(function)
