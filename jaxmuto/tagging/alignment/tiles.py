"""Sentence pairs packed into square tiles of a few fixed shapes, so that little is compiled."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int, UInt32

from jaxmuto.tagging.alignment.words import AlignerSide

Shapes = dict[int, int]
"""For each width in tokens, from the narrowest up, the sentence pairs in a tile."""

_CPU_SHAPES: Shapes = {18: 320, 30: 128, 48: 48, 74: 32, 128: 8}
"""About 100,000 cells each, which a core's cache holds."""
_ACCELERATOR_FACTOR = 4
"""There each step of the HMM is a launch, whatever its size; more would pad the host's work."""
_CELLS_PER_PROGRAM = 10**6
"""Training on this much padding costs less than preparing one more program."""

WIDEST = max(_CPU_SHAPES)

_LANDMARK_SPAN = 9
_DRIFT_DEVIATIONS = 4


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


def choose_shapes(lengths: Int[np.ndarray, "languages sentences"], on_cpu: bool) -> Shapes:
    """The tiles for all pairs of these languages. A little used width gives way to the next."""
    ordered = np.sort(lengths, axis=0)
    # A sentence is the longer side of a pair with each translation that sorts before it.
    pairs = np.maximum(np.cumsum(ordered > 0, axis=0) - 1, 0)
    widths = list(_CPU_SHAPES)
    uses = np.bincount(_narrowest(widths, ordered).ravel(), pairs.ravel(), len(widths))
    used = {width: count for width, count in zip(widths, uses, strict=True) if count}
    for width, wider in pairwise(list(used)):
        if used[width] * (wider**2 - width**2) < _CELLS_PER_PROGRAM:
            used[wider] += used.pop(width)
    return {width: _CPU_SHAPES[width] * (1 if on_cpu else _ACCELERATOR_FACTOR) for width in used}


def _narrowest(widths: list[int], lengths: np.ndarray) -> np.ndarray:
    """For each length, the place of the first width that holds it, or holds a window on it."""
    return np.searchsorted(widths, np.minimum(lengths, WIDEST))


def pack(first: AlignerSide, second: AlignerSide, shapes: Shapes) -> list[Tiles]:
    """Tiles for every sentence that has words on both sides. No cell is owned twice."""
    windows = _windows((first, second))
    places = _narrowest(list(shapes), (windows.stop - windows.start).max(axis=1))
    packed = []
    for place, (width, lanes) in enumerate(shapes.items()):
        chosen = np.stack(windows)[:, places == place]
        if chosen.size:
            chosen = np.pad(chosen, ((0, 0), (0, -chosen.shape[1] % lanes), (0, 0)))
            bounds = chosen.reshape(4, -1, 1, lanes, 2).transpose(0, 1, 4, 2, 3)
            start, stop, owned_start, owned_stop = np.ascontiguousarray(bounds)
            tokens = start + np.arange(width)[:, None]
            owned = (owned_start <= tokens) & (tokens < owned_stop)
            packed.append(Tiles(np.where(tokens < stop, tokens, -1).astype(np.int32), owned))
    return packed


def _windows(sides: tuple[AlignerSide, AlignerSide]) -> _Windows:
    """A pair that fits a tile is one window; a longer one is a band of windows on its diagonal.

    Each of those owns the middle half of its longer side, so they overlap by half.
    """
    offsets = np.stack([side.offsets for side in sides], axis=1)
    lengths = np.diff(offsets, axis=0)
    longest = lengths.max(axis=1)
    counts = np.where(longest > WIDEST, -(-longest // (WIDEST // 2)), 1) * lengths.all(axis=1)
    sentence = np.repeat(np.arange(len(lengths)), counts)
    piece = (np.arange(len(sentence)) - (np.cumsum(counts) - counts)[sentence])[:, None]
    length, count = lengths[sentence], counts[sentence, None]
    low, high = piece * length // count, (piece + 1) * length // count
    middle = (low + high) // 2
    for number in np.flatnonzero(lengths.min(axis=1) > WIDEST):
        rows = slice(*np.searchsorted(sentence, [number, number + 1]))
        lead = lengths[number].argmax()
        words = [side.spellings[slice(*side.offsets[number : number + 2])] for side in sides]
        middle[rows, 1 - lead] += _drift(words[lead], words[1 - lead], middle[rows, lead])
    start = np.clip(middle - WIDEST // 2, 0, np.maximum(length - WIDEST, 0))
    stop = np.minimum(start + WIDEST, length)
    longer = np.arange(2) == length.argmax(axis=1)[:, None]
    bounds = start, stop, np.where(longer, low, start), np.where(longer, high, stop)
    return _Windows(*(offsets[sentence] + bound for bound in bounds))


def _drift(
    longer: UInt32[np.ndarray, "long 2"],
    shorter: UInt32[np.ndarray, "short 2"],
    places: Int[np.ndarray, " places"],
) -> Int[np.ndarray, " places"]:
    """How far the translation lies off the diagonal at these `places` of the longer side.

    The landmarks are spellings that both sides use equally often, such as names and numbers.
    """
    kinds = np.unique(np.concatenate([longer, shorter]).view(np.uint64), return_inverse=True)[1]
    sides = np.split(kinds.ravel(), [len(longer)])
    shared = np.equal(*(np.bincount(side, minlength=len(kinds)) for side in sides))
    found = [np.flatnonzero(shared[side]) for side in sides]
    here, there = (
        at[np.argsort(side[at], kind="stable")] for at, side in zip(found, sides, strict=True)
    )
    drifts = there - here * len(shorter) / len(longer)
    # The drift is a random walk, so a match much farther off than its square root is chance.
    near = np.abs(drifts) < _DRIFT_DEVIATIONS * np.sqrt(len(longer))
    here, drifts = here[near], drifts[near][np.argsort(here[near])]
    padded = np.pad(drifts, _LANDMARK_SPAN // 2 + 1)
    smooth = np.median(np.lib.stride_tricks.sliding_window_view(padded, _LANDMARK_SPAN), axis=1)
    return np.interp(places, [-1, *np.sort(here), len(longer)], smooth).astype(int)
