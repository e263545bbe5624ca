"""From users' documents to a fitted model."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
from jax.sharding import Mesh

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.text.documents import Documents, Source, read_documents
from jaxmuto.text.learning import learn_terms
from jaxmuto.topics.corpora import Side, TermVocabulary
from jaxmuto.topics.fitted import DocumentTopics, Fitted, Language
from jaxmuto.topics.inference import ShareInference
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.matching.paper import em as paper_em
from jaxmuto.topics.matching.problem import EStepFunction, MatchingProblem
from jaxmuto.topics.matching.profile import em as profile_em
from jaxmuto.topics.priors.knowledge import Knowledge
from jaxmuto.topics.sampler.estep import Estimates
from jaxmuto.topics.settings import TopicSettings

logger = logging.getLogger(__name__)

Corpora = dict[str, tuple[Side, list[str]]]
"""Each language's terms, with an excerpt of each document."""

_METHODS = {
    "profile": profile_em.fit_by_profile,
    "paper": paper_em.fit_as_published,
    "prior-only": paper_em.fit_under_prior,
    "union": paper_em.fit_by_spelling,
    "intersection": paper_em.fit_by_spelling,
}


def excerpts(documents: Documents) -> list[str]:
    """The start of each document."""
    return [documents.excerpt(number) for number in range(len(documents))]


def read_corpora(sources: Mapping[str, Source], settings: TopicSettings) -> Corpora:
    """Read and encode every language. Only the text settings bear on the result."""
    if not isinstance(sources, Mapping) or not 2 <= len(sources) <= limits.LANGUAGES:
        raise InputError(
            f"give documents in 2 to {limits.LANGUAGES} languages, each under its language's code"
        )
    starts: dict[str, list[str]] = {}

    def read(label: str) -> tuple[str, Documents]:
        documents = read_documents(sources[label], settings)
        starts[label] = excerpts(documents)
        return label, documents

    corpora = {}
    for label, (pipeline, corpus, *_) in learn_terms(map(read, sources), settings).items():
        if not len(corpus.words):
            raise InputError(
                f"the {label} corpus is empty once numbers, marks and stop words are dropped; "
                "--tokenized keeps every token"
            )
        words = corpus.commonest(settings.vocabulary, pipeline.kept_terms)
        corpora[label] = Side(label, pipeline, words, corpus), starts[label]
    return corpora


def document_topics(
    side: Side, excerpts: list[str], pairing: Pairing, language: int, infer: ShareInference
) -> DocumentTopics:
    """Infer the shares of documents, and report what the model could not use of them."""
    corpus, counts = side.corpus, side.counts
    tokens = counts @ (np.diff(pairing.matrices[language].indptr) > 0)
    unknown = 1 - counts.sum() / len(corpus.words) if len(corpus.words) else 0.0
    logger.info(
        "%s: %d documents, %.1f%% of their terms outside the vocabulary",
        *(side.language, len(tokens), 100 * unknown),
    )
    if empty := int((tokens == 0).sum()):
        logger.warning(
            "%s: %d of %d documents are empty or hold no matched word, and get the prior's shares",
            *(side.language, empty, len(tokens)),
        )
    shares = infer(pairing.count(counts, language))
    return DocumentTopics(corpus.ids, shares, excerpts, tokens, float(unknown))


def _in_order(estimates: Estimates) -> tuple[Estimates, np.ndarray, dict[str, np.ndarray]]:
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
    return best, estimates.topics()[chains[:, None], order[chains]], trace


def fit(
    corpora: Corpora,
    knowledge: Knowledge,
    settings: TopicSettings,
    mesh: Mesh,
    monitor: Monitor,
    e_step: EStepFunction | None,
) -> Fitted:
    """Run stochastic EM, and describe the words and the documents under its result."""
    sides = [side for side, _ in corpora.values()]
    pairs, dictionaries = knowledge.language_pairs(sides, settings)
    em = MatchingProblem(sides, pairs, settings, mesh, monitor, e_step)
    pairing, scores, estimates, candidates = _METHODS[settings.method](em)
    best, topics, trace = _in_order(estimates)
    alpha = float(best.alpha[0])
    infer = ShareInference(topics[0], alpha, settings.inference_steps, mesh)
    word_topics = em.word_topic_counts(pairing, best)

    languages: dict[str, Language] = {}
    figures: dict[str, Any] = {}
    for number, (label, (side, starts)) in enumerate(corpora.items()):
        documents = document_topics(side, starts, pairing, number, infer)
        languages[label] = Language(
            TermVocabulary(label, side.pipeline, side.words),
            documents,
            word_topics[number][0],
            candidates[number - 1] if number else Edges.of([]),
            dictionaries[number - 1] if number else [],
        )
        figures[label] = {
            "documents": len(documents.ids),
            "empty_documents": int((documents.tokens == 0).sum()),
            "words": len(side.words),
            "tokens": int(side.counts.sum()),
            "matched_tokens": int(documents.tokens.sum()),
            "unknown_rate": documents.unknown_rate,
            **em.ties.get(label, {}),
        }
    metrics = {
        "pairs": int(((pairing.words >= 0).sum(axis=1) > 1).sum()),
        "log_joint_per_token": float(trace["log_joint"][0, -1]),
        "alpha_per_topic": alpha,
        "lambda_per_pair": float(best.smoothing[0]),
        "languages": figures,
    }
    return Fitted(settings, languages, pairing, scores, topics, alpha, best.sweeps, trace, metrics)
