"""A task: all that decides the result of one run. Each model has a subclass in its `task.py`.

These modules import an array library only when a task is fitted, so configs are checked at once.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeVar, get_origin

from pydantic.fields import FieldInfo

from jaxmuto.errors import InputError, suggest
from jaxmuto.estimator import Estimator
from jaxmuto.inputs import Inputs, check_read_once, map_paths
from jaxmuto.paths import typed_path
from jaxmuto.settings import MethodSettings, Settings, leaf_types

if TYPE_CHECKING:
    from jaxmuto.sampling.monitor import Monitor

T = TypeVar("T")
S = TypeVar("S", bound=Settings)

SCORE, DEFAULTS = "score", "defaults"
"""The tables of a config: the scoring protocol, and the values that a method filled in."""


class Result(NamedTuple):
    """What a task leaves."""

    model: Estimator | None
    """None where a protocol scores a reference or several fits."""
    score: dict[str, Any] | None = None
    """The scores, for `metrics.json`."""
    evaluation: object = None
    """The scores, for the report."""


class TextCache:
    """What neighbouring tasks with the same text share. Only one text stays in memory."""

    def __init__(self) -> None:
        self._text = ""
        self._kept: dict[str, Any] = {}

    def once(self, task: Task, name: str, compute: Callable[[], T]) -> T:
        """What `compute` gave for this name and the task's text."""
        if task.text_key() != self._text:
            self._text, self._kept = task.text_key(), {}
        if name not in self._kept:
            self._kept[name] = compute()
        return self._kept[name]


@dataclass(frozen=True)
class Task(ABC):
    """A fit, and optionally its scoring."""

    kind: ClassVar[str]
    """The model's name in configs and commands."""
    stored_kind: ClassVar[str]
    """The model's name in `model.npz`."""
    inputs_class: ClassVar[type[Inputs]]
    settings_class: ClassVar[type[MethodSettings]]
    score_class: ClassVar[type[Settings]]
    names_or_folders: ClassVar[tuple[str, ...]] = ()
    """The settings that are a path only if such a folder exists."""
    tables: ClassVar[tuple[str, ...]] = ()
    """The files that `write_tables` adds to a run folder."""

    inputs: Inputs
    settings: MethodSettings
    score: Settings | None = None
    experiment: str | None = None
    labels: dict[str, Any] = field(default_factory=dict)
    """Its step on each axis of a grid."""
    repeated: frozenset[str] = frozenset()
    """The settings that an earlier run's method filled in, which no user chose."""

    @staticmethod
    @abstractmethod
    def model_class() -> type[Estimator]:
        """The model, imported only now."""

    @abstractmethod
    def check(self) -> None:
        """Refuse inputs that do not go together."""

    @abstractmethod
    def text_key(self) -> str:
        """Equal for the tasks that read the same text in the same way."""

    @abstractmethod
    def fit(self, monitor: Monitor, cache: TextCache) -> Result:
        """Read, fit and score."""

    def write_tables(self, folder: Path, model: Estimator) -> None:  # noqa: B027 - optional
        """Write the `tables` of a model that `fit` gave."""

    @classmethod
    def fields(cls) -> dict[str, FieldInfo]:
        """The declaration of each key of a config. `score.` marks those of that table."""
        settings = cls.settings_class.every_field()
        earlier = {old: settings[new] for old, new in cls.settings_class.renamed.items()}
        scored = {f"{SCORE}.{name}": own for name, own in cls.score_class.every_field().items()}
        return cls.inputs_class.every_field() | settings | earlier | scored

    @classmethod
    def create(
        cls, values: Mapping[str, Any], locate: Callable[[Path], Path] = typed_path, **place: Any
    ) -> Self:
        """Validate a config's keys. `locate` turns a path as typed into one that can be opened."""
        values, fields = dict(values), cls.fields()
        score = values.pop(SCORE, None)
        if not isinstance(score, Mapping | None):
            raise InputError(f"{SCORE} must be a table of the scoring protocol's settings")
        if unknown := values.keys() - fields.keys():
            name = min(unknown)
            if f"{SCORE}.{name}" in fields:
                raise InputError(f"{name!r} belongs in the [{SCORE}] table")
            valid = [*(own for own in fields if "." not in own), SCORE]
            valid += ["grid", "experiments", "model", "name"]
            raise InputError(f"unknown setting {name!r}; {suggest(name, valid)}")
        files = {name: values.pop(name) for name in cls.inputs_class.model_fields if name in values}
        for name in cls.names_or_folders:
            typed = values.get(name)
            if typed and isinstance(typed, str) and (folder := locate(Path(typed))).is_dir():
                values[name] = str(folder)
        task = cls(
            _validated(cls.inputs_class, files, locate),
            _validated(cls.settings_class, values, locate),
            None if score is None else _validated(cls.score_class, score, locate),
            **place,
        )
        task.check()
        return task

    def config(self) -> dict[str, Any]:
        """The task as a config's keys, with every default filled in."""
        keys = _without_none(dict([*self.settings, *self.inputs]))
        named = {name: Path(keys[name]) for name in self.names_or_folders if keys.get(name)}
        keys |= {name: folder for name, folder in named.items() if folder.is_dir()}
        score = {} if self.score is None else {SCORE: _without_none(dict(self.score))}
        return {"model": self.kind, **keys, **score}

    def method_defaults(self) -> dict[str, dict[str, Any]]:
        """Under the method's name, the values of `config` that another would fill in otherwise."""
        values, follows = dict(self.settings), self.settings.follows_method
        method, chosen = values.pop("method"), self.settings.model_fields_set - self.repeated
        filled = {name: own for name, own in values.items() if name not in chosen and follows(name)}
        return {method: _without_none(filled)}

    def paths(self) -> list[Path]:
        """Every file and folder that the task reads."""
        found: list[Path] = []
        for value in self.config().values():
            own: list[Path] = []
            map_paths(value, own.append)
            found += dict.fromkeys(own)  # One file may hold both sides of a parallel text.
        check_read_once(found)
        return list(dict.fromkeys(found))


def _validated(kind: type[S], given: Mapping[str, Any], locate: Callable[[Path], Path]) -> S:
    """Refuse the slips that TOML invites: a list for a grid, and `true`, which would count as 1."""
    for name, declared in kind.every_field().items():
        value, annotation = given.get(name), declared.annotation
        if isinstance(value, list) and get_origin(annotation) not in (tuple, dict):
            raise InputError(f"{name} takes one value; to try several, put the list under [grid]")
        if isinstance(value, bool) and bool not in leaf_types(annotation):
            raise InputError(f"{name} = {value!r}: this setting is not a switch")
    settings = kind(**given)
    return settings.model_copy(update=map_paths(settings.chosen(), locate))


def _without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
