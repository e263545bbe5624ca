"""Paths as users type them, the files of a folder, and the cache. It imports no array library."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from jaxmuto.errors import InputError

_HIDDEN_PREFIXES = (".", "~$")
_SYSTEM_FILES = ("__macosx", "desktop.ini", "thumbs.db")


def typed_path(name: str | os.PathLike[str]) -> Path:
    """A path as a user typed it. A `~` that names no home is part of the file's name."""
    if "\0" in str(name):
        raise InputError(f"{str(name)!r} is not the name of a file")
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path.expanduser would raise
    # Neither a `~` that is left nor the file `./-` may be taken for something else later.
    is_lookalike = str(path).startswith("~") or (str(path) == "-" and str(name) != "-")
    return path.absolute() if is_lookalike else path


def is_standard_stream(path: str | os.PathLike[str]) -> bool:
    """Whether a path is `-`, which stands for standard input or output."""
    return os.fspath(path) == "-"


def visible_files(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The files beneath a folder, by name, but no hidden ones. Links that loop are not followed."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from None
    above |= {folder.resolve()}
    for path in paths:
        if path.name.startswith(_HIDDEN_PREFIXES) or path.name.lower() in _SYSTEM_FILES:
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in above:
            yield from visible_files(path, above)


def cache_folder() -> Path | None:
    """jaxmuto's folder in the user's cache, or None if it cannot be written to."""
    from platformdirs import user_cache_path

    with contextlib.suppress(OSError, RuntimeError):
        folder = user_cache_path("jaxmuto")
        if folder.is_absolute():  # An account with no home gets a relative `~/.cache`.
            folder.mkdir(parents=True, exist_ok=True)
            return folder if os.access(folder, os.W_OK) else None
    return None
