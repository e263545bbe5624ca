"""The HMM's M-step: how far the source position moves from one link to the next."""

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.tagging.alignment.tiles import WIDEST
from jaxmuto.tagging.alignment.words import AlignerSide

_JUMPS = np.arange(-WIDEST, WIDEST + 1)
_PSEUDO_COUNTS = 10 / (1 + np.abs(_JUMPS - 1)) ** 2
_POWER = 0.7
"""Flattens the counts, because the links that both directions agree on jump less than the rest."""
_FLOOR = 0.002


def jump_weights(
    links: Int[np.ndarray, "links 2"], sides: tuple[AlignerSide, AlignerSide]
) -> Float[np.ndarray, "2 jumps"]:
    """For each direction, the weight of each jump, counted between consecutive linked tokens."""
    links, counts = links.astype(np.int64), np.stack([_PSEUDO_COUNTS] * 2)
    for direction, side in enumerate(sides):
        ordered = np.sort(links[:, direction] << 32 | links[:, 1 - direction])
        target, source = ordered >> 32, ordered & 0xFFFFFFFF
        sentence = np.searchsorted(side.offsets, target, side="right")
        follows = (np.diff(sentence) == 0) & (np.diff(target) > 0)
        jumps = np.diff(source)[follows].clip(-WIDEST, WIDEST)
        counts[direction] += np.bincount(jumps + WIDEST, minlength=len(_JUMPS))
    weights = counts**_POWER
    return weights / weights.sum(axis=1, keepdims=True) + _FLOOR


def move_weights(
    jumps: Float[np.ndarray, "2 jumps"], width: int
) -> Float[np.ndarray, "2 width+1 width"]:
    """The weight of a move from each position, and last from the start, to each position."""
    origins = np.append(np.arange(width), -1)
    return jumps.astype(np.float32).take(np.arange(width) - origins[:, None] + WIDEST, axis=1)
