"""The cores and the memory that this process may use, which can be less than the machine has."""

import contextlib
import ctypes
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

_OWN_GROUPS, _GROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def core_count() -> int:
    """The cores left by the affinity mask, a container's quota and a Slurm task's allocation."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [
        *_group_limits("", "cpu.max"),
        *_group_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    allowed = [math.ceil(own[0] / own[1]) for own in quotas]
    return min([usable or 1, *allowed, *_variable("SLURM_CPUS_PER_TASK")])


def memory_limit() -> int:
    """The bytes left by the machine, a container, a Slurm job and `ulimit -v` or `-d`."""
    import psutil

    groups = [*_group_limits("", "memory.max"), *_group_limits("memory", "memory.limit_in_bytes")]
    limits = [psutil.virtual_memory().total, *(own[0] for own in groups)]
    limits += [megabytes << 20 for megabytes in _variable("SLURM_MEM_PER_NODE")]
    for cores in _variable("SLURM_CPUS_ON_NODE"):
        limits += [cores * megabytes << 20 for megabytes in _variable("SLURM_MEM_PER_CPU")]
    with contextlib.suppress(ImportError):  # Windows has no such limits.
        import resource

        limits += [resource.getrlimit(own)[0] for own in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(limit for limit in limits if limit > 0)


def reuse_free_memory() -> None:
    """Have glibc serve large arrays from freed memory, for the rest of the process.

    It would map each anew, and the kernel's zeroing of those pages takes a tenth of a large fit.
    """
    if (library := _glibc()) is not None:
        library.mallopt(_M_MMAP_MAX, 0)
        library.mallopt(_M_TRIM_THRESHOLD, 2**30)
        library.mallopt(_M_ARENA_MAX, -(-core_count() // 4))


def release_free_memory() -> None:
    """Give back what glibc keeps of freed texts and small arrays, which large arrays cannot use."""
    if (library := _glibc()) is not None:
        library.malloc_trim(0)


def _glibc() -> ctypes.CDLL | None:
    library = ctypes.CDLL(None) if sys.platform == "linux" else None
    return library if hasattr(library, "malloc_trim") else None


def _variable(name: str) -> list[int]:
    value = os.environ.get(name, "")
    return [int(value)] if value.isdecimal() and int(value) else []


def _group_limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in `files`, for the process's control group and each above it that sets them.

    Version 2 of Linux's control groups has one tree, whose `controller` is the empty string.
    """
    for line in _read(_OWN_GROUPS).splitlines():
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                words = " ".join(
                    _read(_GROUP_ROOT / controller / folder / n) for n in files
                ).split()
                if len(words) >= len(files) and all(word.isdecimal() for word in words):
                    yield [int(word) for word in words]


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
