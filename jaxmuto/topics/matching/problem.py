"""What every method of matching works with: the corpora, the priors and the E-step."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from jax.sharding import Mesh
from jaxtyping import Bool, Float, Int
from scipy import sparse

from jaxmuto.errors import InputError
from jaxmuto.machine import release_free_memory
from jaxmuto.sampling.devices import group_count
from jaxmuto.sampling.driver import chain_keys
from jaxmuto.sampling.isolation import IsolatedPool
from jaxmuto.sampling.monitor import Arrays, Monitor
from jaxmuto.topics.corpora import Side
from jaxmuto.topics.custom_priors import CustomPriors
from jaxmuto.topics.inference import word_topic_counts
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.matching.profile import tiles
from jaxmuto.topics.matching.ties import TieTest
from jaxmuto.topics.matching.weighting import by_rarity
from jaxmuto.topics.priors.language_pair import LanguagePair
from jaxmuto.topics.sampler.estep import EStep, Sweeps
from jaxmuto.topics.sampler.estimates import Estimates
from jaxmuto.topics.settings import TopicSettings, UnionSettings
from jaxmuto.topics.word_counts import regrouped

logger = logging.getLogger(__name__)

EStepFunction = Callable[[sparse.csr_array, TopicSettings, int], Estimates]
"""A user's E-step: from documents x pairs counts, the settings and the round to estimates.

If it has a method `under`, the E-step is what that returns for each document's language and the
pairing's rates."""

MATCHED_SHARE = 0.6
"""A matching grows towards this share of the smaller vocabulary."""
LAST = 0
"""The number of the E-step that follows the last M-step. The others have their round's."""
REMEDY = (
    "supply a dictionary (--dictionary), an encoder (--encoder), aligned sentences (--parallel) or "
    "some pairs (--pin)"
)


class Solution(NamedTuple):
    """The last matchings, and the topics under them."""

    pairing: Pairing
    matchings: list[Edges]
    estimates: Estimates
    candidates: list[Edges]
    """Ranked translations from the first language into each other one."""
    tests: list[TieTest]
    closed: Bool[np.ndarray, "languages topics"] | None = None
    """The likeliest chain's topics that a language may not use, since its side failed the test."""


def _all_counts(sides: Sequence[Side]) -> sparse.csr_array:
    """All documents x all languages' words, in a fraction of `block_diag`'s time and memory."""
    counts = [side.counts.table for side in sides]
    *starts, width = accumulate((own.shape[1] for own in counts), initial=0)
    blocks = [
        sparse.csr_array((own.data, own.indices + start, own.indptr), (own.shape[0], width))
        for own, start in zip(counts, starts, strict=True)
    ]
    return sparse.vstack(blocks, format="csr")


class MatchingProblem:
    """The corpora on the devices, ready to have their topics sampled under any matching."""

    def __init__(
        self,
        sides: Sequence[Side],
        pairs: Sequence[LanguagePair],
        settings: TopicSettings,
        mesh: Mesh,
        monitor: Monitor,
        custom_e_step: EStepFunction | None = None,
        priors: CustomPriors | None = None,
    ) -> None:
        self.sides, self.pairs, self.settings = sides, pairs, settings
        self.mesh, self.monitor, self._custom_e_step = mesh, monitor, custom_e_step
        self.priors, self.hosts = priors, sides[0].corpus.hosts
        self.evidence: dict[str, dict[str, Any]] = {}
        """For each language after the first, what tied it to the first."""
        first, *others = (len(side.words) for side in sides)
        room = (
            first + sum(others) if isinstance(settings, UnionSettings) else min(first, sum(others))
        )
        self.language = np.repeat(np.arange(len(sides)), [len(x.corpus.ids) for x in sides])
        self._sampler = EStep(
            _all_counts(sides),
            settings.topics,
            room,
            mesh,
            language=self.language,
            chains=settings.chains,
            schedule=settings.schedule,
            learn_priors=settings.learn_priors,
            ranks=np.concatenate([np.arange(len(side.words)) for side in sides]),
            hosts=self.hosts,
        )
        self._sampler.check_memory(settings.chains)
        # Only the last matching of a large vocabulary reaches past its commonest words.
        self._usual_room = min(room, tiles.CORE_TILES * tiles.TILE)
        self._compiling: list[Future[None]] = []

    def compile_ahead(self) -> None:
        """Compile the default model's usual E-step in another thread, while this one matches."""
        if not (self._custom_e_step or self.priors):
            self._sampler.make_room(self._usual_room)
            pool, shape = IsolatedPool(1), (self.settings.chains, len(self.sides))
            self._compiling.append(pool.submit(self._sampler.compile, *shape))
            pool.shutdown(wait=False)

    @property
    def schedule(self) -> str:
        """The Gibbs schedule that `auto` has come to."""
        return "collapsed" if self._sampler.distinct else "uncollapsed"

    def check_seed(self, pair: LanguagePair, seed: Edges) -> Edges:
        """Note the size of a first matching, and refuse an empty one."""
        if not len(seed.first):
            raise InputError(f"nothing ties {pair.names}: they share no word; {REMEDY}")
        self.evidence[pair.second.language] = {"seed_pairs": len(seed.first)}
        return seed

    def pairing(self, words: Int[np.ndarray, "pairs languages"]) -> Pairing:
        """The paper's model of these pairs."""
        return self.weighed(Pairing.certain(words, [len(side.words) for side in self.sides]))

    def weighed(self, pairing: Pairing) -> Pairing:
        """With a pair for every keyword, and the term weights that the settings ask for."""
        if self.priors:
            pairing = self.priors.keywords.with_pairs(pairing)
        weigh = self.settings.weigh_terms
        return by_rarity(pairing, [side.counts for side in self.sides]) if weigh else pairing

    def e_step(
        self,
        pairing: Pairing,
        number: int,
        start: tuple[np.ndarray, np.ndarray] | None = None,
        chain: int | None = None,
    ) -> Estimates:
        """Sample the topics afresh, or from each chain's document and pair counts in `start`.

        With `chain`, that chain runs alone.
        """
        settings, stage = self.settings, "topics" if number == LAST else f"topics {number}"
        stage += "" if chain is None else f" of chain {chain}"

        def estimate() -> Arrays:
            if self._custom_e_step:
                e_step = self._custom_e_step
                if hasattr(e_step, "under"):
                    e_step = e_step.under(self.language, pairing.rates)
                # It takes the whole corpus, so the first host alone runs it.
                wanted = (np.full(len(self.language), not n) for n in range(self.hosts.count))
                counts = regrouped(_all_counts(self.sides), 0, wanted, self.hosts)
                return self.hosts.on_first(
                    lambda: e_step(pairing.count(counts), settings, number).flat()
                )
            while self._compiling:
                self._compiling.pop().result()
            release_free_memory()
            self._sampler.make_room(max(self._usual_room, pairing.pairs))
            priors = settings.alpha_per_topic, settings.lambda_per_pair
            program = self.priors.program(pairing) if self.priors else None
            warm, burn_in = min(settings.sweeps // 2, 100), max(1, settings.sweeps * 2 // 3)
            # Only the last trace is kept.
            sweeps = Sweeps(settings.sweeps, 10, hold=warm, warm_up=settings.sweeps)
            if number == LAST:
                sweeps = sweeps._replace(trace_points=50, keeps_draws=True)
                if program and program.preview[0]:  # Latent sites are drawn once NUTS is tuned.
                    sweeps, burn_in = sweeps._replace(total=2 * settings.sweeps), settings.sweeps
            data = self._sampler.data(pairing, *priors, warm if start is None else 0, burn_in)
            keys = chain_keys(settings.seed, settings.chains, number)
            if chain is not None:  # One for each group of devices.
                keys = keys[[chain] * group_count(self._sampler.mesh)]
            return self._sampler.run(data, keys, sweeps, self.monitor, stage, start, program).flat()

        return Estimates.from_flat(self.monitor.remember(stage, estimate))

    def check_sizes(self, matchings: list[Edges]) -> None:
        """Warn of last matchings that are smaller than was asked."""
        wanted = getattr(self.settings, "pairs", None) or 0
        for pair, matching in zip(self.pairs, matchings, strict=True):
            if len(matching.first) < wanted:
                logger.warning(
                    "only %d %s-%s pairs could be matched, not %d",
                    *(len(matching.first), pair.first.language, pair.second.language, wanted),
                )

    def proportions(self, estimates: Estimates) -> list[Float[np.ndarray, "chains _ topics"]]:
        """The topic proportions of each language's documents."""
        ends = np.cumsum([len(side.corpus.ids) for side in self.sides])
        return np.split(estimates.proportions(), ends[:-1], axis=1)

    def word_topic_counts(
        self, pairing: Pairing, estimates: Estimates
    ) -> list[Float[np.ndarray, "chains _ topics"]]:
        """For each language, the expected number of each word's tokens in each topic."""
        found, topics = [], estimates.topics(pairing, self.language)
        exposures = np.stack([pairing.exposures(own) for own in topics], axis=1)
        for side, own, words, exposure in zip(
            self.sides, self.proportions(estimates), pairing.words.T, exposures, strict=True
        ):
            likelihood = np.ones((len(own), len(side.words), topics.shape[1]), np.float32)
            spoken = topics.swapaxes(1, 2)[:, words >= 0] / exposure[:, None]
            likelihood[:, words[words >= 0]] = spoken
            chains = zip(own, likelihood, strict=True)
            counts = [word_topic_counts(side.counts.table, *chain) for chain in chains]
            found.append(self.hosts.sum(np.stack(counts)))
        return found
