"""The default method: grow each matching from its seed, by the words' profiles."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxmuto.sampling.devices import check_memory, platform
from jaxmuto.sampling.isolation import side_by_side
from jaxmuto.sampling.monitor import Arrays
from jaxmuto.topics.matching.edges import Edges, assign_sparse
from jaxmuto.topics.matching.pairing import Apart, Pairing
from jaxmuto.topics.matching.problem import LAST, MATCHED_SHARE, REMEDY, MatchingProblem, Solution
from jaxmuto.topics.matching.profile.splitting import split_fused
from jaxmuto.topics.matching.profile.step import ProfileStep, device_bytes
from jaxmuto.topics.matching.ties import TieTest
from jaxmuto.topics.matching.weighting import SHORT_AND_LONG, balance, with_rates
from jaxmuto.topics.priors.language_pair import LanguagePair
from jaxmuto.topics.settings import ProfileSettings

logger = logging.getLogger(__name__)

PASSES = 3
"""Matchings in one M-step: each gives the next its anchors."""
LEAST_SHARES = (0.9, 0.5)
"""Unless `pairs` is set, the topics are over at least this share of the smaller vocabulary: in
short documents, and in long ones."""
WEAK_SEED, WEAK_AGREEMENT, WEAK_SIGNIFICANCE = 10, 0.5, 3.0
"""Below this many pairs, standard deviations or standard errors, a seed earns a warning."""
WEAK_DOCUMENTS, WEAK_SHARE = 100, 0.1
"""So does a language with fewer documents, or a matching with less of a share of sure pairs."""

Proportions = Sequence[Float[np.ndarray, "chains documents topics"]]


class Progress(NamedTuple):
    """Where the matching of one pair of languages stands."""

    matching: Edges
    marginals: Edges
    """Each candidate's probability of being in the matching."""
    translations: Edges
    """Each candidate's chance of being right."""
    apart: Apart

    def flat(self) -> Arrays:
        """The arrays by name, for a checkpoint."""
        return {f"{n}.{m}": x for n, part in enumerate(self) for m, x in enumerate(part)}

    @classmethod
    def from_flat(cls, arrays: Arrays) -> "Progress":
        """The inverse of `flat`."""
        first, second, third = (Edges(*(arrays[f"{n}.{m}"] for m in range(3))) for n in range(3))
        return cls(first, second, third, (arrays["3.0"], arrays["3.1"]))


class Matcher:
    """The M-steps of one pair of languages."""

    def __init__(self, problem: MatchingProblem, pair: LanguagePair, settings: ProfileSettings):
        self.problem, self.pair, self.settings = problem, pair, settings
        self.step = ProfileStep(pair, settings)
        seed = problem.check_seed(pair, self.step.seed())
        self.seed = seed._replace(score=np.ones(len(seed.score)))
        self.agreement = self.step.agreement(self.seed)
        self.test = TieTest(pair.first, pair.second, self.seed, "none" not in settings.prior)

    def start(self) -> Progress:
        """The seed, with no word apart."""
        first, second = (
            np.zeros(len(own.words), bool) for own in (self.pair.first, self.pair.second)
        )
        return Progress(self.seed, self.seed, self.seed, (first, second))

    def advance(self, last: Progress, proportions: Proportions | None, number: int) -> Progress:
        """Round `number`. The matching has its full size after two thirds of the fit's passes."""
        step, pinned, settings = self.step, self.pair.pinned, self.settings
        apart = last.apart if proportions is None else self.set_apart(last.apart, proportions)
        topics = (None, None) if proportions is None else step.topic_profiles(proportions)
        passes, seeds = PASSES * settings.rounds, len(self.seed.first)
        full, matching = MATCHED_SHARE * min(step.first.core, step.second.core), last.matching
        with self.problem.monitor.bar(f"matching, round {number}", PASSES) as show:
            for own_pass in range(1, PASSES + 1):
                done = PASSES * (number - 1) + own_pass
                marginals, translations = step.candidates(matching, topics, apart, done == passes)
                ranked = pinned.extend(assign_sparse(translations))
                likely = int((ranked.score > settings.least_score).sum())
                if done < passes:
                    size = max(likely, round(seeds + (full - seeds) * min(1, 1.5 * done / passes)))
                else:
                    size = settings.pairs or max(likely, min(seeds, WEAK_SEED))
                matching = ranked.select(slice(max(size, len(pinned.first))))
                show(own_pass)
        return Progress(matching, pinned.extend(marginals), pinned.extend(translations), apart)

    def set_apart(self, apart: Apart, proportions: Proportions) -> Apart:
        """Add the words that keep to the topics whose tie fails, on average over the chains."""
        settings, chains = self.settings, list(zip(*proportions, strict=True))
        leanings = side_by_side(
            partial(self.test.leaning, least=settings.least_tie), chains, self.problem.hosts
        )
        first, second = (
            (own | (np.mean(leaning, axis=0) > settings.apart_leaning))
            & ~np.isin(np.arange(len(own)), vouched)
            for own, leaning, vouched in zip(
                apart, zip(*leanings, strict=True), self.seed, strict=False
            )
        )
        return first, second

    def judge(self, matching: Edges) -> None:
        """Record whether the evidence is enough for a matching, and warn if it is not."""
        pair, seeds, agreement = self.pair, len(self.seed.first), self.agreement
        documents = min(len(side.corpus.ids) for side in (pair.first, pair.second))
        sure = float((matching.score > 0.5).mean()) if len(matching.score) else 0.0
        least = max(WEAK_AGREEMENT, WEAK_SIGNIFICANCE / seeds**0.5)
        faults = {
            f"{seeds} seed pairs, whose contexts agree by {agreement:.1f} standard deviations": (
                seeds < WEAK_SEED or agreement < least
            ),
            f"one has only {documents} documents": documents < WEAK_DOCUMENTS,
            f"{sure:.0%} of the pairs are likelier right than wrong": sure < WEAK_SHARE,
        }
        causes = [cause for cause, found in faults.items() if found]
        self.problem.evidence[pair.second.language].update(
            seed_agreement=round(agreement, 3),
            expected_accuracy=round(
                100 * float(matching.score.sum()) / max(len(matching.score), 1), 1
            ),
            weak=bool(causes),
            weak_because=causes,
        )
        if causes:
            logger.warning(
                "too little ties %s together (%s), so the matching is unreliable; give more text, "
                "or %s",
                *(pair.names, "; ".join(causes), REMEDY),
            )


def fit_by_profile(problem: MatchingProblem, settings: ProfileSettings) -> Solution:
    """Match, and then sample the topics once more, with the M-step's tables freed."""
    _check_memory(problem, settings)
    if not settings.matching_per_chain:
        problem.compile_ahead()
    with problem.monitor.bar("word contexts", len(problem.pairs)):
        matchers = [Matcher(problem, pair, settings) for pair in problem.pairs]
    if settings.matching_per_chain:
        runs = [_match(problem, matchers, settings, chain) for chain in range(settings.chains)]
        chains, proportions = [own for own, _ in runs], runs[0][1]
        found = [_consensus(own, settings.pairs) for own in zip(*chains, strict=True)]
    else:
        found, proportions = _match(problem, matchers, settings, None)
    for matcher, own in zip(matchers, found, strict=True):
        matcher.judge(own.matching)
    tests = [matcher.test for matcher in matchers]
    del matchers, matcher
    matchings = [own.matching for own in found]
    problem.check_sizes(matchings)
    pairing = _pairing(problem, found, proportions, settings)
    del proportions
    estimates, closed = split_fused(
        problem, pairing, problem.e_step(pairing, LAST), tests, settings.least_tie
    )
    candidates = [own.translations for own in found]
    return Solution(pairing, matchings, estimates, candidates, tests, closed)


def _match(
    problem: MatchingProblem, matchers: list[Matcher], settings: ProfileSettings, chain: int | None
) -> tuple[list[Progress], Proportions | None]:
    """The rounds of EM, for one chain or for all together. Also returns the last proportions."""
    found, proportions = [matcher.start() for matcher in matchers], None
    for number in range(1, settings.rounds + 1):
        # Topics under a small seed say little, so the first of several rounds goes without.
        if number > 1 or settings.rounds == 1:
            pairing = _pairing(problem, found, proportions, settings)
            both = proportions = None  # Of short documents, they are the largest arrays.
            proportions = problem.proportions(problem.e_step(pairing, number, chain=chain))
        for other, matcher in enumerate(matchers, 1):
            both = proportions and [proportions[0], proportions[other]]
            m_step = partial(matcher.advance, found[other - 1], both, number)
            stage = f"matching {number}.{other}" + f" of chain {chain}" * bool(both and chain)
            arrays = problem.monitor.remember(stage, lambda m_step=m_step: m_step().flat())  # type: ignore[misc]
            found[other - 1] = Progress.from_flat(arrays)
    return found, proportions


def _pairing(
    problem: MatchingProblem,
    found: list[Progress],
    proportions: Proportions | None,
    settings: ProfileSettings,
) -> Pairing:
    matchings, marginals, _, apart = zip(*found, strict=True)
    counts, weights = [side.counts for side in problem.sides], None
    sizes = [len(side.words) for side in problem.sides]
    length = sum(own.uses.sum() for own in counts) / len(problem.language)
    least = 0 if settings.pairs else float(np.interp(length, SHORT_AND_LONG, LEAST_SHARES))
    pairing = Pairing.uncertain(matchings, marginals, apart, sizes, least)
    if proportions and settings.weigh_terms:
        weights = balance(pairing, counts, [own[0] for own in proportions])
    return problem.weighed(with_rates(pairing, counts, weights, settings.rate_power))


def _consensus(chains: Sequence[Progress], size: int | None) -> Progress:
    """Of chains with their own matchings. A pair's score is the share of them that have it."""
    matchings, marginals, _, aparts = zip(*chains, strict=True)
    first, second = (np.all(own, axis=0) for own in zip(*aparts, strict=True))
    frequencies = Edges.mean([own._replace(score=np.ones(len(own.score))) for own in matchings])
    # The mean score decides between pairs that are equally frequent.
    order = Edges.mean([own._replace(score=1 + own.score / 4096) for own in matchings])
    chosen = assign_sparse(order).select(
        slice(size or int(np.median([len(m.score) for m in matchings])))
    )
    matching = chosen._replace(score=frequencies.scores_at(chosen))
    return Progress(matching, Edges.mean(marginals), frequencies, (first, second))


def _check_memory(problem: MatchingProblem, settings: ProfileSettings) -> None:
    words, mesh = max(len(side.words) for side in problem.sides), problem.mesh
    needed = device_bytes(words, len(problem.pairs), settings.chains * settings.topics)
    sharing = len(mesh.local_devices) if platform(mesh) == "cpu" else 1
    check_memory(mesh, needed / sharing, "vocabulary, topics or chains")
