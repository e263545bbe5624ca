"""Plots of a metric against the settings that vary between runs."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.storage import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Row = Mapping[str, Any]

_MOST_LINES = 10
_LABEL_CHARACTERS = 60
_MARKERS = "osD^v<>PXh"


def plot_comparison(
    rows: Sequence[Row], metric: str, settings: Sequence[str], path: str | Path
) -> None:
    """Plot a metric against the settings that vary, with a dot for each run.

    Parameters
    ----------
    rows
        Each run's settings and metrics, by name.
    metric
        The name to plot.
    settings
        The names that tell groups of runs apart. A numeric one becomes the x axis.
    path
        A file that ends in `.pdf`, `.png` or `.svg`.

    Examples
    --------
    >>> rows = [{"topics": 5, "top1": 41.0}, {"topics": 10, "top1": 55.0}]
    >>> plot_comparison(rows, "top1", ["topics"], "top1.pdf")
    """
    save_figure(comparison_figure(rows, metric, settings), path)


def save_figure(figure: "Figure", path: str | Path) -> None:
    """Write a figure atomically, in the format that the path's suffix names."""
    from matplotlib import rc_context

    path = Path(path)
    if path.suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
        raise InputError(f"{path} names no kind of picture; end it in .png, .svg or .pdf")
    # Publishers refuse the Type 3 fonts that matplotlib embeds by default.
    with replacing(path) as scratch, rc_context({"pdf.fonttype": 42}):
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=150)


def comparison_figure(rows: Sequence[Row], metric: str, settings: Sequence[str]) -> "Figure":
    """Each run as a dot, with the mean and standard deviation of the runs of equal settings.

    A row holds one run's settings and metrics by name; rows that lack the metric are left out. A
    numeric setting becomes the x axis, with a line for each mix of the others. Without one, each
    mix of settings gets a line of a dot chart.
    """
    from matplotlib.figure import Figure

    rows = [row for row in rows if _is_number(row.get(metric))]
    if not rows:
        raise InputError(f"no run has a number under {metric!r} to plot")
    levels = {name: {str(row.get(name)) for row in rows} for name in settings}
    varied = [name for name in settings if len(levels[name]) > 1]
    numeric = [name for name in varied if all(_is_number(row.get(name)) for row in rows)]
    along = max(numeric, key=lambda name: len(levels[name]), default=None)
    lines = _grouped(rows, [name for name in varied if name != along])

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    if along and len(lines) <= _MOST_LINES:
        figure.set_size_inches(7, 4.2 + 0.2 * len(lines))
        _lines(axes, lines, along, metric)
    else:
        groups = _grouped(rows, varied)
        figure.set_size_inches(8, min(1.4 + 0.32 * len(groups), 60))
        _dots(axes, groups, metric)
    axes.set_title("Mean ± standard deviation; a dot is one run", loc="left", size=9, color="0.4")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    return figure


def _lines(axes: "Axes", lines: dict[str, list[Row]], along: str, metric: str) -> None:
    handles: list[Any] = []
    for marker, own in zip(_MARKERS, lines.values(), strict=False):
        places = sorted({row[along] for row in own})
        means, spreads = _summary([[r[metric] for r in own if r[along] == x] for x in places])
        handles.append(axes.errorbar(places, means, spreads, marker=marker, capsize=3))
        runs = [row[along] for row in own], [row[metric] for row in own]
        axes.scatter(*runs, s=10, alpha=0.4, color=handles[-1].lines[0].get_color())
    ticks = sorted({row[along] for own in lines.values() for row in own})
    if ticks[0] > 0 and ticks[-1] >= 20 * ticks[0]:
        axes.set_xscale("log")
    if len(ticks) <= 12:
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
    axes.set_xlabel(along, parse_math=False)
    axes.set_ylabel(metric, parse_math=False)
    if len(lines) > 1:
        legend = axes.figure.legend(
            handles, list(map(_short, lines)), loc="outside lower center", frameon=False
        )
        for text in legend.get_texts():
            text.set_parse_math(False)


def _dots(axes: "Axes", groups: dict[str, list[Row]], metric: str) -> None:
    values = [[row[metric] for row in own] for own in groups.values()]
    places = np.arange(len(groups))
    means, spreads = _summary(values)
    axes.errorbar(means, places, xerr=spreads, fmt="o", capsize=3, color="C0")
    each = np.repeat(places, list(map(len, values)))
    axes.scatter(np.concatenate(values), each, s=10, alpha=0.4, color="C0")
    axes.set_yticks(places, list(map(_short, groups)), parse_math=False)
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.set_xlabel(metric, parse_math=False)


def _grouped(rows: Sequence[Row], names: Sequence[str]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        label = ", ".join(f"{name} = {row[name]}" for name in names if row.get(name) is not None)
        groups[label or ("defaults" if names else "all runs")].append(row)
    return groups


def _summary(groups: Sequence[Sequence[float]]) -> tuple[list[float], list[float]]:
    spreads = [float(np.std(own, ddof=1)) if len(own) > 1 else np.nan for own in groups]
    return [float(np.mean(own)) for own in groups], spreads


def _short(label: str) -> str:
    half = _LABEL_CHARACTERS // 2
    return label if len(label) <= _LABEL_CHARACTERS else f"{label[:half]}…{label[-half:]}"


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
