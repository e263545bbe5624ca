"""What both models' NumPyro programs are made of. Their cost follows the number of tokens."""

from typing import Any

import jax
import jax.numpy as jnp
import numpyro
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int
from numpyro.distributions import Distribution, constraints


class TableRows(Distribution):
    """`Categorical(table[index])` that never builds the rows."""

    support = constraints.nonnegative_integer
    pytree_data_fields = ("table", "index")

    def __init__(
        self, table: Float[ArrayLike, "*rows classes"], *index: Int[ArrayLike, "..."]
    ) -> None:
        self.table, self.index = jnp.asarray(table), tuple(jnp.broadcast_arrays(*index))
        super().__init__(self.index[0].shape)

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        classes = self.table.shape[-1]
        # Rounding can make a running sum step at a class of weight zero, or fall.
        running = jnp.where(self.table > 0, jnp.cumsum(self.table, axis=-1), 0)
        running = lax.cummax(running, axis=running.ndim - 1)
        total = running[*self.index, -1]
        point = jax.random.uniform(key, self.shape(sample_shape), total.dtype) * total

        def bisect(bit: Array, passed: Array) -> Array:
            further = jnp.minimum(passed + (1 << classes.bit_length() >> bit + 1), classes)
            below = running[*self.index, further - 1]
            return jnp.where((below <= point) & (below < total), further, passed)

        return lax.fori_loop(0, classes.bit_length(), bisect, jnp.zeros(point.shape, int))

    def log_prob(self, value: Array) -> Array:
        return jnp.log(self.table[*self.index, value])


def unless_predicting(observed: Any) -> Any:
    """The `obs` of a site whose value comes with the data: None under `numpyro.infer.Predictive`.

    `Predictive` would otherwise return the training text, which passes every check.
    """
    return None if numpyro.get_mask() is False else observed
