"""What a run folder holds: writing it, and opening its model."""

import json
import math
import platform
import tomllib
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from jaxmuto import __version__
from jaxmuto.errors import InputError
from jaxmuto.estimator import Estimator
from jaxmuto.inputs import FunctionPath, map_paths
from jaxmuto.paths import is_standard_stream, typed_path
from jaxmuto.runs.folder import (
    CONFIG_FILE,
    METRICS_FILE,
    RECORD_FILE,
    REPORT_FILE,
    SITES_FILE,
    VERSIONS_FILE,
    RunFolder,
)
from jaxmuto.runs.tasks import TASKS
from jaxmuto.storage import MODEL_FILE, bundle_kind
from jaxmuto.task import DEFAULTS, SCORE, Result, Task
from jaxmuto.text.files import write_lines, write_text
from jaxmuto.text.tables import write_table

_PACKAGES = ("jax", "jaxlib", "numpyro", "numpy", "scipy", "icu4py", "simplemma", "stopwordsiso")
_DEFAULTS_NOTE = (
    "# No one chose these. They give way to another method's own when `method` changes."
)


def load(folder: str | Path) -> Any:
    """Open a saved model, whichever kind it is. No code is run.

    Parameters
    ----------
    folder
        A run folder, a folder that `save` wrote, or the `model.npz` in one.

    Returns
    -------
    MuTo or Tagger

    Examples
    --------
    >>> load("topics-run").languages
    ['en', 'de']
    """
    folder = typed_path(folder)
    kind = bundle_kind(folder / MODEL_FILE)
    for task in TASKS.values():
        if task.stored_kind == kind:
            return task.model_class().load(folder)
    raise InputError(f"{folder} holds a {kind}, not a model")


def save_run(model: Estimator, folder: str | Path, *, overwrite: bool = False) -> None:
    """Write a whole run folder for a fitted model: the model, its tables, metrics and report.

    Parameters
    ----------
    model
        A fitted `MuTo` or `Tagger`.
    folder
        The folder to write.
    overwrite
        Replace a finished run, or write among other files.

    Examples
    --------
    >>> save_run(load("tags-run"), "tags-copy")
    >>> load("tags-copy").languages
    ['en', 'de']
    """
    kind = TASKS[model.kind]
    task, run = kind(kind.inputs_class(), model.settings), RunFolder(typed_path(folder))
    run.check(task.paths(), overwrite)
    with run.working(""):
        run.check(task.paths(), overwrite)  # Another process may have finished in between.
        with run.publishing() as new:
            write_run(new, task, Result(model), {"fingerprint": None})


def write_run(folder: Path, task: Task, result: Result, record: Mapping[str, Any]) -> None:
    """Fill an empty folder. `record` goes into `run.json`."""
    from jaxmuto.report.chains import compare_chains
    from jaxmuto.report.page import write_report

    model, metrics = result.model, {}
    if model is not None:
        model.save(folder)
        task.write_tables(folder, model)
        if draws := model.site_draws:
            columns = draws.summary()
            write_table(folder / SITES_FILE, list(columns), zip(*columns.values(), strict=True))
        metrics = {**model.metrics, "chains": compare_chains(model)}
    chains = metrics.get("chains")
    write_report(model, folder / REPORT_FILE, result.evaluation, chains, task.config())
    if result.score is not None:
        metrics[SCORE] = result.score
    write_json(folder / METRICS_FILE, metrics)
    write_config(folder / CONFIG_FILE, task)
    versions = {"jaxmuto": __version__, "python": platform.python_version()}
    write_json(folder / VERSIONS_FILE, versions | {name: version(name) for name in _PACKAGES})
    files = sorted(file.name for file in folder.iterdir())
    write_json(folder / RECORD_FILE, {**record, "files": files})


def write_config(path: Path, task: Task) -> None:
    """Write the config that repeats a task from any working folder."""
    defaults = _toml({DEFAULTS: task.method_defaults()})
    write_text(path, f"{_toml(task.config())}\n{_DEFAULTS_NOTE}\n{defaults}")


def stored_inputs(run: Path) -> dict[str, Any]:
    """The keys of a run's config, to name its inputs. A model with no config beside it has none."""
    file = (run.parent if run.name == MODEL_FILE else run) / CONFIG_FILE
    try:
        return tomllib.loads(file.read_text("utf-8-sig").replace("$$", "$"))
    except (OSError, ValueError):
        return {}


def _toml(config: dict[str, Any]) -> str:
    def spelt(path: Path) -> str:
        # A config's paths may hold variables, so a `$` of the name itself is doubled.
        return str(path if is_standard_stream(path) else path.absolute()).replace("$", "$$")

    keys = map_paths(config, spelt).items()
    return tomli_w.dumps({n: str(own) if isinstance(own, FunctionPath) else own for n, own in keys})


def write_json(path: Path, values: Mapping[str, Any]) -> None:
    """Write strict JSON, in which a number that is not finite is `null`."""
    write_lines(path, [json.dumps(_for_json(values), ensure_ascii=False, indent=2)])


def _for_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _for_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    if isinstance(value, Path):
        return str(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value
