"""Stochastic EM: sample the topics under a matching, then match again under the topics."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from jax.sharding import Mesh
from jaxtyping import Float, Int
from scipy import sparse

from jaxmuto.errors import InputError
from jaxmuto.sampling.driver import chain_keys
from jaxmuto.sampling.monitor import Arrays, Monitor
from jaxmuto.topics.corpora import LanguagePair, Side
from jaxmuto.topics.inference import word_topic_counts
from jaxmuto.topics.matching.edges import Edges, merge
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.matching.profile import tiles
from jaxmuto.topics.sampler.estep import EStep, Estimates
from jaxmuto.topics.settings import TopicSettings

logger = logging.getLogger(__name__)

EStepFunction = Callable[[sparse.csr_array, TopicSettings, int], Estimates]
"""A user's E-step: from documents x pairs counts, the settings and the round to estimates."""

MATCHED_SHARE = 0.6
"""A matching grows towards this share of the smaller vocabulary."""
LAST = 0
"""The number of the E-step that follows the last M-step. The others have their round's."""
REMEDY = "supply a dictionary (--dictionary), aligned sentences (--parallel) or some pairs (--pin)"


class Solution(NamedTuple):
    """The last matching and the topics under it."""

    pairing: Pairing
    scores: Float[np.ndarray, " pairs"]
    estimates: Estimates
    candidates: list[Edges]
    """Ranked translations from the first language into each other one."""


class MatchingProblem:
    """What the methods of `profile_em` and `paper_em` share: the corpus and its E-step."""

    def __init__(
        self,
        sides: Sequence[Side],
        pairs: Sequence[LanguagePair],
        settings: TopicSettings,
        mesh: Mesh,
        monitor: Monitor,
        custom_e_step: EStepFunction | None,
    ) -> None:
        self.sides, self.pairs, self.settings = sides, pairs, settings
        self.mesh, self.monitor, self._custom_e_step = mesh, monitor, custom_e_step
        self.ties: dict[str, dict[str, Any]] = {}
        """For each language after the first, what tied it to the first."""
        first, *others = (len(side.words) for side in sides)
        room = first + sum(others) if settings.method == "union" else min(first, sum(others))
        self._counts = sparse.block_diag([side.counts for side in sides], format="csr")
        self._sampler = EStep(
            self._counts,
            settings.topics,
            room,
            mesh,
            languages=len(sides),
            schedule=settings.schedule,
            learn_priors=settings.learn_priors,
        )
        self._sampler.check_memory(settings.chains)
        # Only the last matching of a large vocabulary reaches past its commonest words.
        self._usual_room = min(room, tiles.CORE_TILES * tiles.TILE)

    def check_seed(self, pair: LanguagePair, seed: Edges) -> Edges:
        """Note the size of a first matching, and refuse an empty one."""
        if not len(seed.first):
            raise InputError(f"nothing ties {pair.names}: they share no word; {REMEDY}")
        self.ties[pair.second.language] = {"seed_pairs": len(seed.first)}
        return seed

    def pairing(self, words: Int[np.ndarray, "pairs languages"]) -> Pairing:
        """The pairs with the weights that the settings ask for."""
        if self.settings.weigh_terms:
            return Pairing.weighted(words, [side.counts for side in self.sides])
        return Pairing.unweighted(words, [len(side.words) for side in self.sides])

    def e_step(
        self, pairing: Pairing, number: int, start: tuple[np.ndarray, np.ndarray] | None = None
    ) -> Estimates:
        """Sample the topics afresh, or from each chain's document and pair counts in `start`."""
        settings, stage = self.settings, "topics" if number == LAST else f"topics {number}"

        def estimate() -> Arrays:
            if self._custom_e_step:
                return self._custom_e_step(pairing.count(self._counts), settings, number).flat()
            self._sampler.make_room(max(self._usual_room, pairing.pairs))
            priors = settings.alpha_per_topic, settings.lambda_per_pair
            warm = min(settings.sweeps // 2, 100) if start is None else 0
            data = self._sampler.data(
                pairing, *priors, warm, burn_in=max(1, settings.sweeps * 2 // 3)
            )
            keys = chain_keys(settings.seed, settings.chains, number)
            points = 50 if number == LAST else 10  # Only the last trace is kept.
            return self._sampler.run(
                data, keys, settings.sweeps, self.monitor, stage, start, points
            ).flat()

        return Estimates.from_flat(self.monitor.remember(stage, estimate))

    def finish(
        self,
        matchings: list[Edges],
        candidates: list[Edges],
        start: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> Solution:
        """The topics under the last matchings."""
        for pair, matching in zip(self.pairs, matchings, strict=True):
            if len(matching.first) < (self.settings.pairs or 0):
                logger.warning(
                    "only %d %s-%s pairs could be matched, not %d",
                    *(len(matching.first), pair.first.language, pair.second.language),
                    self.settings.pairs,
                )
        words, scores = merge(matchings)
        pairing = self.pairing(words)
        return Solution(pairing, scores, self.e_step(pairing, LAST, start), candidates)

    def shares(self, estimates: Estimates) -> list[Float[np.ndarray, "chains documents topics"]]:
        """The topic shares of each language's documents."""
        ends = np.cumsum([len(side.corpus.ids) for side in self.sides])
        return np.split(estimates.shares(), ends[:-1], axis=1)

    def word_topic_counts(
        self, pairing: Pairing, estimates: Estimates
    ) -> list[Float[np.ndarray, "chains words topics"]]:
        """For each language, the expected number of each word's tokens in each topic."""
        found, topics = [], estimates.topics()
        for side, own, words in zip(
            self.sides, self.shares(estimates), pairing.words.T, strict=True
        ):
            likelihood = np.ones((len(own), len(side.words), topics.shape[1]), np.float32)
            likelihood[:, words[words >= 0]] = topics.swapaxes(1, 2)[:, words >= 0]
            chains = zip(own, likelihood, strict=True)
            found.append(np.stack([word_topic_counts(side.counts, *chain) for chain in chains]))
        return found
