"""The one error that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, setting or argument cannot be used. The message is one line that names the cause."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown `name`: the nearest valid name, or all of them."""
    names = sorted(valid)
    longer = [own for own in names if len(name) > 3 and own.startswith(name.lower())]
    nearest = longer or get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    return f"did you mean {nearest[0]!r}?" if nearest else f"valid names: {', '.join(names)}"


def describe(error: BaseException) -> str:
    """One line that tells a user what went wrong."""
    first_line = next(iter(str(error).splitlines()), "")
    if isinstance(error, InputError):
        return " ".join(str(error).splitlines())
    if isinstance(error, OSError):
        name = error.filename2 or error.filename
        return f"{name}: {error.strerror}" if name else error.strerror or first_line
    if is_out_of_memory(error):
        return "out of memory; lower chains, topics or vocabulary, or use less text"
    return f"{type(error).__name__}: {first_line}"


def is_out_of_memory(error: BaseException) -> bool:
    """Whether the host or a device ran out of memory. XLA has no error class for that."""
    signs = ("RESOURCE_EXHAUSTED", "Out of memory", "bad_alloc")
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)
