"""What the comparisons of both models' chains and runs have in common."""

from typing import Any

import numpy as np

from jaxmuto.estimator import Estimator
from jaxmuto.text.languages import language_code

Metrics = dict[str, Any]


def codes_of(model: Estimator) -> list[str]:
    """Names by which `EN` and `eng` are one language, unless a model has both."""
    codes = list(map(language_code, model.languages))
    return codes if len(set(codes)) == len(codes) else model.languages


def rounded_mean(values: Any) -> float | None:
    return rounded(np.mean(values, dtype=float)) if np.size(values) else None


def rounded(value: float | None) -> float | None:
    return None if value is None or not np.isfinite(value) else round(float(value), 4)
