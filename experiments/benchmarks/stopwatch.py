"""The seconds and the peak memory of a command or of a call, and the seconds of its peer."""

import gc
import os
import subprocess
import sys
import threading
import time
import timeit
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import psutil

from jaxmuto.machine import release_free_memory

DATA = Path(os.environ["JAXMUTO_DATA"]).resolve()
MEMORY_CAP = 12e9
POLL_SECONDS = 0.02

T = TypeVar("T")


@dataclass
class Timing:
    seconds: float
    peak_bytes: int
    in_process: bool
    """Then `peak_bytes` is the rise over what the process held before."""
    peer: str = ""
    peer_seconds: float = 0

    def cells(self) -> list[str]:
        memory = f"{'+' * self.in_process}{self.peak_bytes / 1e9:.2f}"
        ratio = rounded(self.peer_seconds / self.seconds) if self.peer else ""
        return [rounded(self.seconds), memory, ratio]


Timings = dict[str, Timing]


def rounded(figure: float) -> str:
    return f"{figure:.2g}" if figure < 1 else f"{figure:.1f}"


def labelled(paths: Mapping[str, Path], option: str = "") -> list[str]:
    """Files as the command line takes them."""
    return [f"{option}{language}={path}" for language, path in paths.items()]


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The shortest of some runs."""
    return min(timeit.repeat(action, "gc.enable()", repeat=repeats, number=1, globals={"gc": gc}))


def apart(function: Callable[..., T], *arguments: object) -> T:
    """Call a function in a new process, where nothing is compiled or cached yet."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


class Stopwatch:
    """Times stages one after another. Commands run in `scratch`, with a cache of their own."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.timings: Timings = {}

    def call(self, stage: str, action: Callable[[], T]) -> T:
        """Time a call in this process, and return its result."""
        # Or a stage would fill what earlier ones had freed, and seem to need nothing.
        gc.collect()
        release_free_memory()
        process = psutil.Process()
        before = _memory(process)
        result, elapsed, peak = _watched(action, process)
        self._record(stage, Timing(elapsed, max(peak - before, 0), in_process=True))
        return result

    def command(self, stage: str, *arguments: str, cache: str = "cache", status: int = 0) -> None:
        """Time `jaxmuto ARGUMENTS`. A `cache` that has not been named before is empty."""
        self.python(stage, "-m", "jaxmuto", *arguments, cache=cache, status=status)

    def python(self, stage: str, *arguments: str, cache: str = "cache", status: int = 0) -> None:
        """Time a new interpreter, which must end with `status`."""
        child = psutil.Popen(
            [sys.executable, *arguments],
            cwd=self.scratch,
            env=os.environ | {"JAX_COMPILATION_CACHE_DIR": str(self.scratch / cache)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        (_, complaint), elapsed, peak = _watched(child.communicate, child)
        if child.returncode != status:
            raise RuntimeError(f"{stage} ended with status {child.returncode}: {complaint}")
        self._record(stage, Timing(elapsed, peak, in_process=False))

    def peer(self, name: str, elapsed: float) -> None:
        """Put a peer's time beside the last stage."""
        *_, last = self.timings.values()
        last.peer, last.peer_seconds = name, elapsed
        print(f"    {name}: {rounded(elapsed)} s", file=sys.stderr, flush=True)

    def _record(self, stage: str, timing: Timing) -> None:
        self.timings[stage] = timing
        print("{}: {} s, {} GB".format(stage, *timing.cells()), file=sys.stderr, flush=True)


def _watched(action: Callable[[], T], process: psutil.Process) -> tuple[T, float, int]:
    """The action's result, its seconds, and the most memory that `process` held meanwhile.

    Memory is polled, since the kernel's own peak includes the parent's memory at the fork.
    """
    finished = threading.Event()

    def poll() -> int:
        peak = 0
        while not finished.wait(POLL_SECONDS):
            peak = max(peak, _memory(process))
            if peak > MEMORY_CAP:
                process.kill()
        return max(peak, _memory(process))

    with ThreadPoolExecutor(1) as pool:
        peak, started = pool.submit(poll), time.perf_counter()
        try:
            result = action()
            elapsed = time.perf_counter() - started
        finally:
            finished.set()
    return result, elapsed, peak.result()


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return process.memory_info().rss
    return 0
