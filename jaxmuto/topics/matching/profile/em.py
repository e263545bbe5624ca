"""The default method: grow each matching from its seed, by the words' profiles."""

import logging
from functools import partial

from jaxmuto.sampling.devices import check_memory, platform
from jaxmuto.sampling.monitor import Arrays
from jaxmuto.topics.corpora import LanguagePair
from jaxmuto.topics.matching.edges import Edges, assign_sparse, merge
from jaxmuto.topics.matching.problem import MATCHED_SHARE, REMEDY, MatchingProblem, Solution
from jaxmuto.topics.matching.profile.step import ProfileStep, Topics, device_bytes

logger = logging.getLogger(__name__)

PASSES = 3
"""Matchings in one M-step: each gives the next its anchors."""
CONFIDENT = 0.25
"""A pair of this probability is always kept."""
WEAK_SEED, WEAK_AGREEMENT, WEAK_SIGNIFICANCE = 10, 0.5, 3.0
"""Below this many pairs, standard deviations or standard errors, a seed earns a warning."""


def fit_by_profile(em: MatchingProblem) -> Solution:
    """Match, and then sample the topics once more, with the M-step's tables freed."""
    return em.finish(*_match(em))


def _match(em: MatchingProblem) -> tuple[list[Edges], list[Edges]]:
    """Each later language's matching with the first, and the candidates that it came from."""
    _check_memory(em)
    with em.monitor.bar("word contexts", len(em.pairs)):
        steps = [ProfileStep(pair) for pair in em.pairs]
    seeds = [em.check_seed(step.pair, step.seed()) for step in steps]
    for step, seed in zip(steps, seeds, strict=True):
        _judge_seed(em, step.pair, len(seed.first), step.agreement(seed))
    matchings, candidates = list(seeds), list(seeds)
    for number in range(1, em.settings.rounds + 1):
        shares = None
        # Topics under a small seed say little, so the first of several rounds goes without.
        if number > 1 or em.settings.rounds == 1:
            shares = em.shares(em.e_step(em.pairing(merge(matchings)[0]), number))
        for other, (step, seed) in enumerate(zip(steps, seeds, strict=True)):
            topics = step.topic_profiles([shares[0], shares[other + 1]]) if shares else (None, None)
            m_step = partial(_m_step, em, step, matchings[other], topics, len(seed.first), number)
            found = em.monitor.remember(f"matching {number}.{other + 1}", m_step)
            matchings[other] = Edges(*(found[name] for name in Edges._fields))
            candidates[other] = Edges(*(found[f"all {name}"] for name in Edges._fields))
    return matchings, candidates


def _m_step(
    em: MatchingProblem, step: ProfileStep, matching: Edges, topics: Topics, seeds: int, number: int
) -> Arrays:
    """Round `number`. The matching has its full size after two thirds of all the fit's passes."""
    pinned, passes = step.pair.pinned, PASSES * em.settings.rounds
    full = MATCHED_SHARE * min(step.first.core, step.second.core)
    with em.monitor.bar(f"matching, round {number}", PASSES) as show:
        for own_pass in range(1, PASSES + 1):
            done = PASSES * (number - 1) + own_pass
            candidates = step.candidates(matching, topics, whole=done == passes)
            ranked = pinned.extend(assign_sparse(candidates))
            confident = int((ranked.score > CONFIDENT).sum())
            if done < passes:
                size = max(confident, round(seeds + (full - seeds) * min(1, 1.5 * done / passes)))
            else:
                size = em.settings.pairs or max(confident, min(seeds, WEAK_SEED))
            matching = ranked.select(slice(max(size, len(pinned.first))))
            show(own_pass)
    everything = pinned.extend(candidates)._asdict()
    return matching._asdict() | {f"all {name}": values for name, values in everything.items()}


def _check_memory(em: MatchingProblem) -> None:
    words = max(len(side.words) for side in em.sides)
    needed = device_bytes(words, len(em.pairs), em.settings.chains * em.settings.topics)
    sharing = len(em.mesh.local_devices) if platform(em.mesh) == "cpu" else 1
    check_memory(em.mesh, needed / sharing, "vocabulary, topics or chains")


def _judge_seed(em: MatchingProblem, pair: LanguagePair, seeds: int, agreement: float) -> None:
    weak = seeds < WEAK_SEED or agreement < max(WEAK_AGREEMENT, WEAK_SIGNIFICANCE / seeds**0.5)
    em.ties[pair.second.language].update(seed_agreement=round(agreement, 3), weak=weak)
    if weak:
        logger.warning(
            "too little ties %s together (%d seed pairs, whose contexts agree by %.1f standard "
            "deviations), so the matching is unreliable; %s",
            *(pair.names, seeds, agreement, REMEDY),
        )
