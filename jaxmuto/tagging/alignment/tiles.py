"""Sentence pairs packed into square tiles of a few fixed shapes, so that little is compiled."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

LANES = {18: 320, 30: 128, 48: 48, 74: 16, 128: 8}
"""For each width in tokens, the sentence pairs in a tile: about 100,000 cells in all."""

WIDEST = max(LANES)


class Tiles(NamedTuple):
    """All the tiles of one width. A lane holds a sentence pair, or a window on a long one."""

    tokens: Int[np.ndarray, "tiles 2 width lanes"]
    """Each side's token numbers, -1 for padding."""
    owned: Bool[np.ndarray, "tiles 2 width lanes"]
    """Whether this lane decides the token's links, or only sees it as context."""


class _Windows(NamedTuple):
    start: Int[np.ndarray, "windows 2"]
    stop: Int[np.ndarray, "windows 2"]
    owned_start: Int[np.ndarray, "windows 2"]
    owned_stop: Int[np.ndarray, "windows 2"]


def pack(offsets: Int[np.ndarray, "sentences+1 2"]) -> list[Tiles]:
    """Tiles for every sentence that has words on both sides. No cell is owned twice."""
    windows = _windows(offsets)
    widths = tile_widths((windows.stop - windows.start).max(axis=1))
    packed = []
    for width, lanes in LANES.items():
        chosen = np.stack(windows)[:, widths == width]
        if chosen.size:
            chosen = np.pad(chosen, ((0, 0), (0, -chosen.shape[1] % lanes), (0, 0)))
            bounds = chosen.reshape(4, -1, 1, lanes, 2).transpose(0, 1, 4, 2, 3)
            start, stop, owned_start, owned_stop = np.ascontiguousarray(bounds)
            tokens = start + np.arange(width)[:, None]
            owned = (owned_start <= tokens) & (tokens < owned_stop)
            packed.append(Tiles(np.where(tokens < stop, tokens, -1).astype(np.int32), owned))
    return packed


def tile_widths(lengths: Int[np.ndarray, " sentences"]) -> Int[np.ndarray, " sentences"]:
    """The width of the tiles that take sentence pairs whose longer sides have these lengths."""
    widths = np.array(list(LANES))
    return widths[np.searchsorted(widths, np.minimum(lengths, WIDEST))]


def _windows(offsets: Int[np.ndarray, "sentences+1 2"]) -> _Windows:
    """A pair that fits a tile is one window; a longer one is a band of windows on its diagonal.

    Each of those owns the middle half of its longer side, so they overlap by half.
    """
    lengths = np.diff(offsets, axis=0)
    longest = lengths.max(axis=1)
    counts = np.where(longest > WIDEST, -(-longest // (WIDEST // 2)), 1) * lengths.all(axis=1)
    sentence = np.repeat(np.arange(len(lengths)), counts)
    piece = (np.arange(len(sentence)) - (np.cumsum(counts) - counts)[sentence])[:, None]
    length, count = lengths[sentence], counts[sentence, None]
    low, high = piece * length // count, (piece + 1) * length // count
    start = np.clip((low + high - WIDEST) // 2, 0, np.maximum(length - WIDEST, 0))
    stop = np.minimum(start + WIDEST, length)
    longer = np.arange(2) == length.argmax(axis=1)[:, None]
    bounds = start, stop, np.where(longer, low, start), np.where(longer, high, stop)
    return _Windows(*(offsets[sentence] + bound for bound in bounds))
