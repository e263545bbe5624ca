"""Work shared among the machine's cores, with results that do not depend on their number."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from jaxmuto.machine import core_count

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 16
"""Each holds a block's temporary arrays, and memory bandwidth limits them before this."""


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` for a function that releases the GIL. It reads only a few items ahead."""
    threads = min(core_count(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
