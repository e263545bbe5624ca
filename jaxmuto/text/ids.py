"""Ids of documents and sentences: as typed, never repeated, numbered where missing."""

from collections.abc import Sequence
from pathlib import Path

from jaxmuto.errors import InputError
from jaxmuto.text.files import quote


def complete_ids(
    typed: Sequence[str],
    places: Sequence[int],
    name: Path | str,
    unit: str = "line",
    groups: Sequence[str] | None = None,
    fix: str = "",
) -> list[str]:
    """Give each empty id its position, and refuse one that repeats within a group."""
    seen: dict[str, dict[str, int]] = {}
    for id_, place, group in zip(typed, places, groups or [""] * len(typed), strict=True):
        own = seen.setdefault(group, {})
        if id_ in own:
            raise InputError(
                f"{name}, {unit} {place}: the id {quote(id_)} is already used on {unit} "
                f"{own[id_]}{fix}"
            )
        if id_:
            own[id_] = place
    taken = set(typed)
    return [id_ or _unused(str(position), taken) for position, id_ in enumerate(typed, 1)]


def _unused(id_: str, taken: set[str]) -> str:
    while id_ in taken:
        id_ += "_"
    taken.add(id_)
    return id_


def without_spaces(ids: Sequence[str]) -> list[str]:
    """Ids with `_` for white space, as CoNLL-U wants them, and still distinct."""
    taken = set(ids)
    return [
        id_ if (joined := "_".join(id_.split())) == id_ else _unused(joined, taken) for id_ in ids
    ]


def numbered(count: int, start: int = 1) -> list[str]:
    """The ids of `count` items that have none."""
    return list(map(str, range(start, start + count)))
