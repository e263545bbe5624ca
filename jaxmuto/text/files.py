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
from typing import IO, Any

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
_WIDE = ["utf_16", "utf_32"]
_FIX = "save it as UTF-8, or name its encoding with --encoding"
_SIGNATURE = 10
_CLEAR_ODDS = 4
_BLOCK = 1 << 20
_UTF_8_BYTES = 4
_STRAY_NULS = 50
"""Up to one character in so many may be a NUL that a database left in Unicode text."""


class NoTextError(InputError):
    """A file is not text at all, or is a table of something else. A folder's is skipped."""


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


def read_blocks(path: Path) -> Iterator[bytes]:
    """What a file, a pipe or standard input holds, unpacked, in blocks of whole lines.

    A file that is not made of lines, or is in UTF-16, is one block.
    """
    try:
        is_input = is_standard_stream(path)
        with nullcontext(sys.stdin.buffer) if is_input else typed_path(path).open("rb") as opened:
            file = opened if opened.seekable() else io.BytesIO(b"".join(_blocks(opened, path)))
            packed = _COMPRESSION.match(start := file.read(_SIGNATURE))
            file.seek(-len(start), io.SEEK_CUR)
            yield from _blocks(_COMPRESSED[f".{packed.lastgroup}"](file) if packed else file, path)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or f"it is truncated or damaged ({error})"
        raise InputError(f"cannot read {path}: {reason}") from None


def _blocks(file: IO[bytes], path: Path) -> Iterator[bytes]:
    longest = _UTF_8_BYTES * limits.LINE_CHARACTERS
    while block := file.read(_BLOCK):
        end = file.readline(longest)
        if len(end) == longest:  # Refused before an endless line fills the memory.
            raise InputError(f"{path} has a line {_too_long()}")
        yield block + end + (file.read() if b"\0" in block or block[:4] == b"PAR1" else b"")


def _too_long() -> str:
    return f"over the limit of {limits.LINE_CHARACTERS:,} characters"


def is_utf_8(block: bytes, odds: int = 1) -> bool:
    """Whether UTF-8's sequences outnumber the bytes that break its rules, by `odds` to one.

    A code page can hold any bytes, so it would also "read" UTF-8 that has one damaged byte.
    """
    whole = block.decode("utf-8", "ignore")
    broken = len(block.decode("utf-8", "replace")) - len(whole)
    sequences = len(whole) - len(whole.encode("ascii", "ignore"))
    return sequences >= odds * broken and block.count(0) <= 1 + len(block) // _STRAY_NULS


def _encoding(block: bytes, path: Path, named: str, languages: Iterable[str]) -> str:
    """The encoding of a file, from its first block that is not ASCII."""
    from charset_normalizer import from_bytes

    if is_utf_8(block, 1 if named == "auto" else _CLEAR_ODDS):
        return "utf_8"
    others = code_pages(languages, block) if named == "auto" else [codecs.lookup(named).name]
    # No threshold, since tags and links look like noise; no declarations, since texts quote them.
    best = from_bytes(
        block, cp_isolation=_WIDE + others, threshold=math.inf, preemptive_behaviour=False
    ).best()
    if best is None or "\0" in str(best):
        raise NoTextError(f"{path} is not text in Unicode or {', '.join(others)}; {_FIX}")
    logger.debug("%s is read as %s", path, best.encoding)
    return best.encoding


def decode_lines(
    blocks: Iterable[bytes], path: Path, encoding: str = "auto", languages: Iterable[str] = ()
) -> Iterator[str]:
    """The lines of a file, without their ends. U+2028 and the like end no line.

    Unicode is read as such. Anything else is in `encoding`, or in a code page of the `languages`.
    """
    found, count = "", 0
    for block in blocks:
        for signature, reason in () if count else _NOT_TEXT.items():
            if re.match(signature, block, re.DOTALL):
                raise NoTextError(f"{path} {reason}")
        if not found and (not block.isascii() or b"\0" in block):
            found = _encoding(block, path, encoding, languages)
        elif found not in ("", "utf_8") and not block.isascii() and is_utf_8(block, _CLEAR_ODDS):
            raise fault(path, count + 1, f"UTF-8 follows here on {found} or on damage; {_FIX}")
        try:
            text = block.decode(found or "ascii")
        except UnicodeDecodeError as error:
            line = count + block.count(b"\n", 0, error.start) + 1
            reason = f"a byte is damaged, or is not {error.encoding} as the others are; {_FIX}"
            raise fault(path, line, reason) from None
        # Where LF ends the lines, a lone CR is a stray that must not put translations out of step.
        if "\r" in text:  # Windows doubles the CR when a CRLF is written in text mode.
            lone = " " if count or "\n" in text else "\n"
            text = text.replace("\r\n", "\n").replace("\r\n", "\n").replace("\r", lone)
        if b"\0" in block:
            text = text.replace("\0", " ")
        if "\ufeff" in text:  # Files joined with `cat` have byte order marks inside too.
            text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
        lines = text.split("\n")
        if text.endswith("\n"):
            lines.pop()
        count += len(lines)
        if len(lines[-1]) > limits.LINE_CHARACTERS:
            raise fault(path, count, _too_long())
        yield from lines


def read_lines(path: Path, encoding: str = "auto", languages: Iterable[str] = ()) -> Iterator[str]:
    """The lines of a text file."""
    return decode_lines(read_blocks(path), path, encoding, languages)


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
