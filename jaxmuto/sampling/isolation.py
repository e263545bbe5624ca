"""Keep a fit apart from the settings of the process that it runs in."""

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import jax

from jaxmuto.exchange import Hosts
from jaxmuto.machine import core_count

T = TypeVar("T")
R = TypeVar("R")

_DEFAULTS: dict[Callable[[Any], Any], Any] = {
    jax.enable_x64: False,
    jax.default_prng_impl: "threefry2x32",
    jax.threefry_partitionable: True,
    jax.legacy_prng_key: "allow",
    jax.debug_key_reuse: False,
    jax.numpy_rank_promotion: "allow",
    jax.numpy_dtype_promotion: "standard",
    jax.default_matmul_precision: None,
    # A weight of zero has the logarithm minus infinity, by design.
    jax.debug_infs: False,
    jax.debug_nans: False,
    jax.disable_jit: False,
    jax.transfer_guard_host_to_device: "allow",
    jax.transfer_guard_device_to_device: "allow",
    jax.transfer_guard_device_to_host: "allow",
}


@contextmanager
def jax_defaults() -> Iterator[None]:
    """JAX's own defaults for numbers and keys, in this thread. This may be entered in a trace."""
    with ExitStack() as stack:
        for setting, value in _DEFAULTS.items():
            stack.enter_context(setting(value))
        yield


@contextmanager
def isolated() -> Iterator[None]:
    """What every entry point computes under, as a `with` block or as the decorator `@isolated()`.

    The caller's JAX settings and mesh are set aside, and BLAS keeps to one thread, since its
    rounding depends on how many it has. All is as it was afterwards.
    """
    with jax_defaults(), jax.set_mesh(None), _ONE_BLAS_THREAD:
        yield


class IsolatedPool(ThreadPoolExecutor):
    """Threads for tasks that use JAX. A new thread would see the process's settings."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        device = jax.config.jax_default_device  # type: ignore[attr-defined]

        def task() -> Any:
            with jax_defaults(), jax.set_mesh(None), jax.default_device(device):
                return function(*args, **kwargs)

        return super().submit(task)


def side_by_side(function: Callable[[T], R], items: Sequence[T], hosts: Hosts) -> list[R]:
    """`map` on every core, or in turn where the calls talk to other hosts."""
    if hosts.count > 1:
        return list(map(function, items))
    with IsolatedPool(core_count()) as pool:
        return list(pool.map(function, items))


class _OneBlasThread:
    """The limit is the process's, so it holds until the last of several threads has left."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _thread_pools().limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


@functools.cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  It has a BLAS of its own, which must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


_ONE_BLAS_THREAD = _OneBlasThread()
