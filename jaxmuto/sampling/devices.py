"""The devices that a fit runs on: every accelerator of a kind, or one JAX device a CPU core."""

import contextlib
import functools
import math
import os
from collections import Counter
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh
from jaxlib import xla_client
from jaxtyping import Bool

from jaxmuto.errors import InputError
from jaxmuto.machine import core_count, memory_limit
from jaxmuto.settings import Device

SHARDS = "shards"
"""The mesh axis that divides the corpus, for `psum` and its relatives inside a kernel."""
CHAINS = "chains"
"""The mesh axis that divides the chains. No kernel refers to it."""

_CPU_COPY_BYTES = 2**29
_SMALL_CORPUS_BYTES = 2**26
"""Its sweeps are so brief that a network would slow them."""

_CPU_OPTIONS: dict[str, Any] = {
    "xla_cpu_prefer_vector_width": 512,
    # XLA would abort the process once one core had waited a minute, as it may after Ctrl-Z.
    "xla_cpu_collective_call_warn_stuck_seconds": 2**20,
    "xla_cpu_collective_call_terminate_timeout_seconds": 2**21,
}
_GPU_LOOP_OPTIONS = {"xla_gpu_enable_command_buffer": "FUSION,WHILE,CONDITIONAL"}


def device_mesh(device: Device = "auto") -> Mesh:
    """A one-axis mesh over every device of the kind asked for. An absent kind is an error."""
    return Mesh(np.array(_devices(device)), (SHARDS,))


def divide_chains(mesh: Mesh, chains: int, corpus_bytes: float) -> Mesh:
    """The same devices as groups x shards. A group runs its own chains, and talks to no other.

    Each group holds a copy of the corpus, so there are as many groups as divide both the chains
    and the devices while the copies stay small. Unless the corpus is small too, every group spans
    all hosts, so that each host holds only its own part.
    """
    if platform(mesh) == "cpu":
        room = _CPU_COPY_BYTES * jax.process_count()
    else:
        room = mesh.size * _device_memory(mesh) / 8
    parts = jax.process_count() if corpus_bytes > _SMALL_CORPUS_BYTES else 1
    common = math.gcd(chains, mesh.size // parts)
    groups = max(
        n for n in range(1, common + 1) if common % n == 0 and (n - 1) * corpus_bytes <= room
    )
    by_host = np.array(sorted(mesh.devices.flat, key=lambda device: device.process_index))
    return Mesh(np.hstack(list(by_host.reshape(parts, groups, -1))), (CHAINS, SHARDS))


def shard_count(mesh: Mesh) -> int:
    """The number of parts that the corpus is split into."""
    return mesh.shape[SHARDS]


def local_shards(mesh: Mesh) -> Bool[np.ndarray, " shards"]:
    """Which of those parts the devices of this host work on."""
    local = set(mesh.local_devices)
    is_local = np.array([device in local for device in mesh.devices.flat])
    return np.logical_or.reduce(is_local.reshape(-1, shard_count(mesh)))


def group_count(mesh: Mesh) -> int:
    """The number of parts that the chains are split into."""
    return mesh.size // shard_count(mesh)


def platform(mesh: Mesh) -> str:
    """`cpu`, `gpu` or `tpu`."""
    return mesh.devices.flat[0].platform


def jit_for(mesh: Mesh, function: Callable[..., Any], sweeps: bool = False, **options: Any) -> Any:
    """`jax.jit` with the compiler options that suit the mesh's devices.

    With `sweeps`, a GPU steers the loops itself, which saves a copy to the host at each turn.
    """
    chosen = {"cpu": _CPU_OPTIONS, "gpu": _GPU_LOOP_OPTIONS if sweeps else {}}.get(platform(mesh))
    return jax.jit(function, compiler_options=chosen, **options)


def use_every_core() -> bool:
    """Ask JAX for one CPU device a core. False if the number of devices was chosen before."""
    if jax.config.jax_num_cpu_devices > 0 or (  # type: ignore[attr-defined]
        "xla_force_host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
    ):
        return False
    with contextlib.suppress(RuntimeError):  # Refused once JAX has started.
        jax.config.update("jax_num_cpu_devices", core_count())
    return True


@functools.cache
def _devices(device: Device) -> list[Any]:
    ours_to_choose = use_every_core() and not jax.distributed.is_initialized()
    try:
        found = jax.devices(None if device == "auto" else device)
    except (RuntimeError, AssertionError) as error:  # JAX asserts that some platform started.
        raise InputError(_absent(device, error)) from None
    held = Counter(own.process_index for own in found)
    if min(held.values()) < max(held.values()):
        variable = "JAX_NUM_CPU_DEVICES" if found[0].platform == "cpu" else "CUDA_VISIBLE_DEVICES"
        raise InputError(
            f"the hosts have from {min(held.values())} to {max(held.values())} devices, and need "
            f"the same number; set {variable} to give each {min(held.values())}"
        )
    if found[0].platform == "cpu" and ours_to_choose and len(found) < core_count():
        # The caller's JAX started with one CPU device, which would leave the other cores idle
        # (see docs/devices.md). JAX has no public way to add devices after that.
        client: Any = xla_client.make_cpu_client(num_devices=core_count())
        return client.devices()
    return found


def _absent(device: Device, error: Exception) -> str:
    cause = " ".join(str(error).split()).rstrip(".") or "it started no platform"
    if platforms := jax.config.jax_platforms:  # type: ignore[attr-defined]
        return f"JAX has no device for JAX_PLATFORMS={platforms} and device = {device!r}: {cause}"
    if device not in ("gpu", "tpu"):
        return f"JAX finds no device: {cause}"
    return (
        f"device = {device!r}: JAX finds no {device.upper()} ({cause}); install jaxmuto's "
        f"{'cuda' if device == 'gpu' else device} extra, or choose device 'cpu'"
    )


def check_memory(mesh: Mesh, bytes_per_device: float, remedy: str) -> None:
    """Refuse a job whose estimated memory exceeds a device's; `remedy` names what to lower."""
    if platform(mesh) == "cpu":
        check_host_memory(bytes_per_device * len(mesh.local_devices), remedy)
    else:
        holder = f"the {platform(mesh).upper()} has"
        _refuse_excess(bytes_per_device, _device_memory(mesh), holder, remedy)


def check_host_memory(needed: float, remedy: str) -> None:
    """The same for what is held on the host, whatever the device."""
    _refuse_excess(needed, memory_limit(), "this process may use", remedy)


def _refuse_excess(needed: float, available: float, holder: str, remedy: str) -> None:
    if needed > available:
        raise InputError(
            f"this job needs about {needed / 1e9:.1f} GB but {holder} "
            f"{available / 1e9:.1f} GB; lower {remedy}"
        )


def _device_memory(mesh: Mesh) -> int:
    return mesh.local_devices[0].memory_stats()["bytes_limit"]
