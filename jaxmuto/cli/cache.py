"""JAX's persistent compilation cache, turned on through its variables before it is imported."""

import os
import sys
from pathlib import Path

from jaxmuto.paths import cache_folder

# JAX reads every entry's time of use before it stores one, so a larger cache slows compiling.
_MOST_BYTES = 200 * 10**6


def keep_compilations() -> None:
    """Have JAX store every program that it compiles, unless its own variables say otherwise."""
    if "jax" in sys.modules:  # Called from a program, whose JAX is its own to configure.
        return
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_ENTRY_SIZE_BYTES", "-1")
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ and (folder := cache_folder()):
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
