"""Which of several hosts holds which text. Each knows every id, and has only its own texts."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.exchange import Hosts
from jaxmuto.text.texts import Text


class _Elsewhere(str):
    """Its own class, so that no text is the same object."""


ELSEWHERE: str = _Elsewhere("…")
"""Stands for a text that another host holds. It is not blank, as a reader drops blank rows."""


def is_dealt_here(place: int, hosts: Hosts) -> bool:
    """By the golden ratio, which deals rows evenly whatever the period of a file's lines."""
    return (place * 2654435769 & 0xFFFFFFFF) * hosts.count >> 32 == hosts.number


def thinned(value: Any, place: int, hosts: Hosts) -> Any:
    """A text as it is read, or `ELSEWHERE`. All hosts keep a blank one."""
    is_blank = not value or (isinstance(value, str) and value.isspace())
    return value if is_blank or is_dealt_here(place, hosts) else ELSEWHERE


def file_hosts(sizes: Sequence[int], hosts: Hosts) -> list[int]:
    """The host that reads each file: from the largest down, the one with the fewest bytes."""
    loads, chosen = [0] * hosts.count, [0] * len(sizes)
    for file in sorted(range(len(sizes)), key=lambda file: -sizes[file]):
        chosen[file] = loads.index(min(loads))
        loads[chosen[file]] += sizes[file]
    return chosen


def check_alike(contents: object, what: str, hosts: Hosts) -> None:
    """Refuse input that differs between the hosts, whose parts would not make up one corpus."""
    if hosts.count > 1:
        digests = hosts.gather(hashlib.sha256(ascii(contents).encode()).hexdigest())
        if others := [host for host, own in enumerate(digests) if own != digests[0]]:
            raise InputError(
                f"hosts 0 and {others[0]} find different {what}; give every host the same input"
            )


def own_texts(texts: Sequence[Text], hosts: Hosts) -> list[Text]:
    """The texts with each on exactly one host. Those that all have read are dealt out."""
    holders = hosts.sum(np.array([text is not ELSEWHERE for text in texts], np.int32))
    if ((holders != 1) & (holders != hosts.count)).any():
        raise InputError("the hosts find different texts; give every host the same input")
    return [
        text if count == 1 or is_dealt_here(place, hosts) else ELSEWHERE
        for place, (text, count) in enumerate(zip(texts, holders.tolist(), strict=True))
    ]
