"""From users' documents to a fitted model."""

import hashlib
import logging
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from jax.sharding import Mesh

from jaxmuto.estimator import describe_callable
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.text.corpus import Corpus
from jaxmuto.text.metadata import Metadata
from jaxmuto.topics import settings as methods
from jaxmuto.topics.corpora import Corpora, TermVocabulary
from jaxmuto.topics.custom_priors import Extensions
from jaxmuto.topics.fitted import DocumentTopics, Fitted, Language
from jaxmuto.topics.inference import Inference
from jaxmuto.topics.matching.edges import Edges, mean_scores, pair_scores
from jaxmuto.topics.matching.paper.em import fit_as_published, fit_by_spelling, fit_under_prior
from jaxmuto.topics.matching.problem import MatchingProblem, Solution
from jaxmuto.topics.matching.profile.em import fit_by_profile
from jaxmuto.topics.matching.ties import Ties
from jaxmuto.topics.priors.knowledge import Knowledge
from jaxmuto.topics.sampler.estimates import Estimates
from jaxmuto.topics.settings import TopicSettings

logger = logging.getLogger(__name__)

_METHODS: Mapping[type[TopicSettings], Callable[[MatchingProblem, Any], Solution]] = {
    methods.ProfileSettings: fit_by_profile,
    methods.PaperSettings: fit_as_published,
    methods.PriorOnlySettings: fit_under_prior,
    methods.UnionSettings: fit_by_spelling,
    methods.IntersectionSettings: fit_by_spelling,
}


def document_topics(
    vocabulary: TermVocabulary,
    corpus: Corpus,
    excerpts: list[str],
    metadata: Metadata,
    infer: Inference,
) -> DocumentTopics:
    """Infer the proportions of documents, and report what the model could not use of them."""
    label, counts = vocabulary.language, infer.counts(vocabulary.language, corpus)
    hosts, frequencies = corpus.hosts, corpus.frequencies()
    tokens = hosts.sum(counts.sum(axis=1))
    known = frequencies @ [term in vocabulary.index for term in corpus.vocabulary]
    unknown = 1 - known / frequencies.sum() if frequencies.any() else 0.0
    logger.info(
        "%s: %d documents, %.1f%% of their terms outside the vocabulary",
        *(label, len(tokens), 100 * unknown),
    )
    if empty := int((tokens == 0).sum()):
        logger.warning(
            "%s: %d of %d documents are empty or hold no matched word, and get the prior's "
            "proportions",
            *(label, empty, len(tokens)),
        )
    # The first host takes the documents that are empty on all.
    is_own = (np.diff(counts.indptr) > 0) | ((tokens == 0) & (hosts.number == 0))
    proportions = np.zeros((len(tokens), infer.topics), np.float32)
    proportions[is_own] = infer(label, counts if is_own.all() else counts[is_own])
    return DocumentTopics(
        corpus.ids, hosts.sum(proportions), excerpts, tokens, float(unknown), metadata
    )


def _order(estimates: Estimates, named: int, renumber: bool) -> tuple[np.ndarray, np.ndarray]:
    """The chains from the likeliest down, each with its unnamed topics from the largest down.

    A user's sites may be indexed by topic in any way, so topics that have some keep their numbers.
    """
    chains = np.argsort(-estimates.trace["log_joint"][:, -1], kind="stable")
    sizes = estimates.pair_counts.sum(axis=1)[chains] * renumber
    sizes[:, :named] = np.inf
    return chains, np.argsort(-sizes, axis=1, kind="stable")


def _language_alpha(best: Estimates, problem: MatchingProblem) -> float | np.ndarray:
    """New documents come with no program, so they get the mean prior of their language."""
    alpha, language, priors = best.prior("alpha")[0], problem.language, problem.priors
    if priors and not priors.function:
        return problem.settings.alpha_per_topic
    if priors and priors.keywords:  # Inference counts a document's own keywords already.
        alpha = np.maximum(alpha - priors.keywords.in_documents, 1e-12)
    if alpha.size == 1:
        return float(alpha.item())
    alpha = np.broadcast_to(alpha, best.document_counts.shape[1:])
    return np.stack([alpha[language == own].mean(axis=0) for own in range(language.max() + 1)])


def fit(
    corpora: Corpora,
    knowledge: Knowledge,
    settings: TopicSettings,
    mesh: Mesh,
    monitor: Monitor,
    extensions: Extensions,
) -> Fitted:
    """Run stochastic EM, and describe the words and the documents under its result."""
    sides, priors = extensions.prepare(list(corpora.values()), settings)
    pairs, dictionaries = knowledge.language_pairs(sides, settings)
    problem = MatchingProblem(sides, pairs, settings, mesh, monitor, extensions.e_step, priors)
    solution = _METHODS[type(settings)](problem, settings)
    pairing, matchings, estimates, candidates, tests, closed = solution
    names = tuple(extensions.keywords)
    has_sites = extensions.priors or (estimates.sites and estimates.sites.sites)
    chains, numbers = _order(estimates, len(names), renumber=not has_sites)
    estimates = estimates.select(chains, numbers)
    del solution
    best, trace = estimates.select(np.arange(1)), estimates.trace
    topics = estimates.topics(pairing, problem.language)
    alpha = usual_alpha = _language_alpha(best, problem)
    is_open = np.ones((len(sides), settings.topics), bool)
    if closed is not None:
        is_open = ~closed[:, numbers[0]]
        alpha = alpha * is_open
    infer = Inference(sides, pairing, topics[0], alpha, settings.inference_steps, mesh)
    word_topics = problem.word_topic_counts(pairing, best)
    first, *others = (own[0] for own in problem.proportions(best))
    tested = (test([first, other]) for test, other in zip(tests, others, strict=True))
    ties = Ties(*(np.stack(own) * (is_open[0] & is_open[1:]) for own in zip(*tested, strict=True)))

    languages: dict[str, Language] = {}
    by_language: dict[str, Any] = {}
    for number, (label, side) in enumerate(zip(corpora, sides, strict=True)):
        documents = document_topics(side, side.corpus, side.excerpts, side.metadata, infer)
        languages[label] = Language(
            TermVocabulary(label, side.pipeline, side.words),
            documents,
            word_topics[number][0],
            candidates[number - 1] if number else Edges.of([]),
            dictionaries[number - 1] if number else [],
        )
        by_language[label] = {
            "documents": len(documents.ids),
            "empty_documents": int((documents.tokens == 0).sum()),
            "words": len(side.words),
            "tokens": int(side.counts.uses.sum()),
            "matched_tokens": int(documents.tokens.sum()),
            "unknown_rate": documents.unknown_rate,
            **problem.evidence.get(label, {}),
        }
    metrics = {
        "pairs": int(((pairing.words >= 0).sum(axis=1) > 1).sum()),
        "log_joint_per_token": float(trace["log_joint"][0, -1]),
        "alpha_per_topic": float(np.mean(usual_alpha)),
        "lambda_per_pair": float(best.smoothing[0]),
        "languages": by_language,
        "resolved": _resolved(problem, knowledge, extensions),
    }
    scores = mean_scores(pair_scores(pairing.words, matchings))
    if sites := estimates.sites:
        sites = sites._replace(priors={n: x for n, x in sites.priors.items() if n != "alpha"})
    return Fitted(
        *(settings, languages, pairing, scores, topics, alpha, best.sweeps, trace, metrics, ties),
        *(names, sites, estimates.draws),
    )


def _resolved(
    problem: MatchingProblem, knowledge: Knowledge, extensions: Extensions
) -> dict[str, str]:
    """What decided the fit beside its settings, so that `compare` averages only like with like."""
    found = {"schedule": problem.schedule}
    custom = {"e_step": extensions.e_step, "priors": extensions.priors, "prior": knowledge.function}
    found |= {name: describe_callable(own) for name, own in custom.items() if own}
    if extensions.keywords:
        found["keywords"] = hashlib.sha256(ascii(extensions.keywords).encode()).hexdigest()[:6]
    lists = knowledge.dictionaries, knowledge.pinned, knowledge.forbidden
    if any(lists):
        sizes = [[(len(pairs), pairs[:1000]) for _, pairs in own] for own in lists]
        found["word_lists"] = hashlib.sha256(ascii(sizes).encode()).hexdigest()[:6]
    return found
