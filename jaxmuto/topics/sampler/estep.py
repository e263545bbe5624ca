"""The E-step: sample the topics of a corpus under one matching after another."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from jax.sharding import Mesh
from jaxtyping import Float, Int, Real, UInt32
from scipy import sparse

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.exchange import ALONE, Hosts
from jaxmuto.sampling.devices import (
    check_memory,
    divide_chains,
    group_count,
    local_shards,
    platform,
    shard_count,
)
from jaxmuto.sampling.driver import chain_keys, chunk_ends, compile_kernel, run_chains, to_host
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.text.cores import in_threads
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.sampler import packing
from jaxmuto.topics.sampler.estimates import Estimates, SweepCounts, as_tables
from jaxmuto.topics.sampler.kernels import Collapsed, TopicData, TopicState, Uncollapsed
from jaxmuto.topics.sampler.token_draw import TopicSearch
from jaxmuto.topics.sampler.tuning import table_rows, tuning, word_bands
from jaxmuto.topics.settings import Schedule
from jaxmuto.topics.word_counts import regrouped

if TYPE_CHECKING:
    from jaxmuto.sampling.priors import PriorProgram

_DRAWN_DOCUMENTS = 2048
_MOST_PADDING = 1.05
_MOST_DRAWS, _KEPT_CELLS = 16, 2**23


class Sweeps(NamedTuple):
    """The course of one E-step."""

    total: int
    trace_points: int = 50
    keeps_draws: bool = False
    """Whether to keep the counts of some sweeps after the burn-in."""
    hold: int = 0
    warm_up: int = 0
    """This and `hold` are those of `run_extended`, whose draws come from as many sweeps again."""

    @property
    def chunk(self) -> int:
        """Sweeps between two points of the trace."""
        return min(max(2, self.total // self.trace_points), 50)


class EStep:
    """A corpus on the devices, with room for any matching of up to `pairs` pairs.

    Every array has the size that the largest matching needs, so no matching recompiles anything.
    The `counts` of several hosts add up to the corpus. Each keeps the documents of its own shards.
    `ranks` are the words' places in their own vocabularies, if there are several.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        topics: int,
        pairs: int,
        mesh: Mesh,
        *,
        language: Int[np.ndarray, " documents"] | None = None,
        chains: int = 1,
        schedule: Schedule = "auto",
        learn_priors: bool = False,
        keep_order: bool = False,
        ranks: Int[np.ndarray, " words"] | None = None,
        hosts: Hosts = ALONE,
    ) -> None:
        # Ordered by a hash of their words, documents sample alike however the files list them.
        codes = np.random.default_rng(0).integers(2**32, size=counts.shape[1], dtype=np.uint32)
        hashes = hosts.sum(counts.astype(np.int32, copy=False) @ codes.view(np.int32))
        self.order = np.arange(len(hashes)) if keep_order else np.argsort(hashes, kind="stable")
        counts = counts[self.order]
        if not np.issubdtype(counts.dtype, np.integer):
            # Weighted counts are rounded at random, which keeps their expectation.
            counts.data = (counts.data + np.random.default_rng(0).random(counts.nnz)).astype(
                np.int32
            )
        lengths = hosts.sum(counts @ np.ones(counts.shape[1], np.int32)).astype(np.int64)
        self.language = None if language is None else language[self.order].astype(np.int32)
        self.mesh = mesh = divide_chains(mesh, chains, corpus_bytes=12 * float(lengths.sum()))
        if lengths.sum() > limits.TOKENS:
            raise InputError(f"{lengths.sum():,} tokens are more than the limit, {limits.TOKENS:,}")
        rows, lanes, widths = tuning(topics, platform(mesh))
        search = TopicSearch(topics, widths)
        if (max(len(lengths), table_rows(pairs)) + 1) * search.padded >= 2**31:
            raise InputError(
                f"{len(lengths):,} documents and {pairs:,} pairs with {topics} topics make a table "
                "of over 2^31 cells; lower topics"
            )
        if schedule == "auto":
            # One document that outweighs the rest would leave the collapsed schedule's lanes idle.
            lopsided = lengths.max() > max(lengths.sum() // 64, 2**13)
            schedule = "collapsed" if platform(mesh) == "cpu" and not lopsided else "uncollapsed"
        self.distinct = schedule == "collapsed"
        self.bounds = packing.split_documents(lengths, shard_count(mesh))
        self._lengths = lengths[:, None]
        self.layout = packing.plan(self._lengths, self.bounds, rows, lanes, self.distinct)
        if self.distinct and platform(mesh) == "cpu":
            ranks = np.arange(counts.shape[1]) if ranks is None else ranks
            self._cut_into_bands(counts, word_bands(ranks, search.padded, lengths.mean()), hosts)
        languages = 2 if language is None else int(language.max()) + 1
        largest = int(max(lengths.max(), np.sort(hosts.sum(counts.sum(axis=0)))[-languages:].sum()))
        self._hosts, self._shards = hosts, local_shards(mesh) | (hosts.count == 1)
        held = [np.repeat(own, np.diff(self.bounds)) for own in hosts.gather(self._shards)]
        self.counts = regrouped(counts, 0, held, hosts)
        self._is_held, self._copies = held[hosts.number], np.count_nonzero(held, axis=0)
        self.kernel = (Collapsed if self.distinct else Uncollapsed)(
            search, table_rows(pairs), self.layout.documents, largest, learn_priors
        )

    def _cut_into_bands(
        self, counts: sparse.csr_array, bands: Int[np.ndarray, " words"], hosts: Hosts
    ) -> None:
        """Unless documents that are each long in another band would leave lanes idle."""
        if bands.any():
            members = sparse.eye_array(bands.max() + 1, dtype=np.int32, format="csr")[bands]
            lengths, whole = hosts.sum((counts @ members).toarray()), self.layout
            layout = packing.plan(lengths, self.bounds, whole.rows, whole.lanes, distinct=True)
            if layout.blocks <= _MOST_PADDING * whole.blocks:
                self._lengths, self.layout = lengths, layout

    def data(
        self,
        pairing: Pairing,
        alpha: float,
        smoothing: float,
        warm_sweeps: int = 0,
        burn_in: int = 0,
    ) -> TopicData:
        """The kernel's input under a matching."""
        numbers = np.int32(pairing.pairs), np.float32(alpha), np.float32(smoothing)
        schedule = np.int32(warm_sweeps), np.int32(burn_in)
        return self._data(*self._draw_pairs(pairing), pairing.rates, *numbers, *schedule)

    def compile(self, chains: int, languages: int) -> None:
        """Compile the sweeps of a model with rates, before it has a matching."""
        nothing = np.zeros(0, np.int32), 0 * self._lengths, np.zeros((languages, 0), np.float32)
        data = self._data(*nothing, np.int32(0), *np.zeros(2, np.float32), *np.zeros(2, np.int32))
        compile_kernel(self.kernel, self.mesh).compile(chain_keys(0, chains), data)

    def _data(
        self,
        words: Int[np.ndarray, " tokens"],
        lengths: packing.Lengths,
        rates: Float[np.ndarray, "languages pairs"] | None,
        *numbers: Any,
    ) -> TopicData:
        tokens = packing.pack(
            words, lengths, self.bounds, self.layout, self.kernel.pairs, self.distinct, self._shards
        )
        data = TopicData(tokens, lengths.sum(axis=1, dtype=np.int32), *numbers)
        if rates is None:
            return data
        rates = np.pad(rates, ((0, 0), (0, self.kernel.pairs - rates.shape[1])))
        return data._replace(language=self.language, rates=rates)  # type: ignore[arg-type]

    def _draw_pairs(self, pairing: Pairing) -> tuple[Int[np.ndarray, " tokens"], packing.Lengths]:
        """Give each token a pair, or drop it, by its word's chances. Also returns the lengths.

        The tokens are this host's, and the lengths are those of all documents.
        """
        slots = pairing.slots()

        def drawn_for(start: int) -> tuple[np.ndarray, np.ndarray]:
            rows = slice(start, start + _DRAWN_DOCUMENTS)
            counts, is_held, lengths = self.counts[rows], self._is_held[rows], self._lengths[rows]
            cells = np.repeat(counts.indices.astype(np.int32) * slots.shape[1], counts.data)
            if len(cells):
                chances = np.frombuffer(np.random.default_rng(start).bytes(lengths.sum()), np.uint8)
                chances = chances // (256 // slots.shape[1])
                cells += (
                    chances if is_held.all() else chances[np.repeat(is_held, lengths.sum(axis=1))]
                )
            drawn = slots.take(cells)
            kept = np.flatnonzero(drawn >= 0)
            ends = np.searchsorted(kept, np.cumsum(lengths * is_held[:, None]))
            return drawn.take(kept), np.diff(ends, prepend=0).reshape(lengths.shape)

        starts = range(0, self.counts.shape[0], _DRAWN_DOCUMENTS)
        words, lengths = zip(*in_threads(drawn_for, starts), strict=True)
        every = self._hosts.sum(np.concatenate(lengths)) // self._copies[:, None]
        return np.concatenate(words), every

    def make_room(self, pairs: int) -> None:
        """Set the tables' rows. Every row costs time in each sweep, and a change recompiles."""
        self.kernel = replace(self.kernel, pairs=table_rows(pairs))

    def bytes_needed(self, chains: int) -> float:
        """An upper estimate for one device: the tokens, and each chain's tables and search."""
        layout, search = self.layout, self.kernel.search
        block = float(layout.rows * layout.lanes)
        cells = (layout.documents + 2.0 * self.kernel.pairs) * search.padded
        searching = block * (search.widths[0] + search.padded // search.widths[0])
        slots, chains = layout.blocks * block, -(-chains // group_count(self.mesh))
        return 4 * (6 * slots + chains * (2 * slots + 8 * cells + searching))

    def check_memory(self, chains: int) -> None:
        """Refuse at once if this many chains cannot fit."""
        check_memory(self.mesh, self.bytes_needed(chains), "topics, chains or vocabulary")

    def run(
        self,
        data: TopicData,
        keys: UInt32[np.ndarray, "chains 2"],
        sweeps: Sweeps,
        monitor: Monitor | None = None,
        stage: str = "topics",
        start: tuple[np.ndarray, np.ndarray] | None = None,
        program: "PriorProgram | None" = None,
    ) -> Estimates:
        """Sample, and average the counts after the burn-in.

        The chains start at random, or from each chain's document and pair counts in `start`. A
        `program` gives priors in the corpus's own order.
        """
        pairs, sites = int(data.pairs), None
        kept = self._kept_sweeps(sweeps, int(data.burn_in), len(keys))
        options: dict[str, Any] = {
            "state": None if start is None else self._state_from(*start, data, keys),
            "trace_every": sweeps.chunk,
            "monitor": monitor,
            "stage": stage,
            "discard": "assignments",
            "keep": lambda done, state: self._draw(state, pairs) if done in kept else {},
        }
        if program is None:
            chains = run_chains(self.kernel, data, keys, sweeps.total, self.mesh, **options)
        else:
            from jaxmuto.topics.sampler.extensible import run_with_priors  # It imports NumPyro.

            data = data._replace(order=self.order.astype(np.int32))  # type: ignore[arg-type]
            chains, sites = run_with_priors(self, program, data, keys, sweeps, options)
        state, trace = chains.state, chains.trace
        drawn = {name: trace.pop(f"draw/{name}") for name in SweepCounts._fields[1:] if kept}
        summed = int(state.summed[0])
        cells = state.document_sums if summed else state.document_counts
        in_documents = self.by_document(np.asarray(cells, np.float32))
        in_documents /= max(summed, 1)
        in_pairs = state.pair_sums / summed if summed else state.pair_counts
        given = sites.priors if sites else {}
        alpha = as_tables(given.get("alpha", state.alpha))
        smoothing = as_tables(given.get("smoothing", state.smoothing))
        return Estimates(
            in_documents,
            np.asarray(in_pairs, np.float32)[:, :pairs],
            alpha.mean(axis=(1, 2)),
            np.median(smoothing, axis=(1, 2)),  # Keywords would swell the mean.
            chains.sweeps,
            trace,
            sites,
            SweepCounts(np.array(kept), **drawn) if kept else None,
        )

    def _kept_sweeps(self, sweeps: Sweeps, burn_in: int, chains: int) -> list[int]:
        """Evenly spaced points of the trace: fewer of a large model, and always the last."""
        late = [end for end in chunk_ends(sweeps.total, sweeps.chunk) if end >= burn_in]
        cells = chains * self.kernel.pairs * self.kernel.topics
        most = min(max(_KEPT_CELLS // cells, 1), _MOST_DRAWS) if sweeps.keeps_draws else 0
        return late[:: -max(len(late) // max(most, 1), 1)][:most][::-1]

    def _draw(self, state: TopicState, pairs: int) -> dict[str, np.ndarray]:
        """What `SweepCounts` holds of one sweep."""
        counts, loads, smoothing = to_host((state.pair_counts, state.loads, state.smoothing))
        if loads is not None:
            by_language = loads.counts
            rates = np.concatenate([np.exp(loads.log_scales)[:, None], loads.loads], axis=1)
        else:
            assert self.language is not None
            language = self.language[np.argsort(self.order)]
            members = sparse.csr_array(np.arange(language.max() + 1)[:, None] == language)
            documents = self.by_document(to_host(state.document_counts))
            by_language = np.stack([members @ own for own in documents])
            rates = np.ones_like(by_language[:, :1], np.float32)
        compact = counts[:, :pairs].astype(np.min_scalar_type(self.kernel.largest_count))
        drawn = zip(SweepCounts._fields[1:], (compact, by_language, rates, smoothing), strict=True)
        return {f"draw/{name}": values for name, values in drawn}

    def by_document(
        self, cells: Real[np.ndarray, "*chains shards cells"]
    ) -> Real[np.ndarray, "*chains documents topics"]:
        """The shards' flat document tables as one table in the corpus's own order."""
        rows = cells.reshape(*cells.shape[:-2], -1, self.kernel.search.padded)
        return rows[..., self._document_rows(), : self.kernel.topics]

    def _document_rows(self) -> Int[np.ndarray, " documents"]:
        shard = np.repeat(np.arange(self.layout.shards), np.diff(self.bounds))
        row = np.arange(len(shard)) - self.bounds[shard] + shard * self.layout.documents
        return row[np.argsort(self.order)]

    def _state_from(
        self, in_documents: np.ndarray, in_pairs: np.ndarray, data: TopicData, keys: np.ndarray
    ) -> Any:
        """Topics for the tokens of a new matching without rates, drawn from the last counts."""
        kernel, layout, chains = self.kernel, self.layout, len(keys)
        shape = (chains, layout.shards * layout.documents, kernel.search.padded)
        documents = np.zeros(shape, np.int32)
        documents[:, self._document_rows(), : kernel.topics] = np.rint(in_documents)
        documents = documents.reshape(chains, layout.shards, -1)
        pairs = np.zeros((chains, kernel.pairs, kernel.topics), np.int32)
        pairs[:, : in_pairs.shape[1]] = np.rint(in_pairs)
        state: Any = (
            np.zeros((chains, *layout[:4]), kernel.topic_type),
            documents,
            pairs,
            *(np.full(chains, prior.mean(), np.float32) for prior in (data.alpha, data.smoothing)),
            *(np.zeros(counts.shape, np.float32) for counts in (documents, pairs)),
            np.zeros(chains, np.int32),
        )
        # The uncollapsed sweep reads only the counts, so it needs no earlier assignments.
        redraw = Uncollapsed(**vars(kernel))
        return run_chains(redraw, data, ~keys, 1, self.mesh, state=TopicState(*state)).state
