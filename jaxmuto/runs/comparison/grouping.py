"""Sorts runs into rows. A row never mixes runs that differ in more than their seed."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from jaxmuto.runs.comparison.finding import FinishedRun

T = TypeVar("T")
Described = dict[str, Any]
"""What tells a row from the others of its table."""


def grouped(items: Iterable[T], key: Callable[[T], Any]) -> list[list[T]]:
    """The items with equal keys, which may be lists or tables."""
    groups = defaultdict(list)
    for item in items:
        groups[json.dumps(key(item), sort_keys=True, default=str)].append(item)
    return list(groups.values())


def rows_of(runs: Sequence[FinishedRun]) -> list[tuple[Described, list[FinishedRun]]]:
    """The runs that differ in their seed alone, with the same columns for every row."""
    labels = _varying([run.labels for run in runs])
    # Runs with the same labels, or with none, may still differ.
    settings = [key for own in grouped(runs, lambda run: run.labels) for key in _differences(own)]
    has_versions = len({run.version for run in runs}) > 1
    described = {}
    for run in runs:
        values = {key: run.labels.get(key) for key in labels}
        values |= {key: run.settings.get(key) for key in settings if key not in values}
        described[run.folder] = values | ({"version": run.version} if has_versions else {})

    def rows() -> list[list[FinishedRun]]:
        return grouped(runs, lambda run: described[run.folder])

    for key in dict.fromkeys(key for run in runs for key in run.circumstances):
        if any(key in _varying([run.circumstances for run in row]) for row in rows()):
            for run in runs:
                described[run.folder][key] = run.circumstances.get(key)
    for place in ("source", "folder"):  # Repeats of one seed are no sample of seeds.
        for row in rows():
            if len({run.seed for run in row}) < len(row):
                for run in row:
                    described[run.folder]["folder"] = str(getattr(run, place))
    columns = list(dict.fromkeys(key for own in described.values() for key in own))
    return [
        ({key: _cell(described[row[0].folder].get(key)) for key in columns}, row) for row in rows()
    ]


def _differences(runs: Sequence[FinishedRun]) -> list[str]:
    """The settings that differ, but for those that only follow from the method or the version."""
    kin = grouped(runs, lambda run: (run.version, run.settings.get("method")))
    within = {key for own in kin for key in _varying([run.settings for run in own])}

    def is_chosen(key: str) -> bool:
        having = [run for run in runs if key in run.settings]
        if all(key in run.filled for run in having):
            return False
        versions = {run.version for run in having}
        return key in _varying([run.settings for run in runs if run.version in versions])

    keys = _varying([run.settings for run in runs])
    return [key for key in keys if key != "seed" and (key in {"method", *within} or is_chosen(key))]


def _varying(tables: Sequence[Mapping[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for table in tables for key in table)
    return [key for key in keys if any(table.get(key) != tables[0].get(key) for table in tables)]


def _cell(value: Any) -> Any:
    return "+".join(map(str, value)) if isinstance(value, list) else value
