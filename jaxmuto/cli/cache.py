"""JAX's persistent compilation cache, turned on through its variables before it is imported."""

import contextlib
import os
import sys
from pathlib import Path

from platformdirs import user_cache_path

_MOST_BYTES = 2 * 10**9


def keep_compilations() -> None:
    """Have JAX store every program that it compiles, unless its own variables say otherwise."""
    if "jax" in sys.modules:  # Called from a program, whose JAX is its own to configure.
        return
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_ENTRY_SIZE_BYTES", "-1")
    if "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    with contextlib.suppress(OSError):  # Without a home to write to, each run compiles.
        folder = user_cache_path("jaxmuto", ensure_exists=True)
        if os.access(folder, os.W_OK):
            _drop_partial_entries(folder)
            os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
            os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(_MOST_BYTES))


def _drop_partial_entries(folder: Path) -> None:
    """Remove what a kill or a full disk cut short, which JAX would warn of and never rewrite.

    JAX writes an entry in place and then its time of use, so an entry with no time is not whole.
    """
    names = {path.name for path in folder.iterdir()}
    for name in names:
        if name.endswith("-cache") and name.removesuffix("cache") + "atime" not in names:
            (folder / name).unlink(missing_ok=True)
