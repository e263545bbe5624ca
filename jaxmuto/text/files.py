"""Files to lines and lines to files. Every fault is one line that names the file."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.paths import typed_path
from jaxmuto.storage import replacing

_COMPRESSED: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=6),  # Python's 9 is several times slower than gzip's 6.
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_NOT_TEXT = {".doc", ".docx", ".ods", ".odt", ".parquet", ".pdf", ".rtf", ".xls", ".xlsx"}
_ARCHIVES = {".7z", ".tar", ".tgz", ".zip", ".zst"}
_BLOCK_CHARACTERS = 1 << 20
_FIX = "save it as UTF-8, or name its encoding with --encoding (Windows writes cp1252 or utf-16)"


def plain_name(path: Path) -> Path:
    """`path` without the suffix of its compression."""
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def suffix(path: Path) -> str:
    """The suffix that tells a file's format: `.csv` for `Reviews.CSV.gz`."""
    return plain_name(path).suffix.lower()


def fault(path: Path | str, line: int, message: str) -> InputError:
    """An error at a line of a file."""
    return InputError(f"{path}, line {line}: {message}")


def quote(text: str) -> str:
    """Users' text, short and on one line, for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def check_tokens(count: int, name: Path | str) -> None:
    """Refuse input that has more tokens than an int32 count is sure to hold."""
    if count > limits.TOKENS:
        raise InputError(f"{name} has more than the limit of {limits.TOKENS:,} tokens; split it")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that may be compressed."""
    if suffix(path) in _NOT_TEXT:
        raise InputError(f"{path} is not a text file; export it as plain text or CSV in UTF-8")
    if suffix(path) in _ARCHIVES:
        raise InputError(f"{path} is an archive; unpack it first")
    try:
        with _COMPRESSED.get(path.suffix.lower(), open)(typed_path(path), "rb") as file:
            yield file
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or f"it is truncated or damaged ({error})"
        raise InputError(f"cannot read {path}: {reason}") from None


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """The lines of a file without their ends. Only LF, CRLF and CR end a line."""
    with open_bytes(path) as file:
        text = io.TextIOWrapper(file, encoding)
        count = 0
        try:
            while block := text.read(_BLOCK_CHARACTERS):
                block += text.readline(limits.LINE_CHARACTERS + 1)
                if "\0" in block:
                    raise InputError(
                        f"{path} holds NUL characters, so it is not {encoding} text; {_FIX}"
                    )
                # Files joined with `cat` have byte order marks inside too.
                block = block.removeprefix("\ufeff").replace("\n\ufeff", "\n")
                lines = block.removesuffix("\n").split("\n")
                count += len(lines)
                if len(lines[-1]) > limits.LINE_CHARACTERS:
                    raise fault(
                        path, count, f"over the limit of {limits.LINE_CHARACTERS:,} characters"
                    )
                yield from lines
        except UnicodeError:
            raise InputError(f"{path} is not {encoding} text; {_FIX}") from None


def write_text(path: Path | str, text: str) -> None:
    """Write UTF-8 text, compressed if the name says so. The file is whole or untouched."""
    with _writing(path) as file:
        file.write(text)


def write_lines(path: Path | str, lines: Iterable[str]) -> None:
    """`write_text` for lines that lack their ends."""
    with _writing(path) as file:
        file.writelines(f"{line}\n" for line in lines)


@contextmanager
def _writing(path: Path | str) -> Iterator[IO[str]]:
    opener = _COMPRESSED.get(Path(path).suffix.lower(), open)
    with (
        replacing(path) as scratch,
        opener(scratch, "wt", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file
