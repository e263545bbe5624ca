"""Multilingual topic models and part-of-speech taggers in JAX and NumPyro."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from jaxmuto.errors import InputError

__version__ = "0.3.1"

# Imported on first use, so that the command line starts without JAX.
_MODULES = {
    "Effects": "topics.effects.results",
    "Monitor": "sampling.monitor",
    "MuTo": "topics.estimator",
    "TagSettings": "tagging.settings",
    "Tagger": "tagging.estimator",
    "TopicSettings": "topics.settings",
    "align": "tagging.alignment.pairs",
    "compare": "runs.comparison.compare",
    "load": "runs.records",
    "run": "runs.grid",
    "save_run": "runs.records",
}

if TYPE_CHECKING:
    from jaxmuto.runs.comparison.compare import compare
    from jaxmuto.runs.grid import run
    from jaxmuto.runs.records import load, save_run
    from jaxmuto.sampling.monitor import Monitor
    from jaxmuto.tagging.alignment.pairs import align
    from jaxmuto.tagging.estimator import Tagger
    from jaxmuto.tagging.settings import TagSettings
    from jaxmuto.topics.effects.results import Effects
    from jaxmuto.topics.estimator import MuTo
    from jaxmuto.topics.settings import TopicSettings
else:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'jaxmuto' has no attribute {name!r}")
        return getattr(import_module(f"jaxmuto.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})


__all__ = [
    "Effects",
    "InputError",
    "Monitor",
    "MuTo",
    "TagSettings",
    "Tagger",
    "TopicSettings",
    "align",
    "compare",
    "load",
    "run",
    "save_run",
]
