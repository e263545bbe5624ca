"""The devices that a fit runs on: every accelerator of a kind, or one JAX device a CPU core."""

import contextlib
import functools
import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh
from jaxlib import xla_client

from jaxmuto.errors import InputError
from jaxmuto.settings import Device

SHARDS = "shards"
"""The name of the mesh axis, for `psum` and its relatives inside a kernel."""

_CPU_OPTIONS: dict[str, Any] = {
    "xla_cpu_prefer_vector_width": 512,
    # XLA would abort the process once one core had waited a minute, as it may after Ctrl-Z.
    "xla_cpu_collective_call_warn_stuck_seconds": 2**20,
    "xla_cpu_collective_call_terminate_timeout_seconds": 2**21,
}
_GPU_LOOP_OPTIONS = {"xla_gpu_enable_command_buffer": "FUSION,WHILE,CONDITIONAL"}


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def device_mesh(device: Device = "auto") -> Mesh:
    """A one-axis mesh over every device of the kind asked for. An absent kind is an error."""
    return Mesh(np.array(_devices(device)), (SHARDS,))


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
    except RuntimeError:
        raise InputError(
            f"device = {device!r}: JAX finds no {device.upper()}; install jaxmuto's "
            f"{'cuda' if device == 'gpu' else device} extra, or choose device 'cpu'"
        ) from None
    if found[0].platform == "cpu" and ours_to_choose and len(found) < core_count():
        # The caller's JAX started with one CPU device, which would leave the other cores idle.
        client: Any = xla_client.make_cpu_client(num_devices=core_count())
        return client.devices()
    return found


def check_memory(mesh: Mesh, bytes_per_device: float, remedy: str) -> None:
    """Refuse a job whose estimated memory exceeds a device's; `remedy` names what to lower."""
    if platform(mesh) == "cpu":
        check_host_memory(bytes_per_device * len(mesh.local_devices), remedy)
    else:
        available = mesh.local_devices[0].memory_stats()["bytes_limit"]
        _refuse_excess(bytes_per_device, available, platform(mesh).upper(), remedy)


def check_host_memory(needed: float, remedy: str) -> None:
    """The same for what is held on the host, whatever the device."""
    _refuse_excess(needed, _host_memory(), "CPU", remedy)


def _refuse_excess(needed: float, available: float, holder: str, remedy: str) -> None:
    if needed > available:
        raise InputError(
            f"this job needs about {needed / 1e9:.1f} GB but the {holder} has "
            f"{available / 1e9:.1f} GB; lower {remedy}"
        )


def _host_memory() -> float:
    import psutil

    return psutil.virtual_memory().total
