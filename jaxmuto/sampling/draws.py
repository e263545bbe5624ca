"""Random draws keyed by a counter.

A draw depends on the key and on its own counter (a token's number, a cell's index), never on where
it lies in an array. So one seed gives one result however the work is packed or sharded. These also
fuse into vector code, which makes them many times faster on a CPU than `jax.random`'s.
"""

import math
from collections.abc import Sequence
from itertools import accumulate

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Complex, Float, Int, Integer, UInt32

from jaxmuto.sampling import gamma

Key = UInt32[Array, "2"]
"""A raw Threefry key, as `jax.random.PRNGKey` makes and `jax.random.fold_in` derives."""

KEEPS_BARRIERS = jax.__version_info__ >= (0, 12)
"""Earlier versions fuse across an `optimization_barrier` on a CPU, often into scalar code."""

_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))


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


def uniform_pairs(
    key: Key, counter: Integer[Array, "*shape"], stream: int = 0
) -> Complex[Array, "*shape"]:
    """Two uniforms as the parts of one number. To store two arrays, a CPU would draw both twice."""
    return lax.complex(*map(_open_unit, threefry(key, counter, stream)))


def uniform(key: Key, counter: Integer[Array, "*shape"]) -> Float[Array, "*shape"]:
    """One uniform strictly between 0 and 1 for each counter."""
    return _open_unit(threefry(key, counter)[0])


def cell_counters(shape: Sequence[int]) -> UInt32[Array, "*shape"]:
    """Counters that number the cells of an array."""
    return jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape)


def _stored_on_cpu(values: Array) -> Array:
    return lax.platform_dependent(values, cpu=lax.optimization_barrier, default=lambda x: x)


def log_gamma(
    key: Key,
    concentration: Float[Array, "*shape"],
    counter: Integer[Array, "*shape"] | None = None,
    large: bool = False,
) -> Float[Array, "*shape"]:
    """The logarithm of a Gamma(concentration, 1) draw, by inversion.

    A concentration below 1 uses Gamma(a) = Gamma(a + 1) U^(1/a). That underflows at once when `a`
    is tiny, hence the logarithm. A concentration of 0 gives minus infinity.

    A CPU draws a `large` table in several passes, whose shorter chains of operations it overlaps.
    """
    counters = cell_counters(concentration.shape) if counter is None else counter
    stage = _stored_on_cpu if large and KEEPS_BARRIERS else jnp.asarray
    both = stage(uniform_pairs(key, counters))
    rank, shrinking, small = both.real, both.imag, concentration < 1
    drawn = gamma.log_quantile(rank, concentration + small, stage)
    # Stored, or a GPU's compiler spends minutes on fusing all this into a softmax.
    return lax.optimization_barrier(drawn + jnp.where(small, jnp.log(shrinking) / concentration, 0))


def dirichlet(
    key: Key, concentration: Float[Array, "*shape"], axis: int = -1
) -> Float[Array, "*shape"]:
    """Dirichlet draws along `axis`. A component of concentration 0 gets weight 0."""
    return jax.nn.softmax(log_gamma(key, concentration), axis=axis)


def categorical(
    uniforms: Float[Array, "*shape"], weights: Sequence[Float[Array, "*shape"]]
) -> Int[Array, "*shape"]:
    """A class for each uniform, in proportion to `weights`, which holds one array a class.

    That class never has weight zero unless all do. The running sum is unrolled so that the draws,
    not the classes, form the vector axis.
    """
    running = list(accumulate(weights))
    point, chosen = uniforms * running[-1], jnp.zeros(uniforms.shape, jnp.int32)
    for index in range(1, len(weights)):
        chosen = jnp.where((running[index - 1] <= point) & (weights[index] > 0), index, chosen)
    return chosen
