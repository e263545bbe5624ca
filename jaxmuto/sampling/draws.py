"""Random draws keyed by a counter.

A draw depends on the key and on its own counter (a token's number, a cell's index), never on where
it lies in an array. So one seed gives one result however the work is packed or sharded. These also
fuse into vector code, which makes them many times faster on a CPU than `jax.random`'s.
"""

import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, Integer, UInt32

Key = UInt32[Array, "2"]
"""A raw Threefry key, as `jax.random.PRNGKey` makes and `jax.random.fold_in` derives."""

_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))


def threefry(
    key: Key, counter: Integer[Array, "*shape"], stream: Integer[Array, ""] | int = 0
) -> tuple[UInt32[Array, "*shape"], UInt32[Array, "*shape"]]:
    """Threefry-2x32 with 20 rounds (Salmon et al. 2011), unrolled so that it vectorises."""
    schedule = (key[0], key[1], key[0] ^ key[1] ^ jnp.uint32(0x1BD11BDA))
    x = counter.astype(jnp.uint32) + schedule[0]
    y = jnp.full_like(x, stream) + schedule[1]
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

    def attempt(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        number, drawn = carry
        first, second = threefry(key, counters, number)
        normal = math.sqrt(2) * lax.erf_inv(2 * _open_unit(first) - 1)
        t = normal * lax.rsqrt(9 * d)
        # The test's d (1 - v + log v) cancels badly when d is large; this is its series there.
        series = -(t**4) * (0.75 - t * (0.6 - 0.5 * t))
        direct = 3 * jnp.log(jnp.maximum(1 + t, 0)) - t * (3 - t * (1.5 - t))
        accept = jnp.log(_open_unit(second)) < d * jnp.where(jnp.abs(t) < 0.05, series, direct)
        return number + 1, jnp.where((drawn == 0) & accept, d * (1 + t) ** 3, drawn)

    _, drawn = lax.while_loop(
        lambda carry: jnp.min(carry[1]) == 0,
        attempt,
        (jnp.uint32(1), jnp.where(jnp.isfinite(d), 0, d)),
    )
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
