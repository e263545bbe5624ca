"""Hosts as threads of one process."""

import functools
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from queue import SimpleQueue
from unittest import mock

from jaxmuto.exchange import Hosts

# Python 3.11 lets one thread at a time compute a cached property, of whichever object.
_UNLOCKED = property(lambda _: nullcontext(), lambda *_: None)


def started(count, function):
    """A finished future of `function(hosts)` for each host."""
    queues = [[SimpleQueue() for _ in range(count)] for _ in range(count)]

    def carry(number, messages):
        for queue, message in zip(queues[number], messages, strict=True):
            queue.put(message)
        received = [own[number].get() for own in queues]
        assert None not in received, "another host has stopped"
        return received

    def host(number):
        try:
            return function(Hosts(number, count, functools.partial(carry, number)))
        finally:
            for queue in queues[number]:
                queue.put(None)

    with (
        mock.patch.object(functools.cached_property, "lock", _UNLOCKED, create=True),
        ThreadPoolExecutor(count) as pool,
    ):
        return [pool.submit(host, number) for number in range(count)]


def on_hosts(count, function):
    return [future.result() for future in started(count, function)]
