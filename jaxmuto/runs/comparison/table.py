"""One table of a comparison: as rows, data frames, text, LaTeX, files and plots."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from jaxmuto.runs.comparison.groups import Difference, SeedGroup
from jaxmuto.runs.comparison.latex import tabular
from jaxmuto.text.files import write_text
from jaxmuto.text.frames import Backend, make_frame
from jaxmuto.text.tables import write_table

Row = dict[str, Any]
Cells = tuple[list[str], list[list[str]]]
"""A header and its rows, for reading."""

_PLOTS = 4


@dataclass(frozen=True)
class ComparisonTable:
    """The runs of one experiment, or those of one model that have no grid of their own."""

    name: str
    """The experiment's name, or else the model's."""
    settings: list[str]
    """The columns that tell the groups apart."""
    metrics: list[str]
    """The metrics that are shown."""
    groups: list[SeedGroup]
    """The rows, each with its `settings` and its `runs`."""
    contrasts: list[tuple[SeedGroup, SeedGroup]]
    """Each group that has a baseline, with that baseline."""

    def rows(self) -> list[Row]:
        """A row for each group of seeds, with `runs`, `METRIC` and `METRIC_sd`."""
        agreements = dict.fromkeys(self._agreements())
        rows = []
        for group in self.groups:
            row = {**group.settings, "runs": len(group.runs)}
            for metric in self.metrics:
                # `pairs` is both a setting and a metric.
                name = f"{metric}_mean" if metric in row else metric
                row[name], row[f"{metric}_sd"] = group.summary(metric)
            rows.append(row | agreements | group.agreements())
        return rows

    def runs(self) -> list[Row]:
        """A row for each run: its settings, `seed`, its folder as `run`, and all its metrics."""
        return _aligned(
            {**group.settings, "seed": run.seed, "run": str(run.folder)}
            | {self._column(name): run.metrics.get(name) for name in (*self.metrics, *run.metrics)}
            for group in self.groups
            for run in group.runs
        )

    def differences(self) -> list[Row]:
        """A row for each group and `metric`: its `difference` from the baseline, seed by seed.

        `seeds` counts the seeds that both have, and `low` and `high` bound a 95% interval.
        """
        return [
            {**group.settings, "metric": metric, **group.minus(baseline, metric)._asdict()}
            for group, baseline in self.contrasts
            for metric in self.metrics
        ]

    def to_frame(self, backend: Backend = "polars") -> Any:
        """`runs` as a data frame.

        Parameters
        ----------
        backend
            `polars`, `pandas` or `pyarrow`.
        """
        return frame_of(self.runs(), backend)

    def summary_frame(self, backend: Backend = "polars") -> Any:
        """`rows` as a data frame.

        Parameters
        ----------
        backend
            As for `to_frame`.
        """
        return frame_of(self.rows(), backend)

    def difference_frame(self, backend: Backend = "polars") -> Any:
        """`differences` as a data frame.

        Parameters
        ----------
        backend
            As for `to_frame`.
        """
        return frame_of(self.differences(), backend)

    def to_latex(self, differences: bool = False) -> str:
        """A `booktabs` table of each metric's mean and standard deviation.

        Parameters
        ----------
        differences
            Give the differences from the baseline instead.
        """
        cells = self.difference_cells() if differences else self.cells()
        return tabular(*cells, labels=len(self.settings))

    def cells(self) -> Cells:
        """Each metric as `mean ± deviation`, with the same decimals down a column."""
        columns = {"runs": [str(len(group.runs)) for group in self.groups]}
        for metric in self.metrics:
            columns[self._column(metric)] = _spreads([own.summary(metric) for own in self.groups])
        for name in self._agreements():
            means = [(group.agreements().get(name), None) for group in self.groups]
            columns[f"{name} of seeds" if name in columns else name] = _spreads(means)
        return self._beside(self.groups, columns)

    def difference_cells(self) -> Cells:
        """Each metric as `difference [low, high]`."""
        found = {
            self._column(metric): [group.minus(other, metric) for group, other in self.contrasts]
            for metric in self.metrics
        }
        seeds = [str(max(own.seeds for own in row)) for row in zip(*found.values(), strict=True)]
        columns = {"seeds": seeds} | {name: _intervals(own) for name, own in found.items()}
        return self._beside([group for group, _ in self.contrasts], columns)

    def writers(self, every: bool = False) -> dict[str, Callable[[Path], None]]:
        """The name of each file of `write`, and what writes it to a path.

        Parameters
        ----------
        every
            As for `write`.
        """
        files: dict[str, Callable[[Path], None]] = {
            ".tsv": partial(_write_rows, self.rows),
            "-runs.tsv": partial(_write_rows, self.runs),
            ".tex": lambda path: write_text(path, self.to_latex()),
        }
        if self.contrasts:
            files["-differences.tsv"] = partial(_write_rows, self.differences)
            files["-differences.tex"] = lambda path: write_text(path, self.to_latex(True))
        for metric in self.metrics if every else self.metrics[:_PLOTS]:
            files |= {f"-{metric}.{kind}": partial(self.plot, metric) for kind in ("png", "pdf")}
        return {re.sub(r"[^\w.+-]", "-", self.name + end): write for end, write in files.items()}

    def write(self, folder: str | Path, every: bool = False) -> None:
        """Write the files of `jaxmuto compare`: TSV, LaTeX, and plots as PNG and PDF.

        Parameters
        ----------
        folder
            Where they go.
        every
            Plot every metric, and not only the first four.
        """
        for name, write in self.writers(every).items():
            write(Path(folder, name))

    def plot(self, metric: str, path: str | Path) -> None:
        """Plot one metric against the settings, with a dot for each run.

        Parameters
        ----------
        metric
            Any metric of the runs.
        path
            A file that ends in `.pdf`, `.png` or `.svg`.
        """
        from jaxmuto.report.plots import plot_comparison

        plot_comparison(self.runs(), self._column(metric), self.settings, path)

    def _column(self, metric: str) -> str:
        return f"{metric}_found" if metric in (*self.settings, "seed", "run") else metric

    def _agreements(self) -> list[str]:
        return list(dict.fromkeys(name for group in self.groups for name in group.agreements()))

    def _beside(self, groups: Sequence[SeedGroup], columns: dict[str, list[str]]) -> Cells:
        labels = (["" if v is None else str(v) for v in own.settings.values()] for own in groups)
        rows = [[*own, *cells] for own, *cells in zip(labels, *columns.values(), strict=True)]
        return [name.replace("_", " ") for name in (*self.settings, *columns)], rows


def frame_of(rows: Iterable[Row], backend: Backend) -> Any:
    """Rows as a data frame. A column that mixes numbers and text, as an axis may, holds text."""
    rows = _aligned(rows)
    columns = {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
    for name, values in columns.items():
        kinds = {type(value) for value in values if value is not None}
        if len(kinds) > 1 or kinds - {bool, int, float}:
            common = float if kinds == {int, float} else str
            columns[name] = [None if value is None else common(value) for value in values]
    return make_frame(columns, backend)


def _aligned(rows: Iterable[Row]) -> list[Row]:
    """The rows, all with the same keys."""
    rows = list(rows)
    empty = dict.fromkeys(key for row in rows for key in row)
    return [empty | row for row in rows]


def _write_rows(produce: Callable[[], list[Row]], path: Path) -> None:
    rows = produce()
    write_table(path, list(rows[0]), (row.values() for row in rows))


def _decimals(values: Iterable[float | None], digits: int) -> int:
    """The decimals that show the largest of some values to so many digits; none for counts."""
    sizes = [abs(value) for value in values if value and math.isfinite(value)]
    if all(size % 1 == 0 for size in sizes):
        return 0
    return max(digits - 1 - math.floor(math.log10(max(sizes))), 0)


def _spreads(summaries: Sequence[tuple[float | None, float | None]]) -> list[str]:
    decimals = _decimals((value for own in summaries for value in own), 4)
    return [
        " ± ".join(f"{value:.{decimals}f}" for value in own if value is not None)
        for own in summaries
    ]


def _intervals(differences: Sequence[Difference]) -> list[str]:
    form = f"+.{_decimals((value for own in differences for value in own[1:]), 3)}f"
    return [
        ("" if mean is None else f"{mean:{form}}")
        + ("" if low is None else f" [{low:{form}}, {high:{form}}]")
        for _, mean, low, high in differences
    ]
