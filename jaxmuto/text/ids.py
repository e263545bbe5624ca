"""Ids of documents and sentences: as typed, never repeated, numbered where missing."""

from collections.abc import Sequence
from pathlib import Path

from jaxmuto.text.files import fault, quote


def complete_ids(typed: Sequence[str], lines: Sequence[int], name: Path | str) -> list[str]:
    """Refuse repeats among `typed`, found at `lines`, and give each empty id its position."""
    seen: dict[str, int] = {}
    for id_, line in zip(typed, lines, strict=True):
        if id_ in seen:
            raise fault(name, line, f"the id {quote(id_)} is already used on line {seen[id_]}")
        if id_:
            seen[id_] = line

    def number(position: int) -> str:
        id_ = str(position)
        while id_ in seen:
            id_ += "_"
        return id_

    return [id_ or number(position) for position, id_ in enumerate(typed, 1)]


def numbered(count: int) -> list[str]:
    """The ids of `count` items that have none."""
    return [str(position) for position in range(1, count + 1)]
