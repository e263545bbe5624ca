"""The draws of a user's own sites, as plain arrays that are stored with a model."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float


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
