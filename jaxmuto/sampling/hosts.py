"""Several processes that share one fit. All compute, and only the first touches the run's files."""

import io
import json
from collections.abc import Callable
from typing import TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils

from jaxmuto.errors import InputError, describe
from jaxmuto.sampling.devices import use_every_core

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


def _first_hosts_bytes(produce: Callable[[], bytes]) -> bytes:
    """What `produce` returns on the first host, on every host. A fault there is raised on all."""
    message = b""
    if is_first_host():
        try:
            message = b"+" + produce()
        except (InputError, OSError) as error:
            message = b"-" + json.dumps(describe(error)).encode()
    size = int(multihost_utils.broadcast_one_to_all(np.int32(len(message))))
    # Few sizes, so few compilations.
    padded = np.frombuffer(message.ljust(1 << max(size.bit_length(), 12), b"\0"), np.uint32)
    message = multihost_utils.broadcast_one_to_all(padded).tobytes()[:size]
    if message.startswith(b"-"):
        raise InputError(json.loads(message[1:]))
    return message[1:]


def on_first_host(function: Callable[[], T]) -> T:
    """Call `function` on the first host alone. Every host gets its result, which must suit JSON."""
    if not several_hosts():
        return function()
    return json.loads(_first_hosts_bytes(lambda: json.dumps(function()).encode()))


def first_hosts_arrays(
    read: Callable[[], dict[str, np.ndarray] | None],
) -> dict[str, np.ndarray] | None:
    """`on_first_host` for named arrays."""
    if not several_hosts():
        return read()

    def packed() -> bytes:
        buffer = io.BytesIO()
        if (arrays := read()) is not None:
            np.savez(buffer, **arrays)  # type: ignore[arg-type]
        return buffer.getvalue()

    message = _first_hosts_bytes(packed)
    return dict(np.load(io.BytesIO(message))) if message else None
