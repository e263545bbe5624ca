"""Fit and print the coefficients of `jaxmuto.sampling.gamma`, by weighted least squares."""

import textwrap

import numpy as np
from numpy.polynomial.chebyshev import chebpts1
from scipy import special

DEGREES = (18, 15, 12, 9, 6, 3)
LARGEST_NORMAL = 5.4  # A float32 uniform reaches 5.3 standard deviations.


def main() -> None:
    grid = np.meshgrid(LARGEST_NORMAL * chebpts1(60), (1 + chebpts1(24)) / 2)
    normal, spread = (axis.ravel() for axis in grid)
    shape = spread**-2
    exact = np.log(special.gammaincinv(shape, special.ndtr(normal)) / shape)
    terms = [(k, i) for k, degree in enumerate(DEGREES) for i in range(degree + 1)][1:]
    # Errors count in standard deviations, and for less in the tails.
    weight = np.exp(-(normal**2) / 5) / spread
    basis = np.stack([weight * (normal * spread) ** i / shape**k for k, i in terms], axis=1)
    norms = np.linalg.norm(basis, axis=0)
    fitted = np.append(0, np.linalg.lstsq(basis / norms, weight * exact)[0] / norms)
    for row in np.split(fitted.astype(np.float32), np.cumsum(np.add(DEGREES, 1))[:-1]):
        line = f"({', '.join(map(str, row))}),"
        print(textwrap.fill(line, 100, initial_indent=" " * 4, subsequent_indent=" " * 5))


if __name__ == "__main__":
    main()
