"""Links scored against gold links (Och and Ney 2003)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jaxmuto.errors import InputError


class AlignmentScores(NamedTuple):
    """Shares from 0 to 1, over the links of all sentences together."""

    error_rate: float
    precision: float
    """The share of the links that are sure or possible; 1 if there are none."""
    recall: float
    """The share of the sure links that were found."""


def alignment_scores(
    links: ArrayLike, sure: ArrayLike, possible: ArrayLike = ()
) -> AlignmentScores:
    """Score rows of (sentence, i, j). Sure links are possible too, whether listed there or not."""
    found, needed, allowed = (
        set(map(tuple, np.asarray(rows).tolist())) for rows in (links, sure, possible)
    )
    if not needed:
        raise InputError("the gold alignment has no sure link to score against")
    recalled, correct = len(found & needed), len(found & (needed | allowed))
    return AlignmentScores(
        error_rate=1 - (recalled + correct) / (len(found) + len(needed)),
        precision=correct / len(found) if found else 1.0,
        recall=recalled / len(needed),
    )
