"""Work shared among the machine's cores, with results that do not depend on their number."""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from jaxmuto.machine import core_count

T = TypeVar("T")
R = TypeVar("R")

_MOST_WORKERS = 16
"""Each holds arrays or a word list of its own, and more would gain little."""
_WORKER = """
import gc, pickle, sys
gc.disable()
sys.path[:] = pickle.load(sys.stdin.buffer)
function, arguments = pickle.load(sys.stdin.buffer)
pickle.dump(function(*arguments), sys.stdout.buffer)
"""


def worker_count() -> int:
    """How many threads or processes to use at once."""
    return min(core_count(), _MOST_WORKERS)


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` for a function that releases the GIL. It reads only a few items ahead."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or (threads := worker_count()) == 1:
        yield from map(function, chain(first, items))
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[R]] = deque(pool.submit(function, first.pop(0)) for _ in range(2))
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _start(stack: ExitStack, call: object) -> tuple[subprocess.Popen[bytes], IO[bytes]]:
    """A worker and its answer. Files carry both ways, as a pipe would wait for this thread."""
    question, answer = (stack.enter_context(TemporaryFile()) for _ in range(2))  # noqa: SIM115
    pickle.dump(sys.path, question)
    pickle.dump(call, question)
    question.seek(0)
    worker = subprocess.Popen(
        [sys.executable, "-P", "-c", _WORKER],
        stdin=question,
        stdout=answer,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    stack.enter_context(worker)
    stack.callback(worker.kill)
    return worker, answer


def in_processes(function: Callable[..., R], calls: Sequence[tuple[Any, ...]]) -> list[R]:
    """Make the first call here, and each other one in a new interpreter.

    `multiprocessing` would import the user's script again, or fork JAX's threads. A call whose
    worker cannot start or fails is made here too, so that its error is this process's own.
    """
    with ExitStack() as stack:
        workers = {}
        with suppress(OSError):
            if sys.executable and not getattr(sys, "frozen", False):
                for number in range(1, len(calls)):
                    workers[number] = _start(stack, (function, calls[number]))
        results = []
        for number, arguments in enumerate(calls):
            if number in workers and workers[number][0].wait() == 0:
                workers[number][1].seek(0)
                with suppress(pickle.UnpicklingError, EOFError):
                    results.append(pickle.load(workers[number][1]))
                    continue
            results.append(function(*arguments))
        return results
