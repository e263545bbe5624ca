"""A config file as validated tasks. Nothing here imports an array library."""

import math
import sys
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from jaxmuto import limits
from jaxmuto.errors import InputError, suggest
from jaxmuto.paths import is_standard_stream, typed_path
from jaxmuto.runs.axes import FOLDER_NAME, Axes
from jaxmuto.runs.migration import migrated
from jaxmuto.runs.tasks import task_class
from jaxmuto.task import SCORE, Task

Config = str | Path | Mapping[str, Any]
_EXPERIMENTS = "experiments"


def read_config(
    config: Config, overrides: Mapping[str, Any] | None = None, only: Collection[str] = ()
) -> dict[Path, Task]:
    """Every task of a TOML file, or of a mapping of the same form, by its relative folder.

    `overrides` replace keys in each experiment that has them; a list makes an axis of the grid.
    """
    if isinstance(config, Mapping):
        return _tasks(config, Path(), overrides or {}, only)
    path = typed_path(config)
    try:
        data = sys.stdin.buffer.read() if is_standard_stream(path) else path.read_bytes()
        tables = tomllib.loads(data.decode("utf-8-sig"))
        return _tasks(tables, path.parent, overrides or {}, only)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text, which TOML must be") from None
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def read_override(text: str) -> tuple[str, Any]:
    """The key and the value of `KEY=VALUE`. A value that is not TOML is a string."""
    key, _, value = (part.strip() for part in text.partition("="))
    if not key or not value:
        raise InputError(f"expected KEY=VALUE, such as sweeps=50, not {text!r}")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def _tasks(
    tables: Mapping[str, Any], base: Path, overrides: Mapping[str, Any], only: Collection[str]
) -> dict[Path, Task]:
    shared = migrated(tables)
    entries = shared.pop(_EXPERIMENTS, [{}])
    if not isinstance(entries, list) or not all(isinstance(own, Mapping) for own in entries):
        raise InputError(f"write each experiment under [[{_EXPERIMENTS}]], in double brackets")
    names = _names(entries, shared.pop("name", None))
    for wanted in only:
        if wanted not in names:
            hint = suggest(wanted, map(str, names))
            raise InputError(f"no experiment is named {wanted!r}; {hint}")

    tasks: dict[Path, Task] = {}
    unused = set(overrides)
    valid: set[str] = set()
    for name, entry in zip(names, entries, strict=True):
        if only and name not in only:
            continue
        try:
            experiment = Axes(name, task_class(entry.get("model", shared.get("model"))), base)
            experiment.add(shared)
            experiment.add(entry)
            unused -= {key for key, value in overrides.items() if experiment.override(key, value)}
            valid.update(experiment.fields)
            if len(tasks) + math.prod(map(len, experiment.axes.values())) > limits.RUNS:
                raise InputError(f"the config has more than the limit of {limits.RUNS:,} runs")
            tasks.update(experiment.tasks())
        except InputError as error:
            raise InputError(f"experiment {name!r}: {error}" if name else str(error)) from None
    if unused:
        key = min(unused)
        if valid & {key, f"{SCORE}.{key}"}:
            raise InputError(f"cannot override {key!r}: no experiment has a [{SCORE}] table")
        raise InputError(f"cannot override unknown setting {key!r}; {suggest(key, valid)}")
    return tasks


def _names(entries: list[Mapping[str, Any]], shared: str | None) -> list[str | None]:
    names = [entry.get("name", shared) for entry in entries]
    if not names:
        raise InputError(f"{_EXPERIMENTS} is empty")
    if len(names) > 1:
        names = [name or f"experiment-{number}" for number, name in enumerate(names, 1)]
    for name in names:
        if name is not None and not (isinstance(name, str) and FOLDER_NAME.fullmatch(name)):
            raise InputError(f"name = {name!r} names a folder, so use letters, digits, - and _")
    if len({str(name).casefold() for name in names}) < len(names):
        raise InputError("two experiments have the same name")
    return names
