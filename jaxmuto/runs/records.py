"""What a run folder holds: writing it, and opening its model."""

from __future__ import annotations

import json
import math
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import tomli_w

from jaxmuto import __version__
from jaxmuto.paths import typed_path
from jaxmuto.runs.folder import (
    CONFIG_FILE,
    METRICS_FILE,
    RECORD_FILE,
    REPORT_FILE,
    VERSIONS_FILE,
    RunFolder,
)
from jaxmuto.runs.jobs import MODELS, Job, map_paths
from jaxmuto.storage import MODEL_FILE, bundle_kind
from jaxmuto.text.files import write_lines, write_text
from jaxmuto.topics.tables import write_tables

if TYPE_CHECKING:
    from jaxmuto.tagging.estimator import Tagger
    from jaxmuto.tagging.evaluation.scores import TagScore
    from jaxmuto.topics.estimator import MuTo

_PACKAGES = ("jax", "jaxlib", "numpyro", "numpy", "scipy", "icu4py", "simplemma", "stopwordsiso")


class Result(NamedTuple):
    """What a job leaves."""

    model: Any
    """A `MuTo` or a `Tagger`; None where a protocol scores a reference or several fits."""
    score: dict[str, Any] | None = None
    """The scores, for `metrics.json`."""
    evaluation: Any = None
    """The scores, for the report."""


def accuracies(scores: Mapping[str, TagScore]) -> dict[str, Any]:
    """Each language's `TagScore` as the figures that the protocol gives."""
    each = {language: score.accuracy for language, score in scores.items()}
    return {"accuracy": sum(each.values()) / len(each), "accuracy_by_language": each}


def load(folder: str | Path) -> MuTo | Tagger:
    """Open the model of a run folder, whichever kind it is."""
    folder = typed_path(folder)
    if bundle_kind(folder / MODEL_FILE) == "tagger":
        from jaxmuto.tagging.estimator import Tagger

        return Tagger.load(folder)
    from jaxmuto.topics.estimator import MuTo

    return MuTo.load(folder)


def save_run(model: MuTo | Tagger, folder: str | Path, *, overwrite: bool = False) -> None:
    """Write a whole run folder for a fitted model: the model, its tables, figures and report."""
    kind = next(name for name, own in MODELS.items() if isinstance(model.settings, own.settings))
    job = Job(kind, MODELS[kind].inputs(), model.settings)
    run = RunFolder(typed_path(folder))
    run.check(job.paths(), overwrite)
    with run.working(""), run.publishing() as new:
        write_run(new, job, Result(model), {"fingerprint": None})


def write_run(folder: Path, job: Job, result: Result, record: Mapping[str, Any]) -> None:
    """Fill an empty folder. `record` goes into `run.json`."""
    from jaxmuto.report.chains import compare_chains
    from jaxmuto.report.page import write_report

    model, metrics = result.model, {}
    if model is not None:
        model.save(folder)
        metrics = dict(model.metrics)
        if job.model == "topics":
            write_tables(folder, model)
        metrics["chains"] = compare_chains(model)
    write_report(model, folder / REPORT_FILE, result.evaluation, metrics.get("chains"))
    if result.score is not None:
        metrics["score"] = result.score
    write_json(folder / METRICS_FILE, metrics)
    # A config's paths may hold variables, so a `$` of the name itself is doubled.
    config = map_paths(job.config(), lambda path: str(path.absolute()).replace("$", "$$"))
    write_text(folder / CONFIG_FILE, tomli_w.dumps(config))
    versions = {"jaxmuto": __version__, "python": platform.python_version()}
    write_json(folder / VERSIONS_FILE, versions | {name: version(name) for name in _PACKAGES})
    write_json(folder / RECORD_FILE, record)


def write_json(path: Path, values: Mapping[str, Any]) -> None:
    """Write strict JSON, in which a figure that is not finite is `null`."""
    write_lines(path, [json.dumps(_for_json(values), ensure_ascii=False, indent=2)])


def _for_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _for_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    if isinstance(value, Path):
        return str(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value
