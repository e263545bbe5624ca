"""Checks of inputs and outputs that come before any computing."""

import os
from collections.abc import Iterable
from pathlib import Path

from jaxmuto.errors import InputError
from jaxmuto.paths import is_standard_stream


def check_inputs(paths: Iterable[Path]) -> None:
    """Refuse an input that is not there."""
    for path in paths:
        try:
            if not is_standard_stream(path):
                path.stat()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None


def check_apart(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is one of the inputs, or that a folder of inputs would take in."""
    sources = [source for source in inputs if source.exists() and not is_standard_stream(source)]
    for output in outputs:
        for source in sources:
            if output.is_file() and output.samefile(source):
                raise InputError(f"{output} is one of the inputs; choose another --out")
            if source.is_dir() and output.resolve().is_relative_to(source.resolve()):
                raise InputError(f"--out lies in the input folder {source}; choose another place")


def check_writable(folder: Path) -> None:
    """Refuse a folder that cannot be made or written to."""
    if is_standard_stream(folder):
        raise InputError(
            "--out must name a folder here, so it cannot be -; write ./- for that name"
        )
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"cannot write into {folder}: {nearest} is a file, not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"cannot write into {folder}: no permission for {nearest}")


def check_output_file(path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse a file that cannot or must not be written. Pipes and empty files lose nothing."""
    if is_standard_stream(path):
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if path.exists() and not path.is_file():
        return
    check_apart([path], inputs)
    if not overwrite and path.exists() and path.stat().st_size:
        raise InputError(f"{path} exists; choose another name, or replace it with --overwrite")
    check_writable(path.resolve().parent)
