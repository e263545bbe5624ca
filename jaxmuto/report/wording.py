"""How users' text and numbers are put on a page."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

MOST_LANGUAGES = 12
"""The most languages that are shown side by side."""


def clip(text: str, most: int = 60) -> str:
    """The text, or its start if it is long."""
    return text if len(text) <= most else text[: most - 1] + "…"


def direction(text: str) -> str:
    """The direction of most letters. A browser goes by the first, which may be a foreign name's."""
    if text.isascii():
        return "ltr"
    kinds = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def readable(value: Any) -> str:
    """A setting's or a metric's value, for reading."""
    if value is None or value in ([], (), {}):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"
    if isinstance(value, Path):  # Its folders say who wrote it, and nothing of the fit.
        return clip(value.name or str(value))
    several = isinstance(value, list | tuple)
    return clip(", ".join(map(readable, value)) if several else str(value), 200)


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested values under dotted names."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def omissions(**counts: tuple[int, int]) -> list[str]:
    """A phrase for each kind of thing of which fewer are shown than exist."""
    return [
        f"{shown:,} of the {total:,} {kind.replace('_', ' ')}"
        for kind, (shown, total) in counts.items()
        if shown < total
    ]
