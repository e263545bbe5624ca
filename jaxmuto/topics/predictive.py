"""Draws from a fitted model: of its parameters, of its held-out likelihood, and of text."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from jax.sharding import Mesh
from jaxtyping import ArrayLike, Float, Int

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.sampling.diagnostics import align
from jaxmuto.text.corpus import Corpus
from jaxmuto.topics.evaluation.held_out import WordModel, split_documents
from jaxmuto.topics.fitted import Fitted, Language
from jaxmuto.topics.inference import Inference
from jaxmuto.topics.sampler.estimates import as_tables

Draws = Float[np.ndarray, "chains draws ..."]


def parameter_draws(fitted: Fitted) -> dict[str, Draws]:
    """`MuTo.parameter_draws`."""
    own = fitted.chain_topics[0]
    orders = [align(own, other).second for other in fitted.chain_topics]
    beta = np.array([list(_topic_draws(fitted, n, order)) for n, order in enumerate(orders)])
    if fitted.count_draws is None:
        return {"beta": beta}
    chains = zip(fitted.count_draws.language_counts, orders, strict=True)
    counts = np.stack([own[..., order] for own, order in chains])
    return {"beta": beta, "token_fraction": counts / np.maximum(counts.sum(3, keepdims=True), 1)}


def _topic_draws(
    fitted: Fitted, chain: int, order: np.ndarray | slice = slice(None)
) -> Iterator[Float[np.ndarray, "topics pairs"]]:
    """Exact draws given each kept sweep. A model that kept none has its mean as its one draw."""
    if (kept := fitted.count_draws) is None:
        yield fitted.chain_topics[chain, order]
        return
    random, rates = np.random.default_rng([fitted.settings.seed, chain]), fitted.pairing.rates
    given = (fitted.site_draws.priors if fitted.site_draws else {}).get("smoothing")
    for counts, _, loads, smoothing in zip(*(own[chain] for own in kept[1:]), strict=True):
        shape = counts.T + (smoothing if given is None else as_tables(given)[chain])
        cells = random.standard_gamma(shape.astype(float))
        if rates is not None:
            cells /= loads[0][:, None] + loads[1:].T @ rates + 1e-20
        cells = np.maximum(cells, 1e-30)[order]
        yield (cells / cells.sum(axis=1, keepdims=True)).astype(np.float32)


def log_likelihood_draws(
    fitted: Fitted, label: str, corpus: Corpus, mesh: Mesh
) -> Float[np.ndarray, "chains draws documents"]:
    """`MuTo.log_likelihood_draws`."""
    seen, hidden = split_documents(fitted, label, corpus)
    vocabularies = [own.vocabulary for own in fitted.languages.values()]
    counts, found = None, []
    for chain in range(len(fitted.chain_topics)):
        for beta in _topic_draws(fitted, chain):
            model = fitted.pairing, beta, fitted.alpha, fitted.settings.inference_steps
            infer = Inference(vocabularies, *model, mesh)
            counts = infer.counts(label, seen) if counts is None else counts
            words = WordModel.of(replace(fitted, chain_topics=beta[None]), label)
            found.append(words.log_likelihoods(infer(label, counts), hidden))
    return np.reshape(found, (len(fitted.chain_topics), -1, hidden.shape[0]))


def simulate(
    fitted: Fitted,
    label: str,
    documents: int | None,
    length: ArrayLike | None,
    proportions: ArrayLike | None,
    seed: int,
) -> list[list[str]]:
    """`MuTo.simulate`."""
    language, random = fitted.languages[label], np.random.default_rng(seed)
    model, topics = WordModel.of(fitted, label), fitted.chain_topics.shape[1]
    theta = None if proportions is None else np.asarray(proportions, float)
    if theta is not None and (theta.shape[1:] != (topics,) or not _are_weights(theta)):
        raise InputError(f"proportions must be rows of {topics} numbers, from 0 up and not all 0")
    lengths = _lengths(language, documents, length, theta, random)
    if lengths.sum() > limits.TOKENS:
        raise InputError(f"{lengths.sum():,} tokens are more than the limit, {limits.TOKENS:,}")
    if theta is None:
        alpha = np.broadcast_to(fitted.alpha, (len(fitted.languages), topics))
        theta = random.dirichlet(alpha[fitted.number(label)], len(lengths))
    words = np.array(language.vocabulary.words, object)
    return [
        words[random.choice(len(words), size, p=model.distribution(own))].tolist()
        for own, size in zip(theta, lengths, strict=True)
    ]


def _lengths(
    language: Language, documents: int | None, length: Any, theta: Any, random: np.random.Generator
) -> Int[np.ndarray, " documents"]:
    """By default the training documents', scaled up to count their unmatched words."""
    tokens = language.documents.tokens
    usual = np.rint(tokens * language.word_topics.sum() / max(tokens.sum(), 1)).astype(np.int64)
    sizes = {*np.shape(theta)[:1], *np.shape(length), *([] if documents is None else [documents])}
    size = sizes.pop() if sizes else len(usual)
    if sizes or np.ndim(length) > 1:
        raise InputError("documents, length and proportions give different numbers of documents")
    if size < 0 or (length is not None and np.any(np.less(length, 0))):
        raise InputError("documents and length cannot be negative")
    if length is None:
        return usual if size == len(usual) else random.choice(usual, size)
    return np.broadcast_to(np.asarray(length, np.int64), size)


def _are_weights(rows: np.ndarray) -> bool:
    return bool(np.isfinite(rows).all() and (rows >= 0).all() and rows.any(axis=1).all())
