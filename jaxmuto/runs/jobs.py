"""A job: everything that decides the result of one run. Nothing here imports an array library."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self, get_args, get_origin

from jaxmuto.errors import InputError, suggest
from jaxmuto.paths import typed_path, visible_files
from jaxmuto.runs.settings import Inputs, TagInputs
from jaxmuto.settings import Settings
from jaxmuto.tagging import settings as tagging
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.topics.evaluation import settings as task_settings
from jaxmuto.topics.settings import TopicSettings

SCORE = "score"


class Declarations(NamedTuple):
    """The classes that declare a model's keys."""

    inputs: type[Inputs]
    settings: type[Settings]
    score: type[Settings]

    def names(self) -> list[str]:
        """The keys outside the `score` table."""
        return [*self.inputs.model_fields, *self.settings.every_field()]


MODELS = {
    "topics": Declarations(Inputs, TopicSettings, task_settings.TopicProtocolSettings),
    "tags": Declarations(TagInputs, TagSettings, tagging.ProtocolSettings),
}


def declarations(model: object) -> Declarations:
    """The declarations of the model that a config names."""
    if not isinstance(model, str) or model not in MODELS:
        found = "is missing" if model is None else f"= {model!r} is unknown"
        raise InputError(f'model {found}; set model = "topics" or model = "tags"')
    return MODELS[model]


@dataclass(frozen=True)
class Job:
    """A fit, and optionally its scoring. `model` tells which classes the other fields have."""

    model: str
    inputs: Any
    settings: Any
    score: Any = None

    @classmethod
    def create(
        cls, model: Any, values: Mapping[str, Any], locate: Callable[[Path], Path] = typed_path
    ) -> Self:
        """Validate a config's keys. `locate` turns a path as typed into one that can be opened."""
        declared, values = declarations(model), dict(values)
        score = values.pop(SCORE, None)
        if not isinstance(score, Mapping | None):
            raise InputError(f"{SCORE} must be a table of the scoring protocol's settings")
        if unknown := values.keys() - declared.names():
            name = min(unknown)
            if name in declared.score.model_fields:
                raise InputError(f"{name!r} belongs in the [{SCORE}] table")
            valid = [*declared.names(), SCORE, "grid", "experiments", "model", "name"]
            raise InputError(f"unknown setting {name!r}; {suggest(name, valid)}")

        def built(kind: type[Settings], given: Mapping[str, Any]) -> Settings:
            _check_shapes(kind, given)
            settings = kind(**given)
            return settings.model_copy(update=map_paths(dict(settings), locate))

        files = {name: values.pop(name) for name in declared.inputs.model_fields if name in values}
        job = cls(
            model,
            built(declared.inputs, files),
            built(declared.settings, values),
            None if score is None else built(declared.score, score),
        )
        job._check()
        return job

    def _check(self) -> None:
        inputs, least = self.inputs, 2 if self.model == "topics" else 1
        if inputs.synthetic:
            if any(value for name, value in inputs if name != "synthetic"):
                raise InputError("a synthetic corpus brings its own texts, lexicons and gold tags")
            return
        if len(inputs.texts) < least:
            raise InputError(
                f"give texts in {least} or more languages, as LANG=PATH or in a config's [texts]"
            )
        if self.model == "tags" and self.score is None and not inputs.lexicon:
            raise InputError("give a lexicon for at least one language (--lexicon LANG=FILE)")
        if self.model == "tags" and self.score and (inputs.lexicon or inputs.links or inputs.gold):
            raise InputError(f"[{SCORE}] takes lexicons, links and gold tags from the texts alone")

    def config(self) -> dict[str, Any]:
        """The job as a config's keys, with every default filled in."""
        settings = dict(self.settings)
        score = {} if self.score is None else {SCORE: _without_none(dict(self.score))}
        return {"model": self.model, **_without_none(settings | dict(self.inputs)), **score}

    def paths(self) -> list[Path]:
        """Every file and folder that the job reads."""
        found: list[Path] = []
        map_paths(self.config(), found.append)
        return list(dict.fromkeys(found))


def _check_shapes(kind: type[Settings], given: Mapping[str, Any]) -> None:
    """Refuse the slips that TOML invites: a list for a grid, and `true`, which would count as 1."""
    for name, field in kind.model_fields.items():
        value, annotation = given.get(name), field.annotation
        if isinstance(value, list) and get_origin(annotation) not in (tuple, dict):
            raise InputError(f"{name} takes one value; to try several, put the list under [grid]")
        if isinstance(value, bool) and bool not in leaf_types(annotation):
            raise InputError(f"{name} = {value!r}: this setting is not a switch")


def leaf_types(annotation: Any) -> set[Any]:
    """The plain types of which a type is made."""
    return set().union(*map(leaf_types, get_args(annotation))) or {annotation}


def _without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def map_paths(value: Any, function: Callable[[Path], Any]) -> Any:
    """`value` with `function` applied to each path in it."""
    if isinstance(value, dict):
        return {name: map_paths(item, function) for name, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map_paths(item, function) for item in value)
    return function(value) if isinstance(value, Path) else value


class Fingerprints:
    """Tells jobs apart by their settings and by the contents, not the names, of their files."""

    def __init__(self) -> None:
        self._digests: dict[Path, str] = {}

    def of_job(self, job: Job) -> str:
        """A digest of all that decides the job's result."""
        return _digest(json.dumps(map_paths(job.config(), self.of_path)))

    def of_inputs(self, job: Job) -> str:
        """A short digest of the job's files alone."""
        return _digest(" ".join(map(self.of_path, job.paths())))[:12]

    def of_path(self, path: Path) -> str:
        """A digest of a file or folder. A pipe can be read only once, so it equals nothing."""
        if path not in self._digests:
            if path.is_dir():
                files = [f"{own.relative_to(path)} {_contents(own)}" for own in visible_files(path)]
                self._digests[path] = _digest("\n".join(sorted(files)))
            else:
                self._digests[path] = _contents(path)
        return self._digests[path]


def _contents(path: Path) -> str:
    if not path.is_file():
        return uuid.uuid4().hex
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()
