"""Whether chains agree: convergence metrics for traces, and the alignment of labelled parts.

R-hat and the effective sample size are ArviZ's defaults (Vehtari et al. 2021): on ranks, and on
chains split in half.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, Real

Draws = Real[np.ndarray, "chains points"]

FEWEST_POINTS = 4
"""Each half of a chain needs two points to have a variance."""
_ROUNDING = 1e-3


class LabelAlignment(NamedTuple):
    """A one-to-one matching of two sets of distributions. The smaller set is matched in full."""

    first: Int[np.ndarray, " matched"]
    second: Int[np.ndarray, " matched"]
    overlap: Float[np.ndarray, " matched"]
    """The probability mass that the two have in common: one minus their total variation."""
    chance: float
    """The mean overlap of each row with its neighbour's partner, to which it is unrelated."""

    @property
    def stability(self) -> Float[np.ndarray, " matched"]:
        """The overlap, rescaled so that unrelated rows have 0 and equal rows have 1."""
        return (1 - (1 - self.overlap) / max(1 - self.chance, _ROUNDING)).clip(0, 1)


def split_r_hat(draws: Draws) -> float | None:
    """Near 1 when all halves of all chains look alike. None where it is undefined.

    ArviZ gives a lone chain none. Here its halves stand in for two chains, which shows a drift.
    """
    if len(draws) == 1:
        draws = draws[0, draws.size % 2 :].reshape(2, -1)
    return _diagnostic("rhat", draws)


def effective_sample_size(draws: Draws) -> float | None:
    """How many independent draws the points are worth. None where it is undefined."""
    return _diagnostic("ess", draws)


def align(
    first: Float[np.ndarray, "first outcomes"], second: Float[np.ndarray, "second outcomes"]
) -> LabelAlignment:
    """Match the rows so that their summed squared Hellinger distance is least."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(np.sqrt(first) @ np.sqrt(second).T, maximize=True)

    def overlaps(partners: np.ndarray) -> np.ndarray:
        shared = [
            np.minimum(first[i], second[j]).sum() for i, j in zip(rows, partners, strict=True)
        ]
        return np.array(shared, float).clip(max=1)

    chance = overlaps(np.roll(columns, 1)).mean() if len(rows) > 1 else 0
    return LabelAlignment(rows, columns, overlaps(columns), float(chance))


def _diagnostic(name: str, draws: Draws) -> float | None:
    if draws.shape[1] < FEWEST_POINTS or not np.isfinite(draws).all():
        return None
    if not np.ptp(draws, axis=1).any():
        return None
    from arviz_stats.base import array_stats

    with np.errstate(all="ignore"):
        value = float(getattr(array_stats, name)(np.asarray(draws, float)))
    return value if np.isfinite(value) else None
