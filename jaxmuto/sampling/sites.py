"""The draws of a user's own sites, as plain arrays that are stored with a model."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from jaxmuto.sampling.diagnostics import effective_sample_size, split_r_hat

_COLUMNS = ("site", "mean", "sd", "low", "high", "r_hat", "effective_sample_size")
_MOST_JUDGED = 10_000
_FEWEST_DRAWS, _KEPT_NUMBERS = 10, 2**22


def draws_within_memory(numbers: int, most: int) -> int:
    """How many draws a chain keeps of sites that have this many numbers in all."""
    return min(max(_KEPT_NUMBERS // max(numbers, 1), _FEWEST_DRAWS), most)


class SiteDraws(NamedTuple):
    """What the chains found for a program of priors."""

    sites: dict[str, Float[np.ndarray, "chains draws ..."]]
    """The latent and the deterministic sites."""
    diverging: Bool[np.ndarray, "chains draws"]
    priors: dict[str, Float[np.ndarray, "chains ..."]]
    """The posterior mean of each prior that the program returned, in the shape that it had."""

    def of_chains(self, chains: Any) -> "SiteDraws":
        """Some of the chains, in the order given."""
        sites, priors = ({n: x[chains] for n, x in own.items()} for own in (self[0], self[2]))
        return SiteDraws(sites, self.diverging[chains], priors)

    def summary(self) -> dict[str, list[Any]]:
        """Columns with a row for each number of each site, such as `trend[3]`.

        `low` and `high` bound a 95% interval. R-hat and the effective sample size are None where
        they are undefined, and for a site of over 10,000 numbers.
        """
        rows = []
        for name, draws in self.sites.items():
            cells = draws.reshape(*draws.shape[:2], -1).astype(float)
            bounds = np.quantile(cells, [0.025, 0.975], axis=(0, 1))
            moments = np.transpose([cells.mean((0, 1)), cells.std((0, 1)), *bounds]).tolist()
            for cell, index in enumerate(np.ndindex(draws.shape[2:])):
                own, judged = cells[..., cell], len(moments) <= _MOST_JUDGED
                mixing = (split_r_hat(own), effective_sample_size(own)) if judged else (None, None)
                rows.append((f"{name}{list(index) or ''}", *moments[cell], *mixing))
        return {column: [row[place] for row in rows] for place, column in enumerate(_COLUMNS)}

    def flat(self) -> dict[str, np.ndarray]:
        """The arrays under names that all start with `extension/`, for a bundle."""
        return {
            "extension/diverging": self.diverging,
            **{f"extension/site/{name}": values for name, values in self.sites.items()},
            **{f"extension/prior/{name}": values for name, values in self.priors.items()},
        }

    @classmethod
    def from_flat(cls, arrays: Mapping[str, np.ndarray]) -> "SiteDraws | None":
        """The inverse of `flat`. Other arrays are ignored, and None means that there are none."""
        if "extension/diverging" not in arrays:
            return None
        sites, priors = (
            {name.removeprefix(start): x for name, x in arrays.items() if name.startswith(start)}
            for start in ("extension/site/", "extension/prior/")
        )
        return cls(sites, arrays["extension/diverging"], priors)
