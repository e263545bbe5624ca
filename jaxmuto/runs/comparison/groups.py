"""The runs of one row: their mean and spread, and their differences from another row's."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from jaxmuto.errors import InputError
from jaxmuto.runs.comparison.finding import FinishedRun

Baseline = str | Mapping[str, Any]
"""Columns with their values, as a mapping or as `method=paper,topics=10`; or just a value."""


class Difference(NamedTuple):
    """A metric's mean difference over the seeds that both rows have, with a 95% interval."""

    seeds: int
    difference: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class SeedGroup:
    """Runs that differ in their seed alone."""

    settings: dict[str, Any]
    """What tells it from the other groups of its table."""
    runs: list[FinishedRun]
    agreement: dict[str, Any]
    """What `compare_runs` says of the runs' models, if there are several."""

    def by_seed(self, metric: str) -> dict[int | None, float]:
        """A metric in each run that has it."""
        return {run.seed: run.metrics[metric] for run in self.runs if metric in run.metrics}

    def summary(self, metric: str) -> tuple[float | None, float | None]:
        """A metric's mean and sample standard deviation; None where too few runs have it."""
        values = list(self.by_seed(metric).values())
        return (
            statistics.fmean(values) if values else None,
            statistics.stdev(values) if len(values) > 1 else None,
        )

    def agreements(self) -> dict[str, float]:
        """The mean of each measure of agreement between seeds."""
        return {n: own["mean"] for n, own in self.agreement.items() if isinstance(own, dict)}

    def minus(self, baseline: "SeedGroup", metric: str) -> Difference:
        """The paired difference, with Student's t interval."""
        from scipy.special import stdtrit

        own, other = self.by_seed(metric), baseline.by_seed(metric)
        differences = [own[seed] - other[seed] for seed in own if seed in other]
        count = len(differences)
        if count < 2:
            return Difference(count, differences[0] if count else None, None, None)
        mean, error = (
            statistics.fmean(differences),
            statistics.stdev(differences) / math.sqrt(count),
        )
        margin = float(stdtrit(count - 1, 0.975)) * error
        return Difference(count, mean, mean - margin, mean + margin)


def against(groups: Sequence[SeedGroup], baseline: Baseline) -> list[tuple[SeedGroup, SeedGroup]]:
    """Each other group with its baseline: the only one, or the one with the same other columns."""
    wanted = _wanted(groups, baseline)
    baselines = [
        group
        for group in groups
        if wanted and all(_is(group.settings.get(key), value) for key, value in wanted.items())
    ]
    pairs = []
    for group in (own for own in groups if all(own is not other for other in baselines)):
        others = [(key, value) for key, value in group.settings.items() if key not in wanted]
        alike = [own for own in baselines if all(own.settings[k] == v for k, v in others)]
        if len(baselines) == 1 or alike:
            pairs.append((group, (alike or baselines)[0]))
    return pairs


def _wanted(groups: Sequence[SeedGroup], baseline: Baseline) -> Mapping[str, Any]:
    if isinstance(baseline, Mapping):
        return baseline
    wanted = {}
    for part in baseline.split(","):
        key, has_key, value = (own.strip() for own in part.partition("="))
        if not has_key:
            value = key
            keys = {k for group in groups for k, own in group.settings.items() if _is(own, value)}
            if len(keys) > 1:
                raise InputError(
                    f"baseline {value!r} is in several columns; write {min(keys)}={value}"
                )
            key = min(keys, default="")
        wanted[key] = value
    return wanted


def _is(value: Any, typed: Any) -> bool:
    """Whether a cell has a value, as a user would type it."""
    if value is None or isinstance(value, bool | str):
        return value is not None and str(value).casefold() == str(typed).casefold()
    try:
        return value == float(typed)
    except (TypeError, ValueError):
        return False
