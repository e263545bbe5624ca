"""The gamma distribution's quantiles, in straight-line arithmetic.

With z the normal quantile of the same rank, the quantile x of Gamma(a) has an expansion

    log(x / a) = f_0(z / sqrt(a)) + f_1(z / sqrt(a)) / a + f_2(z / sqrt(a)) / a^2 + ...

Each f_k is a polynomial here, fitted by `experiments/calibration/gamma_polynomial.py`. For every a
>= 1 the rank of the result is off by under one in a million, beside float32's own rounding. Unlike
rejection sampling this needs no loop, so it vectorises on a CPU and is one kernel on an
accelerator.
"""

import functools
import math
from collections.abc import Callable, Sequence

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

_COEFFICIENTS = (
    (0.0, 1.0, -0.16667086, 0.027774425, -0.0036818795, 0.00024148433, 3.9448234e-05,
     -3.0639792e-05, 1.0474352e-05, 6.77149e-07, -9.811138e-07, 2.4608978e-08, 4.844941e-08,
     -1.5414988e-09, -1.4014029e-09, 5.458394e-12, 2.245033e-11, 5.1229545e-13, -1.8231914e-13),
    (-0.3333289, 0.13889632, -0.03642137, 0.005900439, -0.00017091153, -0.000269792, 0.00017531989,
     -3.0498357e-05, -1.4358747e-05, 3.6474023e-06, 5.452786e-07, -1.8221996e-07, -1.583115e-08,
     5.842952e-09, 2.7135086e-10, -7.7287995e-11),
    (-0.035853557, 0.015473314, -0.0020286057, -0.00081360247, 0.0007182633, -0.0003250575,
     -3.9357514e-05, 4.6544752e-05, 1.8154308e-06, -1.9609581e-06, 1.1970864e-07, 1.3559488e-08,
     -3.837046e-09),
    (0.0016846282, -0.003283015, 0.002457332, -0.0010965021, 0.00014473242, 0.0001712157,
     -3.5740977e-05, -1.5577425e-05, -5.3734993e-07, 5.292635e-07),
    (0.0015569306, -0.00023229214, -0.0008556236, 0.00061531365, -0.0001440816, -1.0665523e-05,
     1.884548e-05),
    (-0.00057283335, 0.0002530977, 0.00022760872, -0.0001636203),
)  # fmt: skip


def _polynomial(coefficients: Sequence[Array | float], x: Array) -> Array:
    return functools.reduce(lambda total, c: total * x + c, reversed(coefficients))  # type: ignore


def log_quantile(
    rank: Float[Array, "*shape"],
    a: Float[Array, "*shape"],
    stage: Callable[[Array], Array] = jnp.asarray,
) -> Float[Array, "*shape"]:
    """The logarithm of the quantile of Gamma(a, 1) at `rank`, for a >= 1.

    `stage` is given each intermediate result that is worth storing.
    """
    normal, spread = math.sqrt(2) * lax.erf_inv(2 * rank - 1), lax.rsqrt(a)
    scaled = stage(normal * spread)
    terms = [_polynomial(row, scaled) for row in _COEFFICIENTS]
    return jnp.log(a) + stage(_polynomial(terms, spread * spread))
