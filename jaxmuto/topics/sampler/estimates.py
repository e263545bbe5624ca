"""What an E-step finds: posterior means, and draws for intervals."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int, Integer
from scipy import sparse

from jaxmuto.sampling.sites import SiteDraws
from jaxmuto.topics.matching.pairing import Pairing

_LOAD_STEPS = 20


class SweepCounts(NamedTuple):
    """Some sweeps after the burn-in, with all that the topics' conditional depends on."""

    sweeps: Int[np.ndarray, " draws"]
    pair_counts: Integer[np.ndarray, "chains draws pairs topics"]
    language_counts: Integer[np.ndarray, "chains draws languages topics"]
    gamma_rates: Float[np.ndarray, "chains draws terms topics"]
    """The scale of `rates.py`, and then each language's load if the languages have rates."""
    smoothing: Float[np.ndarray, "chains draws"]

    def merge(self, chain: int, kept: int, spare: int) -> None:
        """In place: add one topic of a chain to another, which leaves its number free."""
        for table in (self.pair_counts, self.language_counts, self.gamma_rates[:, :, 1:]):
            table[chain, ..., kept] += table[chain, ..., spare]
            table[chain, ..., spare] = 0

    def split(
        self, chain: int, topic: int, spare: int, language: int, parts: Float[np.ndarray, " pairs"]
    ) -> None:
        """In place: move a language's tokens of a topic, which are `parts` of its pairs' counts."""
        own = np.arange(self.language_counts.shape[2]) == language
        tables = self.pair_counts, self.language_counts, self.gamma_rates[:, :, 1:]
        for table, part in zip(tables, (parts, own, own), strict=True):
            moved = table[chain, ..., topic] * np.minimum(part, 1)
            table[chain, ..., spare] = moved if table.dtype.kind == "f" else np.rint(moved)
            table[chain, ..., topic] -= table[chain, ..., spare]

    def flat(self) -> dict[str, np.ndarray]:
        """The arrays by name, for a bundle. Most counts are 0, and take one bit."""
        arrays, used = self._asdict(), self.pair_counts > 0
        arrays |= {"pair_counts": self.pair_counts[used], "used": np.packbits(used)}
        arrays["shape"] = np.array(used.shape)
        return {f"draws/{name}": values for name, values in arrays.items()}

    @classmethod
    def from_flat(cls, arrays: Mapping[str, np.ndarray]) -> "SweepCounts | None":
        """The inverse of `flat`. Other arrays are ignored, and None means that there are none."""
        if "draws/used" not in arrays:
            return None
        draws, shape = cls(*(arrays[f"draws/{n}"] for n in cls._fields)), arrays["draws/shape"]
        used = np.unpackbits(arrays["draws/used"])[: np.prod(shape)].view(bool).reshape(shape)
        counts = np.zeros(used.shape, draws.pair_counts.dtype)
        counts[used] = draws.pair_counts
        return draws._replace(pair_counts=counts)


class Estimates(NamedTuple):
    """Each chain's posterior mean counts, its priors, and its trace."""

    document_counts: Float[np.ndarray, "chains documents topics"]
    pair_counts: Float[np.ndarray, "chains pairs topics"]
    alpha: Float[np.ndarray, " chains"]
    smoothing: Float[np.ndarray, " chains"]
    sweeps: Int[np.ndarray, " points"]
    trace: dict[str, Float[np.ndarray, "chains points"]]
    """Holds at least `log_joint`, by which the best chain is picked."""
    sites: SiteDraws | None = None
    """Of a user's program. The priors that it gave count in place of the two above."""
    draws: SweepCounts | None = None

    def prior(self, name: str) -> Float[np.ndarray, "chains rows columns"]:
        """`alpha` or `smoothing`, to broadcast to documents x topics or to topics x pairs."""
        values = (self.sites.priors if self.sites else {}).get(name, getattr(self, name))
        return as_tables(values)

    def proportions(self) -> Float[np.ndarray, "chains documents topics"]:
        """The posterior mean of theta."""
        mass = self.document_counts + self.prior("alpha")
        return np.divide(mass, mass.sum(axis=2, keepdims=True), out=mass)

    def topics(
        self, pairing: Pairing, language: Int[np.ndarray, " documents"]
    ) -> Float[np.ndarray, "chains topics pairs"]:
        """The posterior mean of beta. Under rates, the loads are set to their expectations."""
        priors = self.prior("smoothing")
        mass = np.ascontiguousarray(self.pair_counts.swapaxes(1, 2) + priors)  # As it is stored.
        beta = mass / mass.sum(axis=2, keepdims=True)
        if pairing.rates is None:
            return beta
        members = sparse.csr_array(np.arange(len(pairing.rates))[:, None] == language)
        scales = priors.mean(axis=2, keepdims=True) * pairing.pairs
        for own, cells, counts, scale in zip(beta, mass, self.document_counts, scales, strict=True):
            by_language = members @ counts
            for _ in range(_LOAD_STEPS):
                loads = by_language / pairing.exposures(own)
                own[:] = cells / (scale + loads.T @ pairing.rates)
                own /= own.sum(axis=1, keepdims=True)
        return beta

    def select(
        self, chains: Int[np.ndarray, " kept"], topics: Int[np.ndarray, "kept topics"] | None = None
    ) -> "Estimates":
        """Some chains, each with its `topics` in a new order.

        A user's sites and priors stay as they are, so only topics that they treat alike may move.
        """

        def by_topic(tables: Any) -> Any:
            if topics is None:
                return tables[chains]
            return np.stack([tables[c].take(x, -1) for c, x in zip(chains, topics, strict=True)])

        draws = self.draws
        return Estimates(
            *(by_topic(self.document_counts), by_topic(self.pair_counts)),
            *(self.alpha[chains], self.smoothing[chains], self.sweeps),
            {name: values[chains] for name, values in self.trace.items()},
            self.sites and self.sites.of_chains(chains),
            draws and SweepCounts._make([draws[0], *map(by_topic, draws[1:4]), draws[4][chains]]),
        )

    def flat(self) -> dict[str, np.ndarray]:
        """The arrays by name, for a checkpoint."""
        arrays: dict[str, Any] = dict(zip(self._fields[:5], self[:5], strict=True))
        arrays |= self.sites.flat() if self.sites else {}
        arrays |= self.draws.flat() if self.draws else {}
        return arrays | {f"trace {name}": values for name, values in self.trace.items()}

    @classmethod
    def from_flat(cls, arrays: dict[str, np.ndarray]) -> "Estimates":
        """The inverse of `flat`."""
        trace = {k.removeprefix("trace "): v for k, v in arrays.items() if k.startswith("trace ")}
        draws = SiteDraws.from_flat(arrays), SweepCounts.from_flat(arrays)
        return cls._make([*(arrays[name] for name in cls._fields[:5]), trace, *draws])


def as_tables(priors: Float[np.ndarray, "chains ..."]) -> Float[np.ndarray, "chains rows columns"]:
    """Each chain's prior with two axes, as broadcasting would give it."""
    return np.expand_dims(priors, tuple(range(1, 4 - priors.ndim)))
