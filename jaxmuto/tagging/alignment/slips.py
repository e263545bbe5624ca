"""Find where translations slip out of line, from the lengths of their sentences alone.

Translations' lengths are correlated (Gale and Church 1993). Each line gets the log odds of that for
each offset between the two texts, and the best path through the offsets pays for every change.
"""

import logging
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxmuto.errors import InputError
from jaxmuto.tagging.inputs.sentences import Sentences

logger = logging.getLogger(__name__)

_CORRELATION = 0.75
_LARGEST_ODDS = 3.0  # One odd line, such as two verses joined, decides nothing.
_CHANGE_COST = 12.0
_NEAR_OFFSETS, _FAR_OFFSETS = 5, 4
_MOST_STEPS = 2_000
_TOLERATED = 0.03
"""So few lines out of step, as where Bibles number verses differently, just go without links."""
_ENOUGH_LINES, _UNRELATED = 100, 0.2


class Slip(NamedTuple):
    """From `start` to before `stop`, line `i` of one text goes with `i + offset` of the other."""

    start: int
    stop: int
    offset: int


def slipped_lines(
    texts: Mapping[str, Sentences], ids: Sequence[str]
) -> dict[str, Bool[np.ndarray, " sentences"]]:
    """Each language's few lines that are out of step with the first's. Many are refused."""
    lengths = {
        language: np.fromiter((sum(map(len, words)) for words in own), np.int64, len(own))
        for language, own in texts.items()
    }
    first, *others = texts
    found = {language: np.zeros(len(ids), bool) for language in texts}
    for other in others:
        slips = find_slips(lengths[first], lengths[other])
        for start, stop, _ in slips:
            found[other][start:stop] = True
        if found[other].sum() > _TOLERATED * len(ids):
            longest = max(slip.stop - slip.start for slip in slips)
            start, _, offset = next(own for own in slips if own.stop - own.start > longest / 4)
            raise InputError(
                f"{first} and {other} slip out of line at about {_place(ids, start)}: from there, "
                f"the translation of a line of {first} stands {abs(offset)} "
                f"{'later' if offset > 0 else 'earlier'} in {other}; restore the missing lines, or "
                "leave blank ones in their place"
            )
        if slips:
            logger.warning(
                "%d lines of %s are out of step with %s, the first at about %s; they get no links",
                *(found[other].sum(), other, first, _place(ids, slips[0].start)),
            )
        both = (lengths[first] > 0) & (lengths[other] > 0)
        x, y = (_standardised(lengths[language][both]) for language in (first, other))
        if both.sum() >= _ENOUGH_LINES and x.any() and y.any() and np.mean(x * y) < _UNRELATED:
            raise InputError(
                f"the sentences of {first} and {other} do not go together, by their lengths; give "
                "translations of one text, in the same order"
            )
    return found


def find_slips(first: Int[np.ndarray, " lines"], second: Int[np.ndarray, " lines"]) -> list[Slip]:
    """The runs of lines whose lengths fit another offset far better than none."""
    x, y, count = _standardised(first), _standardised(second), len(first)
    if not (x.any() and y.any()):
        return []
    spectrum = np.conj(np.fft.rfft(x, 2 * count)) * np.fft.rfft(y, 2 * count)
    lags = np.argsort(-np.fft.irfft(spectrum))[:_FAR_OFFSETS]
    near = range(-_NEAR_OFFSETS, _NEAR_OFFSETS + 1)
    offsets = [0, *sorted({*near, *((lags + count) % (2 * count) - count).tolist()} - {0})]

    # The last row is for lines that fit no offset, as those of a very loose passage.
    odds = np.zeros((len(offsets) + 1, count), np.float32)
    for row, offset in zip(odds, offsets, strict=False):
        lines = np.arange(max(0, -offset), min(count, count - offset))
        lines = lines[(first[lines] > 0) & (second[lines + offset] > 0)]
        row[lines] = _log_odds(x[lines], y[lines + offset])
    path = _best_path(odds)
    edges = np.flatnonzero(np.diff(path, prepend=-1, append=-1))
    return [
        Slip(int(start), int(stop), offsets[path[start]])
        for start, stop in pairwise(edges)
        if 0 < path[start] < len(offsets)
    ]


def _standardised(lengths: Int[np.ndarray, " lines"]) -> Float[np.ndarray, " lines"]:
    """The lengths' roots, in standard deviations. Zeros if they hardly vary, and for a gap."""
    roots = np.sqrt(lengths[lengths > 0])
    if len(roots) < 2 or roots.std() < 0.08 * roots.mean():
        return np.zeros(len(lengths))
    spread = (np.sqrt(lengths) - roots.mean()) / roots.std()
    return np.where(lengths > 0, spread.clip(-4, 4), 0)


def _log_odds(x: np.ndarray, y: np.ndarray) -> Float[np.ndarray, " lines"]:
    """Of two standard normals being correlated, against their being independent."""
    rest = 1 - _CORRELATION**2
    odds = (y**2 - (y - _CORRELATION * x) ** 2 / rest - np.log(rest)) / 2
    return odds.clip(-_LARGEST_ODDS, _LARGEST_ODDS)


def _best_path(odds: Float[np.ndarray, "rows lines"]) -> Int[np.ndarray, " lines"]:
    """Viterbi over blocks of lines, from row 0. Each change then moves to its best line."""
    rows, count = odds.shape
    size = -(-count // _MOST_STEPS)
    blocks = np.add.reduceat(odds, np.arange(0, count, size), axis=1).T
    best, came_from = np.where(np.arange(rows), -_CHANGE_COST, 0), []
    for block in blocks:
        changed = best.max() - _CHANGE_COST
        came_from.append(np.where(best >= changed, np.arange(rows), best.argmax()))
        best = np.maximum(best, changed) + block
    backwards = [best.argmax()]
    for choices in came_from[:0:-1]:
        backwards.append(choices[backwards[-1]])
    path = np.repeat(backwards[::-1], size)[:count]
    for edge in 1 + np.flatnonzero(np.diff(path)) if size > 1 else ():
        before, after, near = path[edge - 1], path[edge], slice(edge - size + 1, edge + size - 1)
        gain = np.cumsum(np.append(0, odds[before, near] - odds[after, near]))
        path[near] = np.where(np.arange(len(gain) - 1) < gain.argmax(), before, after)
    return path


def _place(ids: Sequence[str], index: int) -> str:
    is_numbered = ids[index] == str(index + 1)
    return f"line {index + 1}" if is_numbered else f"sentence {index + 1} ({ids[index]!r})"
