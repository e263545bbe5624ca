"""Word links in the `i-j` form that fast_align, eflomal and Moses' GIZA++ scripts write."""

import re
from array import array
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from jaxtyping import Int, Int32

from jaxmuto.errors import InputError
from jaxmuto.text.files import fault, quote, read_lines, write_lines
from jaxmuto.text.texts import filled_length

_LINE = re.compile(r"\s*+(?:[0-9]{1,9}[-?psPS][0-9]{1,9}(?:\s++|$))*+")
_AS_SPACES = str.maketrans("-?psPS", " " * 6)

Lengths = Sequence[int] | Int[np.ndarray, " sentences"]


def read_links(
    path: Path | str, lengths_a: Lengths, lengths_b: Lengths, encoding: str = "auto"
) -> Int32[np.ndarray, "links 3"]:
    """Sorted, distinct (sentence, i, j) rows from a file with a line for each sentence pair.

    Possible links (`1?1`, `1p1`) count as links. In `words ||| words ||| links`, only the links do.
    """
    lines = [line.rpartition("|||")[2] for line in read_lines(Path(path), encoding)]
    sentences = len(lengths_a)
    if not filled_length(lines) <= sentences <= len(lines):
        raise InputError(
            f"{path} has {len(lines)} lines but the text has {sentences} sentences; "
            "a pair with no links needs a blank line"
        )
    indices, counts = array("i"), []
    for number, line in enumerate(lines[:sentences], 1):
        if not _LINE.fullmatch(line):
            wrong = next(item for item in line.split() if not _LINE.fullmatch(item))
            raise fault(path, number, f"expected links such as 0-0 1-2, not {quote(wrong)}")
        numbers = line.translate(_AS_SPACES).split()
        indices.extend(map(int, numbers))
        counts.append(len(numbers) // 2)
    sentence = np.repeat(np.arange(sentences, dtype=np.int32), counts)
    links = np.column_stack([sentence, np.asarray(indices, np.int32).reshape(-1, 2)])
    lengths = np.column_stack([lengths_a, lengths_b])
    outside = (links[:, 1:] >= lengths[sentence]).any(axis=1)
    if outside.any():
        row, i, j = links[outside.argmax()].tolist()
        raise fault(
            path,
            row + 1,
            f"the link {i}-{j} is outside sentences of {lengths[row, 0]} and {lengths[row, 1]} "
            "words; links count from 0, first language first, over the same tokens (--tokenized)",
        )
    return _sorted_distinct(links)


def _sorted_distinct(links: Int32[np.ndarray, "given 3"]) -> Int32[np.ndarray, "links 3"]:
    links = links[np.lexsort(links.T[::-1])]
    return links[np.diff(links, axis=0, prepend=-1).any(axis=1)]


def write_links(path: Path | str, links: Int32[np.ndarray, "links 3"], sentences: int) -> None:
    """Write a line for each of `sentences` pairs, blank where a pair has no links."""
    links = _sorted_distinct(np.asarray(links).reshape(-1, 3))
    bounds = np.searchsorted(links[:, 0], np.arange(sentences + 1)).tolist()
    lines = (
        " ".join(f"{i}-{j}" for i, j in links[start:end, 1:].tolist())
        for start, end in pairwise(bounds)
    )
    write_lines(path, lines)
