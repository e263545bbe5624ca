"""Values passed between the hosts that share a fit. Every host makes the same calls in turn."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

import numpy as np
from jaxtyping import Shaped

from jaxmuto.errors import InputError, describe

T = TypeVar("T")

_VALUE, _FAULT, _ARRAY = b"+", b"-", "\0array"


class _SharedError(InputError):
    """A fault that every host has been told of."""


@dataclass(frozen=True)
class Hosts:
    """This process among those of a fit. Values are JSON's and NumPy arrays, so none is code.

    Only one thread of a host may call these methods. A host that is alone gets its values back.
    """

    number: int = 0
    count: int = 1
    carry: Callable[[Sequence[bytes]], list[bytes]] = list
    """Takes a message for each host, and returns the one from each."""

    def exchange(self, values: Sequence[Any]) -> list[Any]:
        """Give each host its own of `values`, and return the one from each."""
        return list(values) if self.count == 1 else self._swap(list(map(_packed, values)))

    def gather(self, value: Any) -> list[Any]:
        """Every host's value."""
        return [value] if self.count == 1 else self._swap([_packed(value)] * self.count)

    def sum(self, values: Shaped[np.ndarray, "*shape"]) -> Shaped[np.ndarray, "*shape"]:
        """The sum of every host's array. Each host adds up one piece of it.

        It equals a lone host's result if the sums are exact, or only one host's cell is not 0.
        """
        if self.count == 1:
            return values
        piece = reduce(np.add, self.exchange(np.array_split(values.ravel(), self.count)))
        return np.concatenate(self.gather(piece)).reshape(values.shape)

    def on_first(self, function: Callable[[], T]) -> T:
        """Call `function` on the first host alone. Every host gets its result, or its fault."""
        with self.together():
            return self.gather(None if self.number else function())[0]

    @contextmanager
    def together(self) -> Iterator[None]:
        """Raise a fault of one host's input on all, which would otherwise wait for that host."""
        try:
            yield
        except (InputError, OSError, MemoryError) as error:
            if self.count > 1 and not isinstance(error, _SharedError):
                self._swap([_FAULT + json.dumps(describe(error)).encode()] * self.count)
            raise
        self.gather(None)

    def _swap(self, messages: list[bytes]) -> list[Any]:
        received = self.carry(messages)
        if faults := [message[1:] for message in received if message.startswith(_FAULT)]:
            raise _SharedError(json.loads(faults[0])) from None
        return list(map(_unpacked, received))


ALONE = Hosts()


def _packed(value: Any) -> bytes:
    """A line of JSON, and then the arrays that it has marks for."""
    arrays = io.BytesIO()

    def marked(array: np.ndarray) -> dict[str, None]:
        np.save(arrays, array, allow_pickle=False)
        return {_ARRAY: None}

    return b"".join([_VALUE, json.dumps(value, default=marked).encode(), b"\n", arrays.getvalue()])


def _unpacked(message: bytes) -> Any:
    stream = io.BytesIO(message)
    line = stream.readline().removeprefix(_VALUE)
    return json.loads(line, object_hook=lambda own: np.load(stream) if _ARRAY in own else own)
