"""The contract that both models keep. It imports no array library."""

from __future__ import annotations

import inspect
import textwrap
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from jaxmuto.settings import MethodSettings, default_of, is_tuned

if TYPE_CHECKING:
    import numpy as np
    from jaxtyping import Float, Int


class Estimator(ABC):
    """A model with settings, which is fitted, applied, saved and loaded.

    A subclass names its `kind` and its `settings_class`. Its signature and the parameters in its
    docstring come from that class.
    """

    kind: ClassVar[str]
    """The model's name in configs and commands."""
    settings_class: ClassVar[type[MethodSettings]]
    settings: MethodSettings

    if TYPE_CHECKING:  # A fitted model has these, as attributes or as properties.

        @property
        def languages(self) -> list[str]: ...
        @property
        def metrics(self) -> dict[str, Any]: ...
        @property
        def trace(self) -> dict[str, Float[np.ndarray, "chains points"]]: ...
        @property
        def trace_sweeps(self) -> Int[np.ndarray, " points"]: ...

    def __init_subclass__(cls) -> None:
        if "settings_class" in vars(cls):
            _document(cls)

    def __init__(self, **settings: Any) -> None:
        self.settings = self.settings_class(**settings)

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self.settings.chosen().items())
        return f"{type(self).__name__}({', '.join(shown)})"

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.settings.chosen())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Every setting of the model's method, by name.

        Parameters
        ----------
        deep
            Unused; scikit-learn passes it.
        """
        return dict(self.settings)

    def set_params(self, **settings: Any) -> Self:
        """Change settings, and forget any fit. A new `method` brings its own defaults.

        Parameters
        ----------
        **settings
            Keyword arguments of the model.
        """
        unfitted = type(self)(**self.settings.chosen() | settings)
        vars(self).clear()
        vars(self).update(vars(unfitted))
        return self

    @abstractmethod
    def fit(self, sources: Any, *args: Any, **kwargs: Any) -> Self:
        """Learn from each language's text."""

    @abstractmethod
    def transform(self, source: Any, language: str) -> Any:
        """Apply the fit to new text in one language."""

    @abstractmethod
    def score(self, source: Any, language: str) -> Any:
        """How well the fit does on new text in one language."""

    @abstractmethod
    def save(self, folder: str | Path) -> None:
        """Write `folder/model.npz`: plain arrays and JSON."""

    @classmethod
    @abstractmethod
    def load(cls, folder: str | Path) -> Self:
        """Open what `save` wrote. No code is run."""


def _document(model: type[Estimator]) -> None:
    """Give `help` and editors the settings, as keyword arguments with their descriptions."""
    fields = model.settings_class.every_field()
    model.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default_of(field))
            for name, field in fields.items()
        ]
    )
    sections = ""
    for title, tuned in (("Parameters", False), ("Other Parameters", True)):
        entries = [
            f"{name}\n{textwrap.indent(textwrap.fill(field.description or '', 92), '    ')}\n"
            for name, field in fields.items()
            if is_tuned(field) == tuned
        ]
        sections += f"{title}\n{'-' * len(title)}\n{''.join(entries)}\n" if entries else ""
    about, heading, examples = inspect.cleandoc(model.__doc__ or "").partition("Examples\n--")
    model.__doc__ = f"{about.rstrip()}\n\n{sections}{heading}{examples}".rstrip()
