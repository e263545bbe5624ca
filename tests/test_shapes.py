"""The check of annotations finds what it is for."""

from typing import NamedTuple

import numpy as np
import pytest
from jaxtyping import Float, Int

from tests import shapes


class Counts(NamedTuple):
    table: Int[np.ndarray, "words topics"]
    totals: Int[np.ndarray, " topics"]


@shapes.checked
def weigh(
    counts: Counts, weights: Float[np.ndarray, " topics"] | None, result: object
) -> tuple[Float[np.ndarray, "words topics"], int]:
    return result, 0


@pytest.mark.parametrize(
    ("totals", "weights", "result", "wrong"),
    [
        (3, np.ones(3), np.ones((5, 3)), []),
        ((2, 3), None, np.ones((5, 3)), []),
        (4, None, np.ones((5, 3)), ["Counts: totals"]),
        (3, np.ones(3, int), np.ones((5, 3)), ["weigh: weights"]),
        (3, np.ones(3), np.ones((3, 5)), ["weigh: return"]),
    ],
)
def test_wrong_shapes_and_dtypes_are_noted(totals, weights, result, wrong):
    arguments = Counts(np.ones((5, 3), int), np.ones(totals, int)), weights, result
    eval("weigh(*arguments)", {"__name__": "jaxmuto", "weigh": weigh, "arguments": arguments})
    found = [place.rpartition(".")[2] for place in shapes.faults]
    shapes.faults.clear()
    assert found == wrong


def test_the_package_is_checked():
    from jaxmuto.topics import ranking

    assert ranking.top.__wrapped__
