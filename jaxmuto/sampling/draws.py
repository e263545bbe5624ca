"""Random draws keyed by a counter.

A draw depends on the key and on its own counter (a token's number, a cell's index), never on where
it lies in an array. So one seed gives one result however the work is packed or sharded. These also
fuse into vector code, which makes them many times faster on a CPU than `jax.random`'s.
"""

import functools
import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, Integer, UInt32

Key = UInt32[Array, "2"]
"""A raw Threefry key, as `jax.random.PRNGKey` makes and `jax.random.fold_in` derives."""

_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))
_RETRY_ROWS = 16


def threefry(
    key: Key, counter: Integer[Array, "*shape"], stream: Integer[Array, "*#shape"] | int = 0
) -> tuple[UInt32[Array, "*shape"], UInt32[Array, "*shape"]]:
    """Threefry-2x32 with 20 rounds (Salmon et al. 2011), unrolled so that it vectorises."""
    schedule = (key[0], key[1], key[0] ^ key[1] ^ jnp.uint32(0x1BD11BDA))
    x = counter.astype(jnp.uint32) + schedule[0]
    y = jnp.broadcast_to(stream, x.shape).astype(jnp.uint32) + schedule[1]
    for group in range(1, 6):
        for bits in _ROTATIONS[(group - 1) % 2]:
            x = x + y
            y = ((y << bits) | (y >> (32 - bits))) ^ x
        x = x + schedule[group % 3]
        y = y + schedule[(group + 1) % 3] + jnp.uint32(group)
    return x, y


def _open_unit(bits: UInt32[Array, "*shape"]) -> Float[Array, "*shape"]:
    return ((bits >> 9).astype(jnp.int32).astype(jnp.float32) + 0.5) * 2.0**-23


def uniform(key: Key, counter: Integer[Array, "*shape"]) -> Float[Array, "*shape"]:
    """One uniform strictly between 0 and 1 for each counter."""
    return _open_unit(threefry(key, counter)[0])


def cell_counters(shape: Sequence[int]) -> UInt32[Array, "*shape"]:
    """Counters that number the cells of an array."""
    return jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape)


def _try_gamma(
    key: Key, d: Float[Array, " cells"], counter: Integer[Array, " cells"], number: Array
) -> Float[Array, " cells"]:
    """Try `number` at a Gamma(d + 1/3) draw: the draw, or minus `number` if it is rejected."""
    first, second = threefry(key, counter, number.astype(jnp.int32))
    normal = math.sqrt(2) * lax.erf_inv(2 * _open_unit(first) - 1)
    t = normal * lax.rsqrt(9 * d)
    # The test's d (1 - v + log v) cancels badly when d is large; this is its series there.
    series = -(t**4) * (0.75 - t * (0.6 - 0.5 * t))
    direct = 3 * jnp.log(jnp.maximum(1 + t, 0)) - t * (3 - t * (1.5 - t))
    reject = jnp.log(_open_unit(second)) >= d * jnp.where(jnp.abs(t) < 0.05, series, direct)
    return jnp.where(reject & jnp.isfinite(d), -number, d * (1 + t) ** 3)


def log_gamma(
    key: Key, concentration: Float[Array, "*shape"], counter: Integer[Array, "*shape"] | None = None
) -> Float[Array, "*shape"]:
    """The logarithm of a Gamma(concentration, 1) draw, by Marsaglia and Tsang (2000).

    A concentration below 1 uses Gamma(a) = Gamma(a + 1) U^(1/a). That underflows at once when `a`
    is tiny, hence the logarithm. A concentration of 0 gives minus infinity.
    """
    counters = cell_counters(concentration.shape) if counter is None else counter
    small = concentration < 1
    d = jnp.where(small, concentration + 1, concentration) - 1 / 3

    # Under 5% of first tries fail, so each later round retries just one cell of each column.
    columns = -(-d.size // _RETRY_ROWS)
    flat_d, flat_counters = (
        jnp.pad(x.ravel(), (0, _RETRY_ROWS * columns - d.size), constant_values=1)
        for x in (d, counters)
    )

    def pending(rows: Array) -> tuple[Array, ...]:
        row = functools.reduce(jnp.maximum, (jnp.where(x < 0, r, 0) for r, x in enumerate(rows)))
        cell = row * columns + jnp.arange(columns)
        return rows, row, rows.ravel()[cell], flat_d[cell], flat_counters[cell]

    # The cells are carried into the next round: fused with their lookups, tries do not vectorise.
    def retry(carry: tuple[Array, ...]) -> tuple[Array, ...]:
        rows, row, last, own_d, own_counters = carry
        again = _try_gamma(key, own_d, own_counters, 1 - jnp.minimum(last, 0))
        retried = (jnp.arange(_RETRY_ROWS)[:, None] == row) & (rows < 0)
        return pending(jnp.where(retried, again, rows))

    first = _try_gamma(key, flat_d, flat_counters, jnp.ones_like(flat_d))
    first = first.reshape(_RETRY_ROWS, columns)
    drawn = lax.while_loop(lambda carry: jnp.any(carry[2] < 0), retry, pending(first))[0]
    drawn = drawn.ravel()[: d.size].reshape(d.shape)
    return jnp.log(drawn) + jnp.where(small, jnp.log(uniform(key, counters)) / concentration, 0)


def dirichlet(
    key: Key,
    concentration: Float[Array, "*shape"],
    axis: int = -1,
    counter: Integer[Array, "*shape"] | None = None,
) -> Float[Array, "*shape"]:
    """Dirichlet draws along `axis`. A component of concentration 0 gets weight 0."""
    return jax.nn.softmax(log_gamma(key, concentration, counter), axis=axis)


def invert(
    uniforms: Float[Array, "*shape"], weights: Sequence[Float[Array, "*shape"]]
) -> tuple[Int[Array, "*shape"], Float[Array, "*shape"]]:
    """Invert the running sum of `weights`, one array a class, at `uniforms` in [0, 1].

    Returns the class, which never has weight zero unless all do, and the share of that class's
    weight that lies below the point: a uniform for a second search inside the class. The sum is
    unrolled so that the draws, not the classes, form the vector axis.
    """
    point = uniforms * sum(weights[1:], weights[0])
    chosen = jnp.zeros(point.shape, jnp.int32)
    running = below = jnp.zeros_like(point)
    size = weights[0]
    for index in range(1, len(weights)):
        running = running + weights[index - 1]
        reached = (running <= point) & (weights[index] > 0)
        chosen = jnp.where(reached, index, chosen)
        below = jnp.where(reached, running, below)
        size = jnp.where(reached, weights[index], size)
    return chosen, (point - below) / size


def categorical(
    uniforms: Float[Array, "*shape"], weights: Sequence[Float[Array, "*shape"]]
) -> Int[Array, "*shape"]:
    """A class for each uniform, in proportion to `weights`, which holds one array a class."""
    return invert(uniforms, weights)[0]
