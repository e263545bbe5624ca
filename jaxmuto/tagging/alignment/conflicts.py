"""Choosing among links, or aligned sets, that want the same tokens."""

import numpy as np
from jaxtyping import Bool, Int


def without_conflicts(
    members: Int[np.ndarray, "languages sets"], rank: Int[np.ndarray, " sets"]
) -> Bool[np.ndarray, " sets"]:
    """The sets that outrank every other with which they share a token.

    Tokens are numbered through all the languages, and -1 is none. Ranks are distinct, from 0 up.
    """
    best = np.zeros(members.max(initial=0) + 2, rank.dtype)
    for row in members:
        np.maximum.at(best, row, rank)
    return ((best[members] == rank) | (members < 0)).all(axis=0)
