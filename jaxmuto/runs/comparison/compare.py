"""`compare`: each metric's mean and spread over seeds, in a table for each experiment."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from jaxmuto.errors import InputError, suggest
from jaxmuto.paths import typed_path
from jaxmuto.runs.comparison.finding import FinishedRun, find_runs
from jaxmuto.runs.comparison.grouping import grouped, rows_of
from jaxmuto.runs.comparison.groups import Baseline, SeedGroup, against
from jaxmuto.runs.comparison.table import ComparisonTable, frame_of
from jaxmuto.runs.records import load
from jaxmuto.storage import MODEL_FILE
from jaxmuto.text.frames import Backend

logger = logging.getLogger(__name__)

_UNSCORED = ("pairs", "log_joint*", "log_likelihood*", "tag_agreement")
"""The metrics that are shown of runs that have no scores."""
_DETAILS = re.compile(r".*_by_language\..*|.*_coverage|held_out_(?!log_likelihood).*")
_ACCURACY, _SIZE = "translation_accuracy", "pairs"
"""A few easy pairs are accurate, so the one is never shown without the other."""


class Comparison(list[ComparisonTable]):
    """A list of tables: one for each experiment."""

    def to_frame(self, backend: Backend = "polars") -> Any:
        """A data frame with a row for each run of every table, whose name is under `table`.

        Parameters
        ----------
        backend
            `polars`, `pandas` or `pyarrow`.
        """
        return frame_of(({"table": own.name, **row} for own in self for row in own.runs()), backend)


def compare(
    *folders: str | Path,
    metrics: Sequence[str] = (),
    agreement: bool = True,
    baseline: Baseline | None = None,
) -> Comparison:
    """Tabulate finished runs. Those that differ in their seed alone share a row.

    Parameters
    ----------
    *folders
        Every finished run in or under these is taken.
    metrics
        Names or patterns such as `accuracy_by_language.*`; by default the main scores.
    agreement
        Load the models, to tell how alike those of different seeds are.
    baseline
        The row from which the others' paired differences are taken, such as `"method=paper"` or
        `{"method": "paper"}`. Each row is set against the one with the same other settings.

    Examples
    --------
    >>> from jaxmuto import run
    >>> grid = {"reference": ["random", "noun"], "seed": [0, 1, 2]}
    >>> _ = run({"model": "tags", "synthetic": 50, "grid": grid}, "references")
    >>> [table] = compare("references", baseline="random")
    >>> table.to_frame().select("reference", "seed", "accuracy").shape
    (6, 3)
    >>> table.differences()[0]["difference"] > 0
    True
    """
    found = {folder: find_runs(typed_path(folder)) for folder in folders}
    runs = {run.folder.resolve(): run for own in found.values() for run in own}
    if not runs:
        raise InputError(f"there is no finished run in {', '.join(map(str, folders))}")
    for folder in (folder for folder, own in found.items() if not own):
        logger.warning("%s holds no finished run", folder)
    metrics = [metrics] if isinstance(metrics, str) else metrics
    known = {name for run in runs.values() for name in run.metrics}
    for pattern in metrics:
        if not any(fnmatchcase(name, pattern) for name in known):
            raise InputError(f"no run has the metric {pattern!r}; {suggest(pattern, known)}")

    tables = Comparison()
    for name, own in _sections(list(runs.values())).items():
        groups = [
            SeedGroup(settings, members, _agreement(members) if agreement else {})
            for settings, members in rows_of(own)
        ]
        shown = _shown(own, metrics)
        contrasts = against(groups, baseline) if baseline and shown else []
        tables.append(ComparisonTable(name, list(groups[0].settings), shown, groups, contrasts))
    if baseline and not any(table.contrasts for table in tables):
        cells = {
            f"{k}={v}" for t in tables for group in t.groups for k, v in group.settings.items()
        }
        hint = suggest(str(baseline), cells) if cells else "the runs differ in their seed alone"
        raise InputError(f"baseline {baseline!r} is no row that others can be set against; {hint}")
    return tables


def _sections(runs: Sequence[FinishedRun]) -> dict[str, list[FinishedRun]]:
    sections: defaultdict[tuple[str, str | None], list[FinishedRun]] = defaultdict(list)
    for own in grouped(runs, lambda run: (run.settings["model"], run.labels["experiment"])):
        model, name = own[0].settings["model"], own[0].labels["experiment"]
        has_grid = name and len(grouped(own, lambda run: run.labels)) > 1
        sections[model, name if has_grid else None] += own
    names = [name or model for model, name in sections]
    return {
        name if names.count(name) == 1 else f"{name}-{number}": own
        for number, (name, own) in enumerate(zip(names, sections.values(), strict=True), 1)
    }


def _shown(runs: Sequence[FinishedRun], patterns: Sequence[str]) -> list[str]:
    names = dict.fromkeys(name for run in runs for name in run.metrics)
    scores = [name for run in runs for name in run.scores if not _DETAILS.fullmatch(name)]
    shown = []
    for pattern in dict.fromkeys(patterns or [*(scores or _UNSCORED), "seconds"]):
        for name in (name for name in names if fnmatchcase(name, pattern)):
            shown += [name, _SIZE] if name.startswith(_ACCURACY) and _SIZE in names else [name]
    return list(dict.fromkeys(shown))


def _agreement(runs: Sequence[FinishedRun]) -> dict[str, Any]:
    if len(runs) < 2 or not all((run.folder / MODEL_FILE).exists() for run in runs):
        return {}
    from jaxmuto.report.chains import compare_runs

    return compare_runs([load(run.folder) for run in runs])
