"""The keys of one experiment of a config: the fixed ones, and the axes of its grid."""

import hashlib
import itertools
import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from string import Template
from typing import Any, get_args, get_origin

from jaxmuto.errors import InputError, suggest
from jaxmuto.inputs import FunctionPath
from jaxmuto.paths import is_standard_stream, typed_path
from jaxmuto.runs.datasets import DATA_VARIABLE, data_folder
from jaxmuto.settings import leaf_types
from jaxmuto.task import DEFAULTS, SCORE, Task

Keys = dict[str, Any]
"""A config's keys, in which `score.` marks those of the `score` table."""
Axis = list[tuple[Any, Keys]]
"""Each step's label, and the keys that it sets."""

_GRID = "grid"
FOLDER_NAME = re.compile(r"\w[\w.+-]{0,79}")
_LABEL_CHARACTERS = 40


class Axes:
    """Fixed keys and the axes of a grid, built up layer by layer."""

    def __init__(self, name: str | None, kind: type[Task], base: Path) -> None:
        self.name, self.kind, self.base = name, kind, base
        self.fields = kind.fields()
        self.fixed: Keys = {}
        self.axes: dict[str, Axis] = {}
        self.with_cases: set[str] = set()
        """The axes whose steps are named tables."""
        self.forced: Keys = {}
        """Overrides, which win over the steps too."""

    def add(self, table: Mapping[str, Any]) -> None:
        """Lay a table over the earlier ones."""
        own = {key: value for key, value in table.items() if key not in ("name", "model")}
        grid = own.pop(_GRID, {})
        if not isinstance(grid, Mapping):
            raise InputError(f"{_GRID} must be a table, such as [{_GRID}] with seed = [0, 1, 2]")
        fixed = _flat(own)
        grid = {key: value for key, value in _flat(grid).items() if key != SCORE}
        axes = {self._key(key): self._axis(self._key(key), steps) for key, steps in grid.items()}
        if both := fixed.keys() & axes.keys():
            raise InputError(f"{min(both)} is both fixed and an axis of the grid; keep one")
        self.fixed |= fixed
        self.axes = {key: axis for key, axis in self.axes.items() if key not in fixed} | axes

    def override(self, name: str, value: Any) -> bool:
        """Set a key over all the rest. False if this experiment has no such key."""
        key = self._key(name.removeprefix(f"{_GRID}."))
        table = key.partition(".")[0]
        if key in self.axes and key in self.with_cases:
            cases = dict(self.axes[key])
            wanted = list(map(str, value if isinstance(value, list) else [value]))
            if unknown := set(wanted) - cases.keys():
                case = min(unknown)
                raise InputError(f"{key} has no case {case!r}; {suggest(case, cases)}")
            self.axes[key] = [(case, cases[case]) for case in wanted]
        elif key in self.fields:
            if key.startswith(f"{SCORE}.") and not self._is_scored():
                return False
            takes_list = get_origin(self.fields[key].annotation) is tuple
            is_axis = name.startswith(f"{_GRID}.") or (isinstance(value, list) and not takes_list)
            value = self._from_here(key, value)
            if is_axis or key in self.axes:
                self.axes[key] = self._axis(key, value if is_axis else [value])
            else:
                self.forced[key] = value
        elif table in self.fields and get_origin(self.fields[table].annotation) is dict:
            self.forced[key] = self._from_here(table, value)
        else:
            return False
        return True

    def tasks(self) -> Iterator[tuple[Path, Task]]:
        """A task for each mix of steps, with its folder relative to that of the whole config."""
        folders, names = set(), list(map(self._short_name, self.axes))
        for steps in itertools.product(*self.axes.values()):
            labels = {name: label for name, (label, _) in zip(names, steps, strict=True)}
            folder = "_".join(_slug(name, label) for name, label in labels.items())
            if folder.casefold() in folders:
                raise InputError(f"the grid holds {folder} twice")
            folders.add(folder.casefold())
            try:
                task = self._task(_joined(steps), labels)
            except InputError as error:
                raise InputError(f"{folder}: {error}" if folder else str(error)) from None
            yield Path(self.name or "", folder), task

    def _task(self, varied: Keys, labels: dict[str, Any]) -> Task:
        fixed, changed = dict(self.fixed), varied | self.forced
        # What an earlier run's method filled in holds for that method alone.
        filled, renamed = filled_in(fixed), self.kind.settings_class.renamed
        is_same = str((fixed | changed).get("method")) in fixed.get(DEFAULTS, {})
        repeated = filled - {renamed.get(key, key) for key in changed} if is_same else set()
        dropped = {DEFAULTS, *filled} - repeated
        fixed = {key: own for key, own in fixed.items() if key not in dropped}
        keys = _nested(fixed | varied, self.forced)
        return self.kind.create(
            keys, self._locate, experiment=self.name, labels=labels, repeated=frozenset(repeated)
        )

    def _is_scored(self) -> bool:
        varied = [key for axis in self.axes.values() for _, keys in axis for key in keys]
        return any(key.partition(".")[0] == SCORE for key in [*self.fixed, *varied])

    def _key(self, name: str) -> str:
        """The key that a name stands for; `score.` may be left out."""
        scored = f"{SCORE}.{name}"
        return scored if name not in self.fields and scored in self.fields else name

    def _short_name(self, key: str) -> str:
        """A key without `score.`, unless it then names another setting."""
        name = key.removeprefix(f"{SCORE}.")
        return name if self._key(name) == key else key

    def _axis(self, key: str, steps: Any) -> Axis:
        if isinstance(steps, Mapping) and steps:
            if all(isinstance(case, Mapping) for case in steps.values()):
                self.with_cases.add(key)
                return [(label, _flat(case)) for label, case in steps.items()]
        elif isinstance(steps, list | tuple | range) and steps:
            if key not in self.fields:
                raise InputError(
                    f"unknown setting {key!r} in the grid; {suggest(key, self.fields)}"
                )
            self.with_cases.discard(key)
            return [(value, {key: value}) for value in steps]
        raise InputError(f"{_GRID}.{key} must be a list of values, or a table of named tables")

    def _locate(self, path: Path) -> Path:
        if is_standard_stream(path):
            return path
        try:
            expanded = Template(str(path)).substitute(_environment())
        except KeyError as missing:
            raise InputError(f"{path} needs the variable {missing.args[0]}; set it") from None
        except ValueError:
            raise InputError(f"{path}: write $$ for a $ that is part of the name") from None
        return self.base / typed_path(expanded)

    def _from_here(self, key: str, value: Any) -> Any:
        """An override's paths start at the working folder, not at the config."""
        if isinstance(value, Mapping):
            return {name: self._from_here(key, item) for name, item in value.items()}
        annotation = self.fields[key].annotation
        if isinstance(value, list | tuple):
            are_words = _allows(annotation, tuple[str, ...])
            return value if are_words else [self._from_here(key, item) for item in value]
        is_folder = key in self.kind.names_or_folders and typed_path(str(value)).is_dir()
        if value == "-" or not (is_folder or {Path, FunctionPath} & leaf_types(annotation)):
            return value
        return str(typed_path(str(value)).absolute()).replace("$", "$$")


def filled_in(config: Mapping[str, Any]) -> set[str]:
    """The keys of a run's config that its method filled in, and that no one has changed since."""
    methods = config.get(DEFAULTS, {})
    if not isinstance(methods, Mapping) or not all(
        isinstance(t, Mapping) for t in methods.values()
    ):
        raise InputError(f"{DEFAULTS} holds a table for a method, as in a run's config.toml")
    return {key for table in methods.values() for key in table if config.get(key) == table[key]}


def _allows(annotation: Any, part: Any) -> bool:
    return annotation == part or any(_allows(own, part) for own in get_args(annotation))


def _environment() -> dict[str, str]:
    """The variables, with the data folder made absolute so that it does not start at the config."""
    variables = {name: value for name, value in os.environ.items() if value}
    if folder := data_folder():
        variables[DATA_VARIABLE] = str(folder.absolute())
    return variables


def _flat(table: Mapping[str, Any]) -> Keys:
    score = table.get(SCORE)
    if not isinstance(score, Mapping):
        return dict(table)
    return {**table, SCORE: {}, **{f"{SCORE}.{name}": value for name, value in score.items()}}


def _joined(steps: Collection[tuple[Any, Keys]]) -> Keys:
    joined: Keys = {}
    for _, keys in steps:
        if both := (joined.keys() & keys.keys()) - {SCORE}:
            raise InputError(f"two axes of the grid set {min(both)}; keep one")
        joined |= keys
    return joined


def _nested(*layers: Keys) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for keys in layers:
        nested |= {key: value for key, value in keys.items() if "." not in key}
        for key in (key for key in keys if "." in key):
            table, _, name = key.partition(".")
            if not isinstance(nested.get(table, {}), Mapping):
                raise InputError(f"{table} must be a table")
            nested[table] = {**nested.get(table, {}), name: keys[key]}
    return nested


def _slug(name: str, label: Any) -> str:
    """A step as part of a folder's name. One that does not fit there is told apart by a digest."""
    parts = label if isinstance(label, list | tuple) else [label]
    text = f"{name}-" + "+".join(str(p).lower() if isinstance(p, bool) else str(p) for p in parts)
    if FOLDER_NAME.fullmatch(text) and len(text.encode()) <= len(name) + _LABEL_CHARACTERS:
        return text
    safe = re.sub(
        r"[^\w+-]+", "-", name + "-" + text[len(name) :][-_LABEL_CHARACTERS // 2 :], flags=re.A
    )
    return f"{safe.strip('-')}-{hashlib.sha256(ascii(label).encode()).hexdigest()[:6]}"
