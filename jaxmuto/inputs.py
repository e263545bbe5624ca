"""The files that a run reads, as a config or a command line names them."""

from __future__ import annotations

import runpy
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from jaxmuto.errors import InputError, describe, suggest
from jaxmuto.paths import is_standard_stream
from jaxmuto.settings import Settings


@dataclass(frozen=True)
class FunctionPath:
    """A function of a user's Python file, written `file.py:function`."""

    file: Path
    name: str

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"

    def load(self) -> Callable[..., Any]:
        """Run the file, and return the function."""
        found = _run_file(self.file.absolute(), self.file.read_bytes())
        functions = [name for name, own in found.items() if callable(own)]
        if self.name not in functions:
            hint = suggest(self.name, functions)
            raise InputError(f"{self.file} has no function {self.name!r}; {hint}")
        return found[self.name]


@lru_cache(maxsize=16)
def _run_file(file: Path, contents: bytes) -> dict[str, Any]:
    """An unchanged file runs once, so the runs of a grid share their compiled programs."""
    try:
        return runpy.run_path(str(file), run_name=file.stem)
    except Exception as error:
        raise InputError(f"{file} cannot be run: {describe(error)}") from error


class Inputs(Settings):
    """The inputs of a fit."""

    texts: dict[str, Path] = Field(
        default_factory=dict, description="Each language's text, as `LANG=PATH`."
    )
    synthetic: int | None = Field(
        default=None,
        ge=20,
        le=100_000,
        description="In place of texts, a synthetic corpus with this many documents or sentences "
        "a language.",
    )
    priors: FunctionPath | None = Field(
        default=None,
        description="Your own priors, as a NumPyro function in a Python file. The fit runs that "
        "file.",
    )

    @field_validator("priors", mode="before")
    @classmethod
    def _file_and_function(cls, value: Any) -> FunctionPath | None:
        if value is None:
            return None
        file, _, name = str(value).rpartition(":")
        if not file or not name.isidentifier():
            raise ValueError("name a file and its function, as in priors.py:by_language")
        return FunctionPath(Path(file), name)

    def extensions(self) -> dict[str, Any]:
        """The user's functions, as keyword arguments of `fit`."""
        return {"priors": self.priors.load()} if self.priors else {}


def check_read_once(paths: Iterable[Path]) -> None:
    """Refuse `-` for two inputs, of which the second would be empty."""
    if sum(map(is_standard_stream, paths)) > 1:
        raise InputError("standard input can be read only once; give - for one file alone")


def map_paths(value: Any, function: Callable[[Path], Any]) -> Any:
    """`value` with `function` applied to each path in it."""
    if isinstance(value, dict):
        return {name: map_paths(item, function) for name, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map_paths(item, function) for item in value)
    if isinstance(value, FunctionPath):
        return replace(value, file=function(value.file))
    return function(value) if isinstance(value, Path) else value
