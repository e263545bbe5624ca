"""Lay a corpus out for the topic kernels: documents over shards, tokens over lanes.

A shard's documents are joined into one stream, which fills row after row. Where a row may hold no
two tokens of a document, the stream is cut into lanes of equal length instead. That keeps them
apart while no document is longer than a lane (McNaughton's wrap-around rule), with little padding.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int, Int32

from jaxmuto.text.cores import in_threads

Slots = Int32[np.ndarray, "shards blocks rows lanes"]
_ALIGNMENT = 64
_STRETCH, _LEAST_LINES = 2**20, 8


class Layout(NamedTuple):
    """The array sizes that fix a compiled program."""

    shards: int
    blocks: int
    rows: int
    lanes: int
    documents: int
    """The most documents on a shard."""


class Tokens(NamedTuple):
    """A corpus in slots. Padding has the document and the word past the last, so counts nowhere."""

    document: Slots
    word: Slots
    number: Slots
    """A token's place in the corpus, which keys its draws; -1 for padding."""
    blocks: Int32[np.ndarray, " shards"]
    """Blocks in use. The rest are room for a larger matching."""
    first_document: Int32[np.ndarray, " shards"]
    document_count: Int32[np.ndarray, " shards"]


def split_documents(lengths: Int[np.ndarray, " documents"], shards: int) -> Int[np.ndarray, " _"]:
    """The bounds of consecutive runs of documents with nearly equal numbers of tokens."""
    middles = np.cumsum(lengths) - lengths / 2
    inner = np.searchsorted(middles, np.arange(1, shards) * lengths.sum() / shards)
    return np.concatenate([[0], inner, [len(lengths)]])


def plan(
    lengths: Int[np.ndarray, " documents"],
    bounds: Int[np.ndarray, " _"],
    rows: int,
    lanes: int,
    distinct: bool,
) -> Layout:
    """A layout with room for documents of at most these lengths, in blocks of at most this size.

    With `distinct`, no row may hold two tokens of one document.
    """
    tokens = max(1, *(int(part.sum()) for part in np.split(lengths, bounds[1:-1])))
    longest = max(1, int(lengths.max())) if distinct else 1
    lanes = min(lanes, 1 << (-(-tokens // longest) - 1).bit_length())
    length = max(longest, -(-tokens // lanes))
    rows = min(rows, length)
    return Layout(len(bounds) - 1, -(-length // rows), rows, lanes, int(np.diff(bounds).max()))


def pack(
    words: Int[np.ndarray, " tokens"],
    lengths: Int[np.ndarray, " documents"],
    bounds: Int[np.ndarray, " _"],
    layout: Layout,
    vocabulary: int,
    distinct: bool,
    held: Bool[np.ndarray, " shards"] | None = None,
) -> Tokens:
    """Fill a layout. Every document's tokens are met in their own order, on any layout.

    If only some shards are `held`, `words` are theirs, and the other shards take no memory.
    """
    slots = [_zeros(layout[:4]) for _ in range(3)]
    blocks, lanes = np.zeros(layout.shards, np.int32), layout.lanes
    offsets, used = np.concatenate([[0], np.cumsum(lengths)]), 0
    for shard, (first, last) in enumerate(pairwise(bounds)):
        own = offsets[first : last + 1] - offsets[first]
        length = max(-(-own[-1] // lanes), np.diff(own).max(initial=1) if distinct else 1)
        blocks[shard] = -(-length // layout.rows)
        if held is None or held[shard]:
            tables = [table[shard, : blocks[shard]].reshape(-1, lanes) for table in slots]
            stream = _Stream(words[used : used + own[-1]], own, offsets[first])
            _fill(tables, stream, (layout.documents, vocabulary, -1), length, distinct)
            used += own[-1]
    firsts, counts = bounds[:-1].astype(np.int32), np.diff(bounds).astype(np.int32)
    return Tokens(slots[0], slots[1], slots[2], blocks, firsts, counts)


class _Stream(NamedTuple):
    """A shard's documents, one after another."""

    words: Int[np.ndarray, " tokens"]
    offsets: Int[np.ndarray, " documents+1"]
    first_number: int

    def cut(self, start: int, stop: int, lane: int | None) -> list[Int[np.ndarray, " size"]]:
        """The documents, words and numbers of a stretch, which is of whole lanes if it has any."""
        ends = self.offsets.clip(start, stop)
        places = np.arange(ends[0], ends[-1], dtype=np.int32)
        documents = np.repeat(np.arange(len(ends) - 1, dtype=np.int32), np.diff(ends))
        # A document that wraps is met first at the head of the next lane.
        for edge in range(start, min(stop + 1, self.offsets[-1]), lane) if lane else ():
            document = np.searchsorted(self.offsets, edge, "right") - 1
            begin, end = self.offsets[document : document + 2].tolist()
            own = places[ends[document] - start : ends[document + 1] - start]
            own[:] = begin + (own - edge) % (end - begin)
        return [documents, self.words.take(places), places + np.int32(self.first_number)]


def _fill(
    tables: Sequence[Int32[np.ndarray, "rows lanes"]],
    stream: _Stream,
    paddings: Sequence[int],
    length: int,
    distinct: bool,
) -> None:
    """Write the stream down lanes of this length, or along the rows, a stretch at a time."""
    views = [own[:length].T if distinct else own[:length] for own in tables]
    lines, width = views[0].shape
    step = max(_STRETCH // width, _LEAST_LINES)

    def write(line: int) -> None:
        cut = stream.cut(line * width, (line + step) * width, length if distinct else None)
        for view, values, padding in zip(views, cut, paddings, strict=True):
            own = view[line : line + step]
            if len(values) < own.size:
                values = np.pad(values, (0, own.size - len(values)), constant_values=padding)
            own[:] = values.reshape(own.shape)

    list(in_threads(write, range(0, lines, step)))
    for table, padding in zip(tables, paddings, strict=True):
        table[length:] = padding


def _zeros(shape: tuple[int, ...]) -> Slots:
    """Aligned, so that CPU devices share them with the host. Blocks not in use take no memory."""
    size = math.prod(shape)
    cells = np.zeros(size + _ALIGNMENT, np.int32)
    return cells[-cells.ctypes.data % _ALIGNMENT // cells.itemsize :][:size].reshape(shape)
