"""Lay a corpus out for the topic kernels: documents over shards, tokens over lanes.

A shard's documents are joined into one stream, which fills row after row. Where a row may hold no
two tokens of a document, the stream is cut into lanes of equal length instead. That keeps them
apart while no document is longer than a lane (McNaughton's wrap-around rule), with little padding.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int, Int32

Slots = Int32[np.ndarray, "shards blocks rows lanes"]
_ALIGNMENT = 64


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
    document, word, number = (_zeros(layout[:4]) for _ in range(3))
    blocks = np.zeros(layout.shards, np.int32)
    offsets, lanes = np.concatenate([[0], np.cumsum(lengths)]), layout.lanes
    skipped = 0
    for shard, (first, last) in enumerate(pairwise(bounds)):
        own, starts = lengths[first:last], offsets[first:last] - offsets[first]
        length = max(-(-own.sum() // lanes), own.max(initial=1) if distinct else 1)
        blocks[shard] = -(-length // layout.rows)
        if held is not None and not held[shard]:
            skipped += int(own.sum())
            continue
        numbers = np.arange(offsets[first], offsets[last], dtype=np.int32)
        # A document that wraps is met first at the head of the next lane.
        for wrapped in np.flatnonzero(starts % length + own > length) if distinct else ():
            span = slice(starts[wrapped], starts[wrapped] + own[wrapped])
            numbers[span] = np.roll(numbers[span], length - starts[wrapped] % length)
        documents = np.repeat(np.arange(len(own), dtype=np.int32), own)
        streams = documents, words.take(numbers - skipped), numbers
        paddings = layout.documents, vocabulary, -1
        for slots, stream, padding in zip((document, word, number), streams, paddings, strict=True):
            rows = slots[shard, : blocks[shard]].reshape(-1, lanes)
            stream = np.pad(stream, (0, length * lanes - len(stream)), constant_values=padding)
            rows[:length] = stream.reshape(lanes, -1).T if distinct else stream.reshape(-1, lanes)
            rows[length:] = padding
    firsts, counts = bounds[:-1].astype(np.int32), np.diff(bounds).astype(np.int32)
    return Tokens(document, word, number, blocks, firsts, counts)


def _zeros(shape: tuple[int, ...]) -> Slots:
    """Aligned, so that CPU devices share them with the host. Blocks not in use take no memory."""
    size = math.prod(shape)
    cells = np.zeros(size + _ALIGNMENT, np.int32)
    return cells[-cells.ctypes.data % _ALIGNMENT // cells.itemsize :][:size].reshape(shape)
