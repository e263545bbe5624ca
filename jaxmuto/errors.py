"""The one error that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, setting or argument cannot be used. The message is one line that names the cause."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown `name`: the nearest valid name, or all of them."""
    names = sorted(valid)
    nearest = get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    return f"did you mean {nearest[0]!r}?" if nearest else f"valid names: {', '.join(names)}"
