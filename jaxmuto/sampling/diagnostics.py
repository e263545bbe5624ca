"""Whether chains agree: convergence figures for traces, and the alignment of labelled parts.

R-hat and the effective sample size are those of `numpyro.diagnostics`, on chains split in half.
They stand here because every fit needs them, and importing NumPyro for them would slow each one.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

Draws = Float[np.ndarray, "chains points"]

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
    """Near 1 when all halves of all chains look alike. None where it is undefined."""
    if (halves := _halves(draws)) is None:
        return None
    within, pooled = _variances(halves)
    return float(np.sqrt(pooled / within))


def effective_sample_size(draws: Draws) -> float | None:
    """How many independent draws the points are worth, at most their number. None if undefined."""
    if (halves := _halves(draws)) is None:
        return None
    within, pooled = _variances(halves)
    points = halves.shape[1]
    spectrum = np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * points)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[:, :points].mean(axis=0) / points
    correlation = 1 - (within - covariance) / pooled
    correlation[0] = 1
    # Geyer's initial monotone sequence: sums of neighbouring lags are positive and never rise.
    sums = correlation[: points // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(sums.clip(min=0)).sum() - 1
    return float(halves.size / max(time, 1))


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


def _halves(draws: Draws) -> Draws | None:
    half = draws.shape[1] // 2
    if draws.shape[1] < FEWEST_POINTS or not np.isfinite(draws).all():
        return None
    halves = np.concatenate([draws[:, :half], draws[:, -half:]]).astype(float)
    return halves if np.ptp(halves, axis=1).any() else None


def _variances(halves: Draws) -> tuple[float, float]:
    """The mean variance within a chain, and the estimate that adds the variance between them."""
    points = halves.shape[1]
    within = halves.var(axis=1, ddof=1).mean()
    return within, within * (points - 1) / points + halves.mean(axis=1).var(ddof=1)
