"""The E-step: sample the topics of a corpus under one matching after another."""

from typing import Literal, NamedTuple

import numpy as np
from jax.sharding import Mesh
from jaxtyping import Float, Int, UInt32
from scipy import sparse

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.sampling.devices import check_memory, platform
from jaxmuto.sampling.driver import run_chains
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.topics import packing
from jaxmuto.topics.kernels import THINNING, Collapsed, TopicData, TopicState, Uncollapsed
from jaxmuto.topics.token_draw import padded

Schedule = Literal["auto", "collapsed", "uncollapsed"]

# Rows x lanes of a block. A CPU's block fits its cache; an accelerator's fills the device.
_CPU_BLOCK, _ACCELERATOR_BLOCK = (32, 128), (2048, 2048)


class Estimates(NamedTuple):
    """Each chain's posterior mean counts, its priors, and its trace."""

    document_counts: Float[np.ndarray, "chains documents topics"]
    pair_counts: Float[np.ndarray, "chains pairs topics"]
    alpha: Float[np.ndarray, " chains"]
    smoothing: Float[np.ndarray, " chains"]
    sweeps: Int[np.ndarray, " points"]
    trace: dict[str, Float[np.ndarray, "chains points"]]


def pair_counts(
    counts: sparse.csr_array, pair_of_word: Int[np.ndarray, " words"], pairs: int
) -> sparse.csr_array:
    """Documents x pairs from documents x words. A word of pair -1 is unmatched."""
    matched = np.flatnonzero(pair_of_word >= 0)
    ones = np.ones(len(matched), counts.dtype)
    to_pairs = sparse.csr_array((ones, (matched, pair_of_word[matched])), (counts.shape[1], pairs))
    return (counts @ to_pairs).sorted_indices()


class EStep:
    """A corpus on the devices, with room for any matching of up to `pairs` pairs.

    Every array has the size that the largest matching needs, so no matching recompiles anything.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        topics: int,
        pairs: int,
        mesh: Mesh,
        *,
        languages: int = 2,
        schedule: Schedule = "auto",
        learn_priors: bool = False,
    ) -> None:
        # Ordered by a hash of their words, documents sample alike however the files list them.
        codes = np.random.default_rng(0).integers(2**32, size=counts.shape[1])
        self.order = np.argsort((counts.astype(np.int64) @ codes) % 2**32, kind="stable")
        self.counts, self.mesh = counts[self.order], mesh
        lengths = self.counts.sum(axis=1).astype(np.int64)
        if lengths.sum() > limits.TOKENS:
            raise InputError(f"{lengths.sum():,} tokens are more than the limit, {limits.TOKENS:,}")
        if (max(len(lengths), pairs) + 1) * padded(topics) >= 2**31:
            raise InputError(
                f"{len(lengths):,} documents and {pairs:,} pairs with {topics} topics make a table "
                "of over 2^31 cells; lower topics"
            )
        on_cpu = platform(mesh) == "cpu"
        if schedule == "auto":
            # One document that outweighs the rest would leave the collapsed schedule's lanes idle.
            lopsided = lengths.max() > max(lengths.sum() // 64, 2**13)
            schedule = "collapsed" if on_cpu and not lopsided else "uncollapsed"
        self.distinct = schedule == "collapsed"
        self.bounds = packing.split_documents(lengths, mesh.size)
        block = _CPU_BLOCK if on_cpu else _ACCELERATOR_BLOCK
        self.layout = packing.plan(lengths, self.bounds, *block, self.distinct)
        largest = int(max(lengths.max(), np.sort(counts.sum(axis=0))[-languages:].sum()))
        self.kernel = (Collapsed if self.distinct else Uncollapsed)(
            topics, pairs, self.layout.documents, largest, learn_priors
        )

    def data(
        self,
        pair_of_word: Int[np.ndarray, " words"],
        alpha: float | Float[np.ndarray, "documents topics"],
        smoothing: float,
        warm_sweeps: int = 0,
        burn_in: int = 0,
    ) -> TopicData:
        """The kernel's input under a matching."""
        pairs = int(pair_of_word.max()) + 1
        counts = pair_counts(self.counts, pair_of_word, pairs)
        lengths = counts.sum(axis=1).astype(np.int32)
        words = np.repeat(counts.indices, counts.data)
        tokens = packing.pack(
            words, lengths, self.bounds, self.layout, self.kernel.pairs, self.distinct
        )
        prior = np.asarray(alpha, np.float32)
        numbers = (np.int32(pairs), prior[self.order] if prior.ndim else prior)
        schedule = (np.float32(smoothing), np.int32(warm_sweeps), np.int32(burn_in))
        return TopicData(tokens, lengths, *numbers, *schedule)  # type: ignore[arg-type]

    def check_memory(self, chains: int) -> None:
        """Refuse at once if this many chains cannot fit."""
        slots = np.prod(self.layout[1:4], dtype=float)
        cells = (self.layout.documents + 2.0 * self.kernel.pairs) * padded(self.kernel.topics)
        needed = 4 * (6 * slots + chains * (3 * slots + 6 * cells))
        check_memory(self.mesh, needed, "topics, chains or vocabulary")

    def run(
        self,
        data: TopicData,
        keys: UInt32[np.ndarray, "chains 2"],
        sweeps: int,
        monitor: Monitor | None = None,
        stage: str = "topics",
    ) -> Estimates:
        """Sample from a random start, and average the counts after the burn-in."""
        every = THINNING * max(2, sweeps // 200)
        chains = run_chains(
            self.kernel, data, keys, sweeps, self.mesh,
            trace_every=every, monitor=monitor, stage=stage,
        )  # fmt: skip
        state: TopicState = chains.state
        summed = int(state.summed[0])
        in_documents = state.document_sums / summed if summed else state.document_counts
        in_pairs = state.pair_sums / summed if summed else state.pair_counts
        return Estimates(
            self.by_document(np.asarray(in_documents, np.float32)),
            np.asarray(in_pairs, np.float32)[:, : int(data.pairs)],
            np.asarray(state.alpha),
            np.asarray(state.smoothing),
            chains.sweeps,
            chains.trace,
        )

    def by_document(
        self, cells: Float[np.ndarray, "*chains shards cells"]
    ) -> Float[np.ndarray, "*chains documents topics"]:
        """The shards' flat document tables as one table in the corpus's own order."""
        rows = cells.reshape(*cells.shape[:-2], -1, padded(self.kernel.topics))
        shard = np.repeat(np.arange(self.layout.shards), np.diff(self.bounds))
        row = np.arange(len(shard)) - self.bounds[shard] + shard * (self.layout.documents + 1)
        return rows[..., row[np.argsort(self.order)], : self.kernel.topics]
