"""The documents' metadata as arrays, for a formula or for a user's priors."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jaxmuto.text.metadata import Metadata

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def covariates(
    metadata: Sequence[Metadata], sizes: Sequence[int], names: Sequence[str] | None = None
) -> dict[str, np.ndarray]:
    """Each column over all languages' documents, of which there are `sizes`.

    Numbers and truth values become floats, and dates become years with a fraction; a missing one
    is NaN. Any other column holds strings, and None where one is missing.
    """
    return {
        name: _column(
            [x for own, n in zip(metadata, sizes, strict=True) for x in own.get(name, [None] * n)]
        )
        for name in (column_names(metadata) if names is None else names)
    }


def column_names(metadata: Sequence[Mapping[str, Any]]) -> list[str]:
    """The columns that any language has."""
    return list(dict.fromkeys(name for own in metadata for name in own))


def _column(values: list[Any]) -> np.ndarray:
    present = [value for value in values if value is not None]
    if all(isinstance(value, int | float) for value in present):
        return np.array(values, float)
    if all(isinstance(value, str) and _DATE.match(value) for value in present):
        try:
            days = np.array([value and value[:10] for value in values], "datetime64[D]")
            return 1970 + (days - np.datetime64("1970-01-01")) / np.timedelta64(1, "D") / 365.2425
        except ValueError:
            pass  # Codes that only look like dates.
    return np.array([None if value is None else str(value) for value in values], object)
