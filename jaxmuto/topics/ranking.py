"""The largest values of each row or group. Among equal values, the earlier comes first."""

import numpy as np
from jaxtyping import Bool, Float, Int


def among_best(
    group: Int[np.ndarray, " items"], values: Float[np.ndarray, " items"], count: int
) -> Bool[np.ndarray, " items"]:
    """Whether each item is one of the `count` largest of its group."""
    best = np.zeros(len(group), bool)
    best[_best_first(group, values, count)] = True
    return best


def top(values: Float[np.ndarray, "*rows columns"], count: int) -> Int[np.ndarray, "*rows count"]:
    """The places of the largest values along the last axis, the largest first."""
    count = min(count, values.shape[-1])
    if count <= 0:
        return np.zeros((*values.shape[:-1], 0), np.int64)
    least = np.partition(values, -count, axis=-1)[..., -count, None]
    cells = np.flatnonzero(values >= least)
    rows, columns = np.divmod(cells, values.shape[-1])
    best = _best_first(rows, np.take(values, cells), count)
    return columns[best].reshape(*values.shape[:-1], count)


def _best_first(group: np.ndarray, values: np.ndarray, count: int) -> Int[np.ndarray, " kept"]:
    """The best items of one group after another, with values compared in single precision."""
    # One sort of whole numbers takes a fraction of the time of `lexsort`. A float's bits order
    # like the float, once those of the negative ones are reversed.
    bits = (0 - values.astype(np.float32)).view(np.int32)
    keys = (group.astype(np.int64) << 32) + np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)
    order = np.argsort(keys, kind="stable")
    sizes = np.bincount(group)
    return order[np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes) < count]
