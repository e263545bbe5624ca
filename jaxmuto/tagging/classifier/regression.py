"""Softmax regression on sparse features, by AdaGrad with feature dropout."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int, Num

from jaxmuto.sampling.tables import take
from jaxmuto.tagging.classifier.features import FeatureGroup, FeatureWeights

_LARGE_BATCH, _SMALL_BATCH = 2048, 256
_FEWEST_STEPS, _MOST_STEPS = 40, 1000
_SMALL_TABLE = 1 << 13  # Tables come in few sizes, so that languages share compilations.
_FIXED_POINT = 2.0**16  # Gradients are summed as integers, which is repeatable on any device.
_OPTIMISER = optax.scale_by_rss(initial_accumulator_value=1.0)


class Schedule(NamedTuple):
    """How hard a layer is fitted. There is no penalty: few passes and dropout stand for one."""

    passes: float
    rate: float
    keep: float
    """Each feature's chance of being seen in a step."""


class _State(NamedTuple):
    table: Float[Array, "cells tags"]
    squares: Any
    sums: Int[Array, "cells tags"]
    """The last gradient. Its memory is reused, since fresh pages would take a third of a step."""

    @classmethod
    def of(cls, zeros: Any) -> "_State":
        return cls(zeros, optax.ScaleByRssState(zeros + 1), zeros.astype(np.int32))


def fit_weights(
    groups: Sequence[FeatureGroup],
    targets: Num[np.ndarray, "tokens tags"],
    importance: Float[np.ndarray, " tokens"],
    schedule: Schedule,
    device: Any,
    seed: int,
    offsets: Float[np.ndarray, "tokens tags"] | None = None,
) -> FeatureWeights:
    """Weights under which `offsets` plus the features' scores predict `targets`.

    Tokens are drawn in proportion to their `importance`, which is at most 1.
    """
    random, tags = np.random.default_rng(seed), targets.shape[1]
    draws = schedule.passes * importance.sum()
    size = _LARGE_BATCH if draws > _FEWEST_STEPS * _LARGE_BATCH / 2 else _SMALL_BATCH
    steps = int(np.clip(draws / size, _FEWEST_STEPS, _MOST_STEPS))
    # Evenly spaced points give each token its share of the draws, to within one.
    points = (np.arange(steps * size) + 0.5) * (importance.sum() / (steps * size))
    drawn = np.searchsorted(np.cumsum(importance), points).clip(max=len(importance) - 1)
    weights = FeatureWeights(_features(groups, importance > 0), np.zeros((0, tags), np.float32))
    rows = [weights.rows(keys) for keys, _ in groups]

    block = _SMALL_TABLE if len(weights.keys) < _SMALL_TABLE else 4 * _SMALL_TABLE
    zeros = np.zeros(((len(weights.keys) // block + 1) * block, tags), np.float32)
    state = jax.device_put(_State.of(zeros), device)
    for batch in random.permutation(drawn).reshape(steps, size):
        features = np.hstack([own[g.row_of[batch]] for own, g in zip(rows, groups, strict=True)])
        features *= random.random(features.shape, np.float32) < schedule.keep
        offset = zeros[:size] if offsets is None else offsets[batch]
        wanted = targets[batch].astype(np.float32)
        state = _step(state, features, wanted, offset, schedule.rate, schedule.keep)
    # Half precision halves a saved model, and changes no score by more than a thousandth.
    table = np.asarray(state.table)[: 1 + len(weights.keys)].astype(np.float16)
    return weights._replace(table=table.astype(np.float32))


def _features(groups: Sequence[FeatureGroup], used: np.ndarray) -> np.ndarray:
    """All of the words' own features, and of the others those seen twice in a long text."""
    kept = []
    for number, (keys, row_of) in enumerate(groups):
        counts = np.bincount(row_of[used], minlength=len(keys))
        least = 2 if number and used.sum() > _FEWEST_STEPS * _SMALL_BATCH else 1
        distinct, place = np.unique(keys.ravel(), return_inverse=True)
        kept.append(distinct[np.bincount(place, counts.repeat(keys.shape[1])) >= least])
    return np.sort(np.concatenate(kept))


@partial(jax.jit, donate_argnums=0)
def _step(
    state: _State,
    features: Int[Array, "batch features"],
    targets: Float[Array, "batch tags"],
    offsets: Float[Array, "batch tags"],
    rate: float,
    keep: float,
) -> _State:
    table, squares, sums = state
    errors = jax.nn.softmax(offsets + take(table, features).sum(1) / keep) - targets
    errors = jnp.round(errors * _FIXED_POINT).astype(jnp.int32)[:, None]
    # A dropped feature has row 0, whose index -1 here is skipped.
    rows = (0 * sums).at[jnp.where(features > 0, features, -1)]
    sums = rows.add(errors, mode="drop", wrap_negative_indices=False)
    direction, squares = _OPTIMISER.update(sums / (_FIXED_POINT * keep), squares)
    return _State(table - rate * direction, squares, sums)
