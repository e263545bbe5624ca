"""Printing. Users' text is never markup, and never a command to the terminal."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

# Control characters, line separators, and the marks that reorder the rest of a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDTH_OF_A_PIPE = 100_000


def plain(text: object) -> str:
    """`text` on one line, with the characters that a terminal would obey written as escapes."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(text: str = "") -> None:
    """Print a line of the result."""
    print(plain(text))


def complain(text: str) -> None:
    """Print a line that is not part of the result."""
    print(plain(text), file=sys.stderr)


def cell(value: object) -> str:
    """A value as tables show it."""
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
    return "" if value is None else plain(value)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, folded to a terminal's width and left whole in a pipe."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(Text(plain(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else _WIDTH_OF_A_PIPE)
    with console.capture() as captured:
        console.print(table)
    for line in captured.get().splitlines():
        print(line.rstrip())


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        complain(label + record.getMessage())


@contextmanager
def showing_notes(quiet: bool) -> Iterator[None]:
    """Print the package's warnings, and its notes unless `quiet`."""
    logger, handler = logging.getLogger("jaxmuto"), _Notes()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate
