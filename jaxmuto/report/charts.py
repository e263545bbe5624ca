"""The geometry of the page's trace charts, which a template draws as SVG."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int, Real

MOST_CHAINS = 8
_MOST_POINTS = 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 500, 10, 190


class Chart(NamedTuple):
    """Places are in the SVG's own units."""

    lines: list[str]
    """The `points` of each chain's polyline."""
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    burn_in: float
    box: tuple[int, int, int, int] = (_LEFT, _RIGHT, _TOP, _BOTTOM)


def trace_chart(
    sweeps: Int[np.ndarray, " points"], values: Real[np.ndarray, "chains points"], burn_in: int
) -> Chart:
    """The first chains' traces, thinned to what a screen can show."""
    shown = np.linspace(0, len(sweeps) - 1, min(len(sweeps), _MOST_POINTS)).round().astype(int)
    sweeps, values = sweeps[shown], values[:MOST_CHAINS, shown].astype(float)
    finite = np.isfinite(values)
    low, high = (values[finite].min(), values[finite].max()) if finite.any() else (0, 0)
    margin = 0.06 * (high - low) or 0.1 * abs(high) or 1
    across, up = (0, max(sweeps[-1], 1)), (low - margin, high + margin)

    def x(sweep: np.ndarray | int) -> Any:
        return np.interp(sweep, across, (_LEFT, _RIGHT)).round(1)

    def y(value: np.ndarray | float) -> Any:
        return np.interp(value, up, (_BOTTOM, _TOP)).round(1)

    lines = []
    for own, kept in zip(values, finite, strict=True):
        points = [f"{a},{b}" for a, b in zip(x(sweeps[kept]), y(own[kept]), strict=True)]
        # A line from a lone point to itself is drawn as a dot.
        lines.append(" ".join(points * 2 if len(points) == 1 else points))
    return Chart(
        lines,
        [(float(x(tick)), f"{tick:,.0f}") for tick in _ticks(*across) if tick.is_integer()],
        [(float(y(tick)), f"{tick:.7g}") for tick in _ticks(*up)],
        float(x(burn_in)),
    )


def _ticks(low: float, high: float) -> Float[np.ndarray, " ticks"]:
    """Up to six round numbers between two limits."""
    steps = 10 ** np.floor(np.log10((high - low) / 5)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(steps >= (high - low) / 5)]
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0
