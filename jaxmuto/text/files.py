"""Files to text and text to files. Every fault is one line that names the file."""

import bz2
import codecs
import gc
import gzip
import io
import logging
import lzma
import math
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.paths import is_standard_stream, typed_path
from jaxmuto.storage import replacing
from jaxmuto.text.code_pages import code_pages

logger = logging.getLogger(__name__)

_COMPRESSED: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=6),  # Python's 9 is several times slower than gzip's 6.
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_COMPRESSION = re.compile(rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY|\x17rE))|(?P<xz>\xfd7zXZ)")
_NOT_TEXT = {
    rb"%PDF-|\{\\rtf|PK\x03\x04.*?(?:word/|opendocument)": "is not plain text; export it as such",
    rb"PK\x03\x04|7z\xbc\xaf|\x28\xb5\x2f\xfd|.{257}ustar\ *\0": "is an archive; unpack it first",
}
_UNICODE = ["ascii", "utf_8", "utf_16", "utf_32"]
_BLOCK = 1 << 20
_UTF_8_BYTES = 4
_STRAY_NULS = 50
"""Up to one character in so many may be a NUL that a database left in Unicode text."""


class NoTextError(InputError):
    """A file is not text at all, or is a table of something else. A folder's is skipped."""


class Decoded(NamedTuple):
    text: str
    is_unicode: bool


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
def collector_paused() -> Iterator[None]:
    """Spare a reader the search for cycles among the rows that it makes, which have none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _long_line(path: Path, line: int) -> InputError:
    return fault(path, line, f"over the limit of {limits.LINE_CHARACTERS:,} characters")


def read_bytes(path: Path) -> bytes:
    """What a file, a pipe or standard input holds, with any compression undone."""
    try:
        is_input = is_standard_stream(path)
        with nullcontext(sys.stdin.buffer) if is_input else typed_path(path).open("rb") as file:
            data = _to_end(file, path)
        if packed := _COMPRESSION.match(data):
            with _COMPRESSED[f".{packed.lastgroup}"](io.BytesIO(data)) as file:
                return _to_end(file, path)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or f"it is truncated or damaged ({error})"
        raise InputError(f"cannot read {path}: {reason}") from None
    return data


def _to_end(file: IO[bytes], path: Path) -> bytes:
    """`file.read()`, except that an endless line is refused before it fills the memory."""
    data, unbroken = io.BytesIO(), 0
    while block := file.read(_BLOCK):
        data.write(block)
        unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
        if unbroken > _UTF_8_BYTES * limits.LINE_CHARACTERS:
            raise _long_line(path, data.getvalue().count(b"\n") + 1)
    return data.getvalue()


def decode(
    data: bytes, path: Path, encoding: str = "auto", languages: Iterable[str] = ()
) -> Decoded:
    """A file's text, in which LF or CRLF ends the lines.

    Unicode is read as such. Anything else is in `encoding`, or in a code page of the `languages`.
    """
    from charset_normalizer import from_bytes

    for signature, reason in _NOT_TEXT.items():
        if re.match(signature, data, re.DOTALL):
            raise NoTextError(f"{path} {reason}")
    others = code_pages(languages) if encoding == "auto" else [codecs.lookup(encoding).name]
    # No threshold, since tags and links look like noise; no declarations, since texts quote them.
    matches = from_bytes(
        data, cp_isolation=_UNICODE + others, threshold=math.inf, preemptive_behaviour=False
    )
    is_wide = data.count(0) > len(data) // _STRAY_NULS
    best = min(matches, key=lambda match: match.encoding != "utf_8" or is_wide, default=None)
    text = str(best)
    if best is None or text.count("\0") > len(text) // _STRAY_NULS * (best.encoding in _UNICODE):
        raise NoTextError(
            f"{path} is not text in Unicode or {', '.join(others)}; "
            "save it as UTF-8, or name its encoding with --encoding"
        )
    logger.debug("%s is read as %s", path, best.encoding)
    # Where LF ends the lines, a lone CR is a stray that must not put translations out of step.
    text = text if "\n" in text else text.replace("\r", "\n")
    return Decoded(text.removeprefix("\ufeff"), best.encoding in _UNICODE)


def split_lines(text: str, path: Path) -> Iterator[str]:
    """The lines of decoded text, without their ends. U+2028 and the like end no line."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        block = text[start:end].replace("\0", " ")
        if "\r" in block:  # Windows doubles the CR when a CRLF is written in text mode.
            block = block.replace("\r\n", "\n").replace("\r\n", "\n").replace("\r", " ")
        # Files joined with `cat` have byte order marks inside too.
        block = block.removeprefix("\ufeff").replace("\n\ufeff", "\n")
        lines = block.removesuffix("\n").split("\n")
        if len(lines[-1]) > limits.LINE_CHARACTERS:
            raise _long_line(path, text.count("\n", 0, start) + len(lines))
        yield from lines
        start = end


def read_lines(path: Path, encoding: str = "auto", languages: Iterable[str] = ()) -> Iterator[str]:
    """The lines of a text file."""
    return split_lines(decode(read_bytes(path), path, encoding, languages).text, path)


def write_text(path: Path | str, text: str) -> None:
    """Write UTF-8 text, compressed if the name says so. The file is whole or untouched."""
    with _writing(path) as file:
        file.write(text)


def write_lines(path: Path | str, lines: Iterable[str]) -> None:
    """`write_text` for lines that lack their ends."""
    with _writing(path) as file:
        file.writelines(f"{line}\n" for line in lines)


@contextmanager
def _writing(path: Path | str) -> Iterator[Any]:
    if is_standard_stream(path):
        sys.stdout.flush()
        raw = getattr(sys.stdout, "buffer", None)  # A notebook's output takes text only.
        yield codecs.getwriter("utf-8")(raw, "backslashreplace") if raw else sys.stdout
        sys.stdout.flush()
        return
    opener = _COMPRESSED.get(Path(path).suffix.lower(), open)
    with (
        replacing(path) as scratch,
        opener(scratch, "wt", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file
