"""Lay a corpus out for the topic kernels: documents over shards, tokens over lanes.

A shard's documents are joined into one stream, which fills row after row. Where a row may hold no
two tokens of a document, the stream is cut into lanes of equal length instead. That keeps them
apart while no document is longer than a lane (McNaughton's wrap-around rule), with little padding.

A table of topics that outgrows a CPU's cache is read a *band* of words at a time: the first stretch
of every document, with its commonest words, and then the next. No document's own order changes.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int, Int32

from jaxmuto.text.cores import in_threads

Slots = Int32[np.ndarray, "shards blocks rows lanes"]
Lengths = Int[np.ndarray, "documents bands"]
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
    """Blocks in use. The rest are unset, and are room for a larger matching."""
    first_document: Int32[np.ndarray, " shards"]
    document_count: Int32[np.ndarray, " shards"]


def split_documents(lengths: Int[np.ndarray, " documents"], shards: int) -> Int[np.ndarray, " _"]:
    """The bounds of consecutive runs of documents with nearly equal numbers of tokens."""
    middles = np.cumsum(lengths) - lengths / 2
    inner = np.searchsorted(middles, np.arange(1, shards) * lengths.sum() / shards)
    return np.concatenate([[0], inner, [len(lengths)]])


def plan(
    lengths: Lengths, bounds: Int[np.ndarray, " _"], rows: int, lanes: int, distinct: bool
) -> Layout:
    """A layout with room for documents of at most these lengths, in blocks of at most this size.

    With `distinct`, no row may hold two tokens of one document.
    """
    shards = np.split(lengths, bounds[1:-1])
    tokens = max(1, *(int(own.sum()) for own in shards))
    longest = max(1, int(lengths.sum(axis=1).max())) if distinct else 1
    lanes = min(lanes, 1 << (-(-tokens // longest) - 1).bit_length())
    length = max(1, *(int(_band_rows(own, lanes, distinct).sum()) for own in shards))
    rows = min(rows, length)
    return Layout(len(bounds) - 1, -(-length // rows), rows, lanes, int(np.diff(bounds).max()))


def _band_rows(lengths: Lengths, lanes: int, distinct: bool) -> Int[np.ndarray, " bands"]:
    return np.maximum(-(-lengths.sum(axis=0) // lanes), lengths.max(axis=0, initial=0) * distinct)


def pack(
    words: Int[np.ndarray, " tokens"],
    lengths: Lengths,
    bounds: Int[np.ndarray, " _"],
    layout: Layout,
    vocabulary: int,
    distinct: bool,
    held: Bool[np.ndarray, " shards"] | None = None,
) -> Tokens:
    """Fill a layout. Every document's tokens are met in their own order, on any layout.

    If only some shards are `held`, `words` are theirs, and the other shards take no memory.
    """
    slots, paddings = [_unset(layout[:4]) for _ in range(3)], (layout.documents, vocabulary, -1)
    blocks, lanes = np.zeros(layout.shards, np.int32), layout.lanes
    numbers, skipped = np.cumsum(lengths).reshape(lengths.shape) - lengths, 0
    for shard, (first, last) in enumerate(pairwise(bounds)):
        own = lengths[first:last]
        ends = np.cumsum([0, *_band_rows(own, lanes, distinct)])
        blocks[shard] = -(-ends[-1] // layout.rows)
        if held is not None and not held[shard]:
            skipped += int(own.sum())
            continue
        tables = [table[shard, : blocks[shard]].reshape(-1, lanes) for table in slots]
        for band in np.flatnonzero(own.any(axis=0)):
            offsets = np.concatenate([[0], np.cumsum(own[:, band])])
            stream = _Stream(offsets, numbers[first:last, band], words, skipped)
            _fill([x[ends[band] : ends[band + 1]] for x in tables], stream, paddings, distinct)
        for table, padding in zip(tables, paddings, strict=True):
            table[ends[-1] :] = padding
    firsts, counts = bounds[:-1].astype(np.int32), np.diff(bounds).astype(np.int32)
    return Tokens(slots[0], slots[1], slots[2], blocks, firsts, counts)


class _Stream(NamedTuple):
    """One band of a shard's documents, one after another."""

    offsets: Int[np.ndarray, " documents+1"]
    first_numbers: Int[np.ndarray, " documents"]
    words: Int[np.ndarray, " tokens"]
    skipped: int
    """How far a token's number is past its place in `words`."""

    def cut(self, start: int, stop: int, lane: int | None) -> list[Int[np.ndarray, " size"]]:
        """The documents, words and numbers of a stretch, which is of whole lanes if it has any."""
        start, stop = (min(own, int(self.offsets[-1])) for own in (start, stop))
        first = int(np.searchsorted(self.offsets, start, "right")) - 1
        met = slice(first, max(first, int(np.searchsorted(self.offsets, stop))))
        sizes = np.diff(self.offsets[met.start : met.stop + 1].clip(start, stop))
        places = np.arange(start, stop, dtype=np.int32)
        documents = np.repeat(np.arange(met.start, met.stop, dtype=np.int32), sizes)
        # A document that wraps is met first at the head of the next lane.
        edges = range(start, min(stop + 1, self.offsets[-1]), lane) if lane else ()
        for edge in edges:
            document = np.searchsorted(self.offsets, edge, "right") - 1
            begin, end = self.offsets[document : document + 2].tolist()
            own = places[max(begin - start, 0) : end - start]
            own[:] = begin + (own - edge) % (end - begin)
        places += np.repeat((self.first_numbers[met] - self.offsets[met]).astype(np.int32), sizes)
        return [documents, self.words.take(places - self.skipped), places]


def _fill(
    tables: Sequence[Int32[np.ndarray, "rows lanes"]],
    stream: _Stream,
    paddings: Sequence[int],
    distinct: bool,
) -> None:
    """Write the stream down the lanes, or along the rows, a stretch at a time."""
    views = [own.T if distinct else own for own in tables]
    lines, width = views[0].shape
    step = max(_STRETCH // width, _LEAST_LINES)

    def write(line: int) -> None:
        cut = stream.cut(line * width, (line + step) * width, width if distinct else None)
        for view, values, padding in zip(views, cut, paddings, strict=True):
            own = view[line : line + step]
            if len(values) < own.size:
                values = np.pad(values, (0, own.size - len(values)), constant_values=padding)
            own[:] = values.reshape(own.shape)

    list(in_threads(write, range(0, lines, step)))


def _unset(shape: tuple[int, ...]) -> Slots:
    """Aligned, so that CPU devices share them with the host. Blocks not in use take no memory."""
    size = math.prod(shape)
    cells = np.empty(size + _ALIGNMENT, np.int32)
    return cells[-cells.ctypes.data % _ALIGNMENT // cells.itemsize :][:size].reshape(shape)
