"""Stochastic EM: sample the topics under a matching, then match again under the topics."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from jax.sharding import Mesh
from jaxtyping import Float
from scipy import sparse

from jaxmuto.errors import InputError
from jaxmuto.sampling.devices import check_memory, platform
from jaxmuto.sampling.driver import chain_keys
from jaxmuto.sampling.monitor import Arrays, Monitor
from jaxmuto.topics.estep import EStep, Estimates
from jaxmuto.topics.inference import word_topic_counts
from jaxmuto.topics.matching import Edges, assign_sparse, merge
from jaxmuto.topics.pairing import Pairing
from jaxmuto.topics.paper_step import PaperStep
from jaxmuto.topics.problem import LanguagePair, Side
from jaxmuto.topics.profile_step import ANCHORS, CORE_TILES, TILE, ProfileStep
from jaxmuto.topics.settings import TopicSettings

logger = logging.getLogger(__name__)

EStepFunction = Callable[[sparse.csr_array, TopicSettings, int], Estimates]
"""A user's E-step: from documents x pairs counts, the settings and the round to estimates."""

PASSES = 3
"""Matchings in one profile M-step: each gives the next its anchors."""
CONFIDENT = 0.25
DEFAULT_SHARE = 0.6
WEAK_SEED, WEAK_AGREEMENT, WEAK_SIGNIFICANCE = 10, 0.5, 3.0


class Outcome(NamedTuple):
    """The last matching and the topics under it."""

    pairing: Pairing
    scores: Float[np.ndarray, " pairs"]
    estimates: Estimates
    candidates: list[Edges]
    """Ranked translations from the first language into each other one."""


@dataclass
class StochasticEM:
    """One fit. `run` takes the method that the settings name."""

    sides: Sequence[Side]
    pairs: Sequence[LanguagePair]
    settings: TopicSettings
    mesh: Mesh
    monitor: Monitor
    custom_e_step: EStepFunction | None = None
    ties: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each language after the first, what tied it to the first."""

    def __post_init__(self) -> None:
        settings, sizes = self.settings, [len(side.words) for side in self.sides]
        if settings.method == "union":
            room = sum(sizes)
        else:
            room = min(sizes[0], sum(map(self._most_pairs, self.pairs)) or sizes[0])
        self.counts = sparse.block_diag([side.counts for side in self.sides], format="csr")
        self.sampler = EStep(
            self.counts,
            settings.topics,
            room,
            self.mesh,
            languages=len(sizes),
            schedule=settings.schedule,
            learn_priors=settings.learn_priors,
        )
        self.sampler.check_memory(settings.chains)
        # Only the last matching of a large vocabulary reaches past its commonest words.
        self.usual_room = min(room, CORE_TILES * TILE)

    def run(self) -> Outcome:
        """Fit."""
        methods = {"profile": self._profile, "paper": self._paper, "prior-only": self._prior_only}
        return methods.get(self.settings.method, self._by_spelling)()

    def _profile(self) -> Outcome:
        return self._finish(*self._match_by_profile())

    def _match_by_profile(self) -> tuple[list[Edges], list[Edges]]:
        # Two languages' views at a time, on one device.
        width = sum(ANCHORS) + 3 * self.settings.chains * self.settings.topics
        needed = 6 * width * max(len(side.words) for side in self.sides)
        sharing = len(self.mesh.local_devices) if platform(self.mesh) == "cpu" else 1
        check_memory(self.mesh, needed / sharing, "vocabulary, topics or chains")
        with self.monitor.bar("word contexts", len(self.pairs)):
            steps = [ProfileStep(pair) for pair in self.pairs]
        matchings = [self._seeded(step.pair, step.seed()) for step in steps]
        for step, seed in zip(steps, matchings, strict=True):
            self._judge_ties(step.pair, step.agreement(seed))
        seeds = [len(seed.first) for seed in matchings]
        rounds = self.settings.rounds
        for number in range(1, rounds + 1):
            # Topics under a small seed say little, so the first of several rounds goes without.
            shares = None
            if number > 1 or rounds == 1:
                estimates = self._e_step(self._pairing(matchings), number)
                shares = self._by_language(estimates.shares(), axis=1)
            candidates = []
            for other, step in enumerate(steps):
                views = step.topic_views([shares[0], shares[other + 1]]) if shares else [None] * 2
                grow = partial(self._grow, step, matchings[other], views, seeds[other], number)
                found = self.monitor.remember(f"matching {number}.{other + 1}", grow)
                matchings[other] = Edges(*(found[name] for name in Edges._fields))
                candidates.append(Edges(*(found[f"all {name}"] for name in Edges._fields)))
        return matchings, candidates

    def _grow(
        self, step: ProfileStep, matching: Edges, topics: Any, seed_size: int, number: int
    ) -> Arrays:
        """One profile M-step. Over the passes the matching grows from the seed to its full size."""
        pair, passes = step.pair, PASSES * self.settings.rounds
        full = DEFAULT_SHARE * min(side.core for side in step.sides)
        with self.monitor.bar(f"matching, round {number}", PASSES) as show:
            for done in range(PASSES * (number - 1) + 1, PASSES * number + 1):
                candidates = step.candidates(matching, topics, whole=done == passes)
                ranked = Edges.join([pair.pinned, assign_sparse(candidates)])
                confident = int((ranked.score > CONFIDENT).sum())
                if done < passes:
                    size = max(
                        confident,
                        round(seed_size + (full - seed_size) * min(1, 1.5 * done / passes)),
                    )
                else:
                    size = self.settings.pairs or max(confident, min(seed_size, WEAK_SEED))
                matching = ranked.select(slice(max(size, len(pair.pinned.first))))
                show((done - 1) % PASSES + 1)
        candidates = Edges.join([pair.pinned, candidates])
        return matching._asdict() | {f"all {k}": v for k, v in candidates._asdict().items()}

    def _paper(self) -> Outcome:
        steps = [PaperStep(pair) for pair in self.pairs]
        rounds = self.settings.rounds
        sizes = [self._paper_size(pair) for pair in self.pairs]
        matchings = [
            self._seeded(step.pair, step.seed(-(-size // rounds)))
            for step, size in zip(steps, sizes, strict=True)
        ]
        pairing = self._pairing(matchings)
        estimates = self._e_step(pairing, 1)
        for number in range(1, rounds + 1):
            counts = self.word_topic_counts(pairing, estimates)
            mass = (estimates.pair_counts + estimates.smoothing[:, None, None]).sum(axis=1)
            for other, (step, size) in enumerate(zip(steps, sizes, strict=True)):
                both = counts[0], counts[other + 1]
                weights = step.weights(matchings[other], both, mass, estimates.smoothing)
                matchings[other] = step.match(weights, -(-size * number // rounds))
            pairing = self._pairing(matchings)
            # The topic assignments are the chain's state, so they carry over to the new matching.
            carried = sum(
                np.where(words[:, None] >= 0, own[:, words], 0)
                for own, words in zip(counts, pairing.words.T, strict=True)
            )
            start = estimates.document_counts, carried
            estimates = self._e_step(pairing, number + 1 if number < rounds else 0, start)
        return Outcome(pairing, merge(matchings)[1], estimates, matchings)

    def _prior_only(self) -> Outcome:
        matchings = [
            self._seeded(pair, PaperStep(pair).prior_only(self._paper_size(pair)))
            for pair in self.pairs
        ]
        return self._finish(matchings, matchings)

    def _by_spelling(self) -> Outcome:
        """Plain LDA, in which words that are spelt alike are one word."""
        indices = [{word: i for i, word in enumerate(side.words)} for side in self.sides]
        spellings = dict.fromkeys(word for side in self.sides for word in side.words)
        words = np.array([[index.get(w, -1) for index in indices] for w in spellings], np.int32)
        if self.settings.method == "intersection":
            words = words[(words >= 0).all(axis=1)]
        if not len(words):
            raise InputError("the languages share no word, so their intersection is empty")
        pairing, scores = self._weigh(words), np.ones(len(words))
        edges = [Edges(words[:, 0], other, scores) for other in words.T[1:]]
        shared = [own.select((own.first >= 0) & (own.second >= 0)) for own in edges]
        return Outcome(pairing, scores, self._e_step(pairing, 0), shared)

    def _finish(self, matchings: list[Edges], candidates: list[Edges]) -> Outcome:
        for pair, matching in zip(self.pairs, matchings, strict=True):
            if len(matching.first) < (self.settings.pairs or 0):
                logger.warning(
                    "only %d %s-%s pairs could be matched, not %d",
                    *(len(matching.first), pair.first.language, pair.second.language),
                    self.settings.pairs,
                )
        pairing = self._pairing(matchings)
        return Outcome(pairing, merge(matchings)[1], self._e_step(pairing, 0), candidates)

    def _e_step(self, pairing: Pairing, number: int, start: Any = None) -> Estimates:
        """The E-step before M-step `number`; 0 is the one after the last."""
        settings, stage = self.settings, f"topics {number}" if number else "topics"

        def estimate() -> Arrays:
            if self.custom_e_step:
                return self.custom_e_step(pairing.count(self.counts), settings, number).flat()
            self.sampler.make_room(max(self.usual_room, pairing.pairs))
            priors = settings.alpha_per_topic, settings.lambda_per_pair
            warm = min(settings.sweeps // 2, 100) if start is None else 0
            data = self.sampler.data(
                pairing, *priors, warm, burn_in=max(1, settings.sweeps * 2 // 3)
            )
            keys = chain_keys(settings.seed, settings.chains, number)
            # Only the last E-step's trace is kept.
            points = 10 if number else 50
            return self.sampler.run(
                data, keys, settings.sweeps, self.monitor, stage, start, points
            ).flat()

        return Estimates.from_flat(self.monitor.remember(stage, estimate))

    def word_topic_counts(self, pairing: Pairing, estimates: Estimates) -> list[np.ndarray]:
        """For each language, the expected counts of chains x words x topics."""
        found, topics = [], estimates.topics()
        shares = self._by_language(estimates.shares(), axis=1)
        for side, own, words in zip(self.sides, shares, pairing.words.T, strict=True):
            likelihood = np.ones((len(own), len(side.words), topics.shape[1]), np.float32)
            likelihood[:, words[words >= 0]] = topics.swapaxes(1, 2)[:, words >= 0]
            found.append(
                np.stack(list(map(partial(word_topic_counts, side.counts), own, likelihood)))
            )
        return found

    def _by_language(self, table: np.ndarray, axis: int) -> list[np.ndarray]:
        return np.split(table, np.cumsum([len(side.corpus.ids) for side in self.sides])[:-1], axis)

    def _pairing(self, matchings: Sequence[Edges]) -> Pairing:
        return self._weigh(merge(matchings)[0])

    def _weigh(self, words: np.ndarray) -> Pairing:
        if self.settings.weigh_terms:
            return Pairing.weighted(words, [side.counts for side in self.sides])
        return Pairing.unweighted(words, [len(side.words) for side in self.sides])

    def _most_pairs(self, pair: LanguagePair) -> int:
        return min(len(pair.first.words), len(pair.second.words))

    def _paper_size(self, pair: LanguagePair) -> int:
        return self.settings.pairs or max(1, round(DEFAULT_SHARE * self._most_pairs(pair)))

    def _seeded(self, pair: LanguagePair, seed: Edges) -> Edges:
        if not len(seed.first):
            raise InputError(f"nothing ties {_names(pair)}: they share no word; {_REMEDY}")
        self.ties[pair.second.language] = {"seed_pairs": len(seed.first)}
        return seed

    def _judge_ties(self, pair: LanguagePair, agreement: float) -> None:
        ties = self.ties[pair.second.language]
        seeds = ties["seed_pairs"]
        weak = seeds < WEAK_SEED or agreement < max(WEAK_AGREEMENT, WEAK_SIGNIFICANCE / seeds**0.5)
        ties.update(seed_agreement=round(agreement, 3), weak=weak)
        if weak:
            logger.warning(
                "too little ties %s together (%d seed pairs, whose contexts agree by %.1f standard "
                "deviations), so the matching is unreliable; %s",
                *(_names(pair), seeds, agreement, _REMEDY),
            )


_REMEDY = "supply a dictionary (--dictionary), aligned sentences (--parallel) or some pairs (--pin)"


def _names(pair: LanguagePair) -> str:
    return f"{pair.first.language} and {pair.second.language}"
