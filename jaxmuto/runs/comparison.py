"""Finished runs side by side: each figure's mean and spread over seeds."""

import json
import logging
import os
import re
import statistics
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from jaxmuto.errors import InputError, suggest
from jaxmuto.paths import typed_path
from jaxmuto.report.wording import flatten
from jaxmuto.runs.folder import CONFIG_FILE, METRICS_FILE, RECORD_FILE, UNFINISHED, read_json
from jaxmuto.runs.jobs import SCORE, declarations
from jaxmuto.runs.records import load
from jaxmuto.storage import MODEL_FILE
from jaxmuto.text.tables import write_table

logger = logging.getLogger(__name__)

_UNSCORED = ("pairs", "log_joint*", "log_likelihood*", "tag_agreement")
"""The figures that are shown of runs that have no scores."""
_DETAILS = re.compile(r".*_by_language\..*|.*_coverage|held_out_(?!log_likelihood).*")
_PLOTS = 4


class Run(NamedTuple):
    """A finished run, with its settings and figures by flat names."""

    folder: Path
    source: Path
    """The folder under which it was found."""
    labels: dict[str, Any]
    settings: dict[str, Any]
    figures: dict[str, float]
    scores: list[str]


@dataclass(frozen=True)
class Group:
    """Runs that differ in their seed alone."""

    settings: dict[str, Any]
    """What tells it from the other groups of its table."""
    runs: list[Run]
    agreement: dict[str, Any]
    """What `compare_runs` says of the runs' models, if there are several."""

    def summary(self, figure: str) -> tuple[float | None, float | None]:
        """A figure's mean and sample standard deviation; None where too few runs have it."""
        values = [run.figures[figure] for run in self.runs if figure in run.figures]
        return (
            statistics.fmean(values) if values else None,
            statistics.stdev(values) if len(values) > 1 else None,
        )

    def agreements(self) -> dict[str, float]:
        """The mean of each measure of agreement between seeds."""
        return {n: own["mean"] for n, own in self.agreement.items() if isinstance(own, dict)}


@dataclass(frozen=True)
class Table:
    """The groups of one experiment, or those of one model that have no grid of their own."""

    name: str
    settings: list[str]
    figures: list[str]
    groups: list[Group]

    def agreements(self) -> list[str]:
        """The measures of agreement between seeds that any group has."""
        return list(dict.fromkeys(name for group in self.groups for name in group.agreements()))

    def rows(self) -> list[dict[str, Any]]:
        """A row for each group, with `FIGURE` and `FIGURE_sd`; fit for `pandas.DataFrame`."""
        agreements = dict.fromkeys(self.agreements())
        rows = []
        for group in self.groups:
            row = {**group.settings, "runs": len(group.runs)}
            for figure in self.figures:
                # `pairs` is both a setting and a figure.
                name = f"{figure}_mean" if figure in row else figure
                row[name], row[f"{figure}_sd"] = group.summary(figure)
            rows.append(row | agreements | group.agreements())
        return rows

    def files(self, every: bool = False) -> dict[str, str | None]:
        """The names of the table's file and of its plots, each plot's with its figure."""
        plotted = self.figures if every else self.figures[:_PLOTS]
        files = {f"{self.name}.tsv": None, **{f"{self.name}-{name}.png": name for name in plotted}}
        return {re.sub(r"[^\w.+-]", "-", file): figure for file, figure in files.items()}

    def write(self, folder: Path, every: bool = False) -> None:
        """Write the table, and plots of its first figures or of `every` one."""
        from jaxmuto.report.plots import plot_comparison

        for file, figure in self.files(every).items():
            if figure is None:
                rows = self.rows()
                write_table(folder / file, list(rows[0]), (row.values() for row in rows))
                continue
            name = f"{figure} found" if figure in self.settings else figure
            points = [
                {**group.settings, name: run.figures.get(figure)}
                for group in self.groups
                for run in group.runs
            ]
            plot_comparison(points, name, self.settings, folder / file)


def compare(
    *folders: str | Path, metrics: Sequence[str] = (), agreement: bool = True
) -> list[Table]:
    """Tables of all the finished runs in or under `folders`.

    `metrics` are names or patterns such as `accuracy_by_language.*`, by default the main scores.
    `agreement` loads the models, to tell how alike those of different seeds are.
    """
    found = {folder: _find(typed_path(folder)) for folder in folders}
    runs = {run.folder.resolve(): run for own in found.values() for run in own}
    if not runs:
        raise InputError(f"there is no finished run in {', '.join(map(str, folders))}")
    for folder in (folder for folder, own in found.items() if not own):
        logger.warning("%s holds no finished run", folder)
    known = {name for run in runs.values() for name in run.figures}
    for pattern in metrics:
        if not any(fnmatchcase(name, pattern) for name in known):
            raise InputError(f"no run has the figure {pattern!r}; {suggest(pattern, known)}")
    experiments = _grouped(
        runs.values(), lambda run: (run.settings["model"], run.labels["experiment"])
    )
    sections: defaultdict[tuple[str, str | None], list[Run]] = defaultdict(list)
    for own in experiments:
        model, name = own[0].settings["model"], own[0].labels["experiment"]
        has_grid = name and len(_grouped(own, lambda run: run.labels)) > 1
        sections[model, name if has_grid else None] += own
    names = [name or model for model, name in sections]
    return [
        _table(name if names.count(name) == 1 else f"{name}-{number}", own, metrics, agreement)
        for number, (name, own) in enumerate(zip(names, sections.values(), strict=True), 1)
    ]


def _find(source: Path) -> list[Run]:
    if not source.is_dir():
        raise InputError(f"{source} is not a folder")
    found = []
    for parent, folders, files in os.walk(source):
        if {RECORD_FILE, CONFIG_FILE} <= {*files}:
            found.append(_read(Path(parent), source))
        elif UNFINISHED in folders:
            logger.warning("%s is not finished, and is left out", parent)
        folders[:] = sorted((name for name in folders if not name.startswith(".")), key=_natural)
    return found


def _read(folder: Path, source: Path) -> Run:
    record, metrics = read_json(folder / RECORD_FILE), read_json(folder / METRICS_FILE)
    try:
        config = tomllib.loads((folder / CONFIG_FILE).read_text("utf-8-sig"))
        declarations(config["model"])
        scores = _numbers(metrics.pop(SCORE, {}))
        labels = {"experiment": record.get("experiment"), **record.get("labels", {})}
        labels.pop("seed", None)
        figures = _numbers({**metrics, "seconds": record.get("seconds")}) | scores
        settings = dict(flatten(config)) | {"contents": record.get("contents")}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} is damaged or not a run of jaxmuto's ({error})") from None
    return Run(folder, source, labels, settings, figures, list(scores))


def _table(name: str, runs: list[Run], metrics: Sequence[str], agreement: bool) -> Table:
    rows = _rows(runs)
    columns = list(dict.fromkeys(key for row in rows for key in row[0][1]))
    groups = []
    for row in rows:
        members = [run for run, _ in row]
        settings = {key: row[0][1].get(key) for key in columns}
        groups.append(Group(settings, members, _agreement(members) if agreement else {}))
    return Table(name, columns, _figures(runs, metrics), groups)


def _rows(runs: Sequence[Run]) -> list[list[tuple[Run, dict[str, Any]]]]:
    """The runs that differ in their seed alone, each with what tells it from the other rows."""
    labels = _varying([run.labels for run in runs])
    # Runs with the same labels, or with none, may still differ; a row never mixes those.
    alike = _grouped(runs, lambda run: run.labels)
    more = [key for own in alike for key in _varying([run.settings for run in own])]
    more = [key for key in dict.fromkeys(more) if key not in ("seed", "contents")]
    described = [(run, _described(run, labels, more)) for run in runs]
    for row in _grouped(described, itemgetter(1)):
        if len({run.settings["contents"] for run, _ in row}) > 1:
            for run, settings in row:
                settings["contents"] = run.settings["contents"]
    for row in _grouped(described, itemgetter(1)):
        if len({run.settings.get("seed") for run, _ in row}) < len(row):
            for run, settings in row:
                settings["folder"] = str(run.source)
    return _grouped(described, itemgetter(1))


def _described(run: Run, labels: Sequence[str], settings: Sequence[str]) -> dict[str, Any]:
    values = {key: run.labels.get(key) for key in labels}
    values |= {key: run.settings.get(key) for key in settings if key not in values}
    return {key: "+".join(map(str, v)) if isinstance(v, list) else v for key, v in values.items()}


def _figures(runs: Sequence[Run], metrics: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys(name for run in runs for name in run.figures))
    scores = [name for run in runs for name in run.scores if not _DETAILS.fullmatch(name)]
    patterns = metrics or [*(scores or _UNSCORED), "seconds"]
    return list(
        dict.fromkeys(n for p in dict.fromkeys(patterns) for n in names if fnmatchcase(n, p))
    )


def _agreement(runs: Sequence[Run]) -> dict[str, Any]:
    if len(runs) < 2 or not all((run.folder / MODEL_FILE).exists() for run in runs):
        return {}
    from jaxmuto.report.chains import compare_runs

    return compare_runs([load(run.folder) for run in runs])


def _grouped(items: Iterable[Any], key: Callable[[Any], Any]) -> list[list[Any]]:
    """The items with equal keys, which may be lists or tables."""
    groups = defaultdict(list)
    for item in items:
        groups[json.dumps(key(item), sort_keys=True, default=str)].append(item)
    return list(groups.values())


def _varying(tables: Sequence[Mapping[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for table in tables for key in table)
    return [key for key in keys if any(table.get(key) != tables[0].get(key) for table in tables)]


def _numbers(table: Mapping[str, Any]) -> dict[str, float]:
    return {name: value for name, value in flatten(table) if type(value) in (int, float)}


def _natural(name: str) -> list[Any]:
    """An order in which `topics-5` comes before `topics-10`."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", name)
    return [float(part) if number % 2 else part for number, part in enumerate(parts)]
