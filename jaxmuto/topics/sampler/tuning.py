"""The shapes in which a sweep works: timed on a Zen 5 CPU, and at 50 topics on an H100.

The CPU's do about as well as any with AVX2 and with AVX-512, and fill Arm's registers too.
So they depend neither on the processor nor on a timing.
"""

from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Int

_BAND_BYTES, _BAND_TOKENS = 600_000, 16
"""A band's rows fit a CPU's second cache, and it has this many tokens of a mean document."""
_LARGE_TABLE, _ROW_STEP = 8192, 256


class Tuning(NamedTuple):
    """A block of tokens is rows x lanes, and `widths` are those of `TopicSearch`."""

    rows: int
    lanes: int
    widths: tuple[int, ...]


def tuning(topics: int, platform: str) -> Tuning:
    """The shapes for this many topics."""
    one_fold = (16 if topics <= 512 else 32 if topics <= 2048 else 64,)
    if platform != "cpu":
        return Tuning(2048, 2048, (8,) if topics <= 128 else one_fold)
    if jax.__version_info__ < (0, 12):
        # Each operation of a loop's step is dispatched on its own, so few and large ones win.
        return Tuning(32, 512 if topics <= 128 else 128, one_fold)
    # The loop is one function, so a row's weights can be stored in the first cache.
    parts = -(-topics // (128 if topics <= 2048 else 256))
    width = 8 if topics <= 64 else 16
    top = max(16, -(-topics // (parts * width)) * width)
    return Tuning(64, 64 if topics <= 64 else 32 if topics <= 256 else 16, (top, width))


def word_bands(
    ranks: Int[np.ndarray, " words"], width: int, mean_length: float
) -> Int[np.ndarray, " words"]:
    """The band of each word, for `packing`, with a table of topics of this width."""
    words = int(ranks.max(initial=0)) + 1
    count = min(-(-4 * width * words // _BAND_BYTES), max(int(mean_length // _BAND_TOKENS), 1))
    return ranks * count // words


def table_rows(pairs: int) -> int:
    """A large table has spare rows, so that the shards' parts of it need no trimming."""
    return pairs if pairs < _LARGE_TABLE else -(-pairs // _ROW_STEP) * _ROW_STEP
