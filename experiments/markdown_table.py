"""Markdown tables, to paste into the docs."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any


def print_table(header: Sequence[str], rows: Iterable[Iterable[Any]], title: str = "") -> None:
    """Print each row as it comes, with floats to one decimal."""
    if title:
        print(f"### {title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)
    print()
