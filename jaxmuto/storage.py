"""Files that are whole or absent: atomic writes, and bundles of plain arrays with JSON."""

import json
import os
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.paths import typed_path

FORMAT_VERSION = 2
MODEL_FILE = "model.npz"
_HEADER = "header.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(AttributeError, LookupError, TypeError, ValueError),
)


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block ends without an error."""
    path = typed_path(path)
    if path.exists() and not path.is_file() and not path.is_dir():
        yield path  # A pipe or a device such as /dev/stdout must be written, not replaced.
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name[-40:]}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if path.is_file():
            shutil.copymode(path, scratch)  # A private file stays private.
        scratch.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):  # A full disk names no file.
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def save_bundle(
    path: Path, kind: str, header: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    """Write one NumPy archive: `arrays`, and `header` as JSON with the kind and format version."""
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(
            zipfile.ZipInfo(_HEADER),
            json.dumps({"kind": kind, "format_version": FORMAT_VERSION, **header}),
        )
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, np.asarray(array), allow_pickle=False)


@contextmanager
def open_bundle(path: Path, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """Yield a bundle's header and arrays. An entry that the block finds missing means damage."""
    with _open_archive(path, kind) as (header, archive):
        if header["kind"] != kind:
            raise InputError(f"{path} holds a {header['kind']}, not a {kind}")
        yield header, {name: archive[name] for name in archive.files if name != _HEADER}


def bundle_kind(path: Path) -> str:
    """The kind of model that a bundle holds."""
    with _open_archive(path, "model") as (header, _):
        return header["kind"]


@contextmanager
def _open_archive(path: Path, kind: str) -> Iterator[tuple[dict[str, Any], Any]]:
    path = typed_path(path)
    if path.parent.is_file():  # The bundle itself was named, not its folder.
        path = path.parent
    if not path.is_file():
        raise InputError(f"{path.parent} holds no saved {kind}: {path.name} is missing")
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                header = json.loads(bytes(archive[_HEADER]))
                if header["format_version"] > FORMAT_VERSION:
                    raise InputError(
                        f"{path} has format version {header['format_version']}, newer than this "
                        f"jaxmuto reads ({FORMAT_VERSION}); upgrade jaxmuto"
                    )
                yield header, archive
        except _DAMAGE as error:
            if isinstance(error, InputError) and str(path) in str(error):
                raise
            raise InputError(f"{path} is truncated, damaged or not jaxmuto's ({error})") from error
