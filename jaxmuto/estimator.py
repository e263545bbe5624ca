"""The contract that both models keep. It imports no array library."""

from __future__ import annotations

import hashlib
import inspect
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any, ClassVar, Self

from jaxmuto.settings import MethodSettings, default_of, is_tuned

if TYPE_CHECKING:
    import numpy as np
    from jaxtyping import Float, Int


class Estimator(ABC):
    """What `MuTo` and `Tagger` have in common. `sklearn.clone` works on both.

    A subclass names its `kind` and its `settings_class`. Its signature and the parameters in its
    docstring come from that class. Once fitted, it has `languages`, `metrics`, `trace`,
    `trace_sweeps`, and `site_draws` if it had `priors`.

    Examples
    --------
    >>> model = MuTo(topics=20).set_params(method="paper")
    >>> model
    MuTo(topics=20, method='paper')
    >>> model.get_params()["sweeps"]
    250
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
        def site_draws(self) -> Any: ...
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
        """Learn from each language's text, and return the model.

        Parameters
        ----------
        sources
            Each language's label with its text: a file, a folder or strings.
        *args, **kwargs
            The model's other inputs. Both take `priors` and `monitor`.
        """

    @abstractmethod
    def transform(self, source: Any, language: str) -> Any:
        """Apply the fit to new text: topic proportions, or tags.

        Parameters
        ----------
        source, language
            The text, and which of the model's languages it is in.
        """

    @abstractmethod
    def score(self, source: Any, language: str) -> Any:
        """How well the fit does on new text: a likelihood, or an accuracy.

        Parameters
        ----------
        source, language
            As for `transform`.
        """

    @abstractmethod
    def save(self, folder: str | Path) -> None:
        """Write the model as plain arrays and JSON.

        Parameters
        ----------
        folder
            Where `model.npz` goes.
        """

    @classmethod
    @abstractmethod
    def load(cls, folder: str | Path) -> Self:
        """Open what `save` wrote. No code is run.

        Parameters
        ----------
        folder
            That folder, a run folder, or the `model.npz` in one.
        """


def describe_callable(function: Callable[..., Any]) -> str:
    """A name for a user's function or object, with a digest of its code and of what it holds.

    It is the same in every process, and differs between two lambdas or two settings of one class.
    """
    named = getattr(function, "func", function)
    name = getattr(named, "__name__", type(named).__name__)
    return f"{name}-{hashlib.sha256(ascii(_contents(function)).encode()).hexdigest()[:6]}"


def _contents(value: Any, depth: int = 6) -> Any:
    """Plain values that stand for `value`, with no address or line number among them."""
    parts: Any
    if isinstance(value, str | bytes | int | float | Path | None):
        return value
    if hasattr(value, "tobytes") and not isinstance(value, type):
        return hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, CodeType):
        parts = value.co_code, *value.co_names, *value.co_consts
    elif isinstance(value, FunctionType):
        held = (cell.cell_contents for cell in value.__closure__ or ())
        named = (value.__globals__.get(name) for name in value.__code__.co_names)
        constants = (own for own in named if isinstance(own, str | int | float | tuple))
        parts = value.__code__, value.__defaults__, value.__kwdefaults__, *held, *constants
    elif isinstance(value, MethodType):
        parts = value.__func__, value.__self__
    elif isinstance(value, partial):
        parts = value.func, value.args, value.keywords
    elif isinstance(value, Mapping | list | tuple):
        parts = value.items() if isinstance(value, Mapping) else value
    elif isinstance(value, set | frozenset):
        parts = sorted(value, key=str)
    elif callable(value):  # An object's private attributes hold its caches, not its settings.
        public = [own for own in getattr(value, "__dict__", {}).items() if own[0][0] != "_"]
        parts = getattr(value, "__name__", type(value).__name__), *public
    else:
        return type(value).__name__
    return [_contents(part, depth - 1) for part in parts] if depth else None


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
