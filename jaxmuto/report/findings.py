"""One statement of a verdict, which the page shows with links and `metrics.json` as text."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

_MOST_RUNS = 20


class Finding(NamedTuple):
    """What can be said of one side of a fit."""

    subject: str
    level: str | None
    """`good`, `partial` or `poor`; None where nothing is judged."""
    text: str
    topics: Mapping[str, Sequence[int]] = {}
    """The topics that it names, by what they have in common."""

    def __str__(self) -> str:
        groups = (
            f"{name[0].upper()}{name[1:]}: {_ranges(own)}." for name, own in self.topics.items()
        )
        return " ".join([self.text, *groups])


def listed(items: Iterable[str]) -> str:
    """`a, b and c`."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def _ranges(numbers: Sequence[int]) -> str:
    """`0-3, 7, 8`, cut short where that would run on."""
    steps = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in own] for _, own in steps]
    text = ", ".join(
        f"{own[0]}-{own[-1]}" if len(own) > 2 else ", ".join(map(str, own))
        for own in runs[:_MOST_RUNS]
    )
    rest = sum(map(len, runs[_MOST_RUNS:]))
    return f"{text} and {rest:,} more" if rest else text
