"""Least squares on topic proportions that are themselves uncertain."""

import numpy as np
from jaxtyping import Float
from scipy import linalg, special

Table = Float[np.ndarray, "documents topics"]
ByTerm = Float[np.ndarray, "topics terms"]


def regress(
    design: Float[np.ndarray, "documents terms"], proportions: Table, variances: Table
) -> tuple[ByTerm, ByTerm]:
    """Each coefficient, and half the width of its 95% interval.

    A measured proportion is the regression, plus a deviation of the document's own, plus an error
    of the given variance: a random-effects meta-regression. The deviations' variance is pooled,
    which is too little where a small group has much of a topic. Each document's own squared
    residual (HC3) is too little where a small group happens to have none of a rare one. So the
    wider of the two intervals is kept.
    """
    basis, triangle = np.linalg.qr(design)
    influence = linalg.solve_triangular(triangle, basis.T)
    residuals = proportions - basis @ (basis.T @ proportions)
    freedom = len(design) - design.shape[1]
    unexplained = np.maximum(1 - (basis**2).sum(axis=1, keepdims=True), 1e-6)
    between = ((residuals**2 - unexplained * variances).sum(axis=0) / freedom).clip(min=0)
    spreads = between + variances, (residuals / unexplained) ** 2
    errors = np.sqrt(np.maximum(*(influence**2 @ spread for spread in spreads)))
    return (influence @ proportions).T, special.stdtrit(freedom, 0.975) * errors.T
