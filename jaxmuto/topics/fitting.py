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
from jaxmuto.topics.fitted import DocumentTopics, Fitted, Language
from jaxmuto.topics.inference import Inference
from jaxmuto.topics.matching.edges import Edges, mean_scores, pair_scores
from jaxmuto.topics.matching.paper.em import fit_as_published, fit_by_spelling, fit_under_prior
from jaxmuto.topics.matching.problem import EStepFunction, MatchingProblem, Solution
from jaxmuto.topics.matching.profile.em import fit_by_profile
from jaxmuto.topics.matching.ties import Ties
from jaxmuto.topics.priors.knowledge import Knowledge
from jaxmuto.topics.sampler.estep import Estimates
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
    tokens = counts.sum(axis=1)
    known = corpus.frequencies() @ [term in vocabulary.index for term in corpus.vocabulary]
    unknown = 1 - known / len(corpus.words) if len(corpus.words) else 0.0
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
    proportions = infer(label, counts)
    return DocumentTopics(corpus.ids, proportions, excerpts, tokens, float(unknown), metadata)


def _in_order(
    estimates: Estimates, topics: np.ndarray
) -> tuple[Estimates, np.ndarray, dict[str, np.ndarray]]:
    """The likeliest chain, and all chains' topics and traces from the likeliest down.

    Each chain's topics are numbered from the largest down.
    """
    chains = np.argsort(-estimates.trace["log_joint"][:, -1], kind="stable")
    order = np.argsort(-estimates.pair_counts.sum(axis=1), axis=1, kind="stable")
    trace = {name: values[chains] for name, values in estimates.trace.items()}
    first = chains[:1]
    best = estimates._replace(
        document_counts=estimates.document_counts[first].take(order[first[0]], axis=2),
        pair_counts=estimates.pair_counts[first].take(order[first[0]], axis=2),
        alpha=estimates.alpha[first],
        smoothing=estimates.smoothing[first],
    )
    return best, topics[chains[:, None], order[chains]], trace


def fit(
    corpora: Corpora,
    knowledge: Knowledge,
    settings: TopicSettings,
    mesh: Mesh,
    monitor: Monitor,
    e_step: EStepFunction | None,
) -> Fitted:
    """Run stochastic EM, and describe the words and the documents under its result."""
    sides = list(corpora.values())
    pairs, dictionaries = knowledge.language_pairs(sides, settings)
    problem = MatchingProblem(sides, pairs, settings, mesh, monitor, e_step)
    pairing, matchings, estimates, candidates, tests = _METHODS[type(settings)](problem, settings)
    best, topics, trace = _in_order(estimates, estimates.topics(pairing, problem.language))
    alpha = float(best.alpha[0])
    infer = Inference(sides, pairing, topics[0], alpha, settings.inference_steps, mesh)
    word_topics = problem.word_topic_counts(pairing, best)
    first, *others = (own[0] for own in problem.proportions(best))
    tested = (test([first, other]) for test, other in zip(tests, others, strict=True))
    ties = Ties(*map(np.stack, zip(*tested, strict=True)))

    languages: dict[str, Language] = {}
    by_language: dict[str, Any] = {}
    for number, (label, side) in enumerate(corpora.items()):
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
            "tokens": int(side.counts.sum()),
            "matched_tokens": int(documents.tokens.sum()),
            "unknown_rate": documents.unknown_rate,
            **problem.evidence.get(label, {}),
        }
    metrics = {
        "pairs": int(((pairing.words >= 0).sum(axis=1) > 1).sum()),
        "log_joint_per_token": float(trace["log_joint"][0, -1]),
        "alpha_per_topic": alpha,
        "lambda_per_pair": float(best.smoothing[0]),
        "languages": by_language,
        "resolved": _resolved(problem, knowledge, e_step),
    }
    scores = mean_scores(pair_scores(pairing.words, matchings))
    return Fitted(
        settings, languages, pairing, scores, topics, alpha, best.sweeps, trace, metrics, ties
    )


def _resolved(
    problem: MatchingProblem, knowledge: Knowledge, e_step: EStepFunction | None
) -> dict[str, str]:
    """What decided the fit beside its settings, so that `compare` averages only like with like."""
    found = {"schedule": problem.schedule}
    custom = {"e_step": e_step, "prior": knowledge.function}
    found |= {name: describe_callable(own) for name, own in custom.items() if own}
    lists = knowledge.dictionaries, knowledge.pinned, knowledge.forbidden
    if any(lists):
        sizes = [[(len(pairs), pairs[:1000]) for _, pairs in own] for own in lists]
        found["word_lists"] = hashlib.sha256(ascii(sizes).encode()).hexdigest()[:6]
    return found
