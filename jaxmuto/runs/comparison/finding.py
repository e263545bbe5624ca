"""Finds finished runs, and reads what `compare` needs of them."""

import logging
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jaxmuto.errors import InputError
from jaxmuto.report.wording import flatten
from jaxmuto.runs.axes import filled_in
from jaxmuto.runs.folder import (
    CONFIG_FILE,
    METRICS_FILE,
    RECORD_FILE,
    UNFINISHED,
    VERSIONS_FILE,
    read_json,
)
from jaxmuto.runs.migration import migrated, released_schedule
from jaxmuto.runs.tasks import task_class
from jaxmuto.task import DEFAULTS, SCORE

logger = logging.getLogger(__name__)


class FinishedRun(NamedTuple):
    """A finished run, with its settings and metrics by flat names."""

    folder: Path
    source: Path
    """The folder under which it was found."""
    labels: dict[str, Any]
    """Its experiment, and its steps on the axes other than the seed."""
    settings: dict[str, Any]
    filled: set[str]
    """The settings that its method filled in."""
    version: str | None
    circumstances: dict[str, Any]
    """What else bears on the result: libraries, the sampler that ran, a user's code, the inputs."""
    metrics: dict[str, float]
    scores: list[str]
    """The names of the metrics that a scoring protocol gave."""

    @property
    def seed(self) -> int | None:
        return self.settings.get("seed")


def find_runs(source: Path) -> list[FinishedRun]:
    """The finished runs in or under a folder."""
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


def _read(folder: Path, source: Path) -> FinishedRun:
    record, metrics = read_json(folder / RECORD_FILE), read_json(folder / METRICS_FILE)
    versions = read_json(folder / VERSIONS_FILE) if (folder / VERSIONS_FILE).exists() else {}
    version = versions.pop("jaxmuto", None)
    versions.pop("python", None)
    try:
        written = tomllib.loads((folder / CONFIG_FILE).read_text("utf-8-sig"))
        task_class(written["model"])
        # The migration would give each seed of 0.2.0 its own split, and so a row of its own.
        config = migrated(written) | {SCORE: written.get(SCORE, {})}
        filled = filled_in(config)
        config.pop(DEFAULTS, None)
        resolved = metrics.pop("resolved", None) or released_schedule(config, record)
        circumstances = dict(flatten({"resolved": resolved, "version": versions}))
        scores = _numbers(metrics.pop(SCORE, {}))
        labels = {"experiment": record.get("experiment"), **record.get("labels", {})}
        labels.pop("seed", None)
        numbers = _numbers({**metrics, "seconds": record.get("seconds")}) | scores
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} is damaged or not a run of jaxmuto's ({error})") from None
    circumstances = {"contents": record.get("contents"), **circumstances}
    settings = dict(flatten(config))
    return FinishedRun(
        folder, source, labels, settings, filled, version, circumstances, numbers, list(scores)
    )


def _numbers(table: Mapping[str, Any]) -> dict[str, float]:
    return {name: value for name, value in flatten(table) if type(value) in (int, float)}


def _natural(name: str) -> list[Any]:
    """An order in which `topics-5` comes before `topics-10`."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", name)
    return [float(part) if number % 2 else part for number, part in enumerate(parts)]
