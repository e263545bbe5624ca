"""Regress the topic proportions that a model infers on the documents' metadata."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Bool

from jaxmuto.errors import InputError
from jaxmuto.sampling.isolation import isolated
from jaxmuto.text.documents import Documents, Source, read_documents
from jaxmuto.topics.effects.design import INTERCEPT, Regressors
from jaxmuto.topics.effects.regression import Table, regress
from jaxmuto.topics.effects.results import Effects

if TYPE_CHECKING:
    from jaxmuto.topics.estimator import MuTo

logger = logging.getLogger(__name__)

_RESAMPLES, _LABEL_WORDS = 8, 3


@isolated()
def estimate_effects(
    model: "MuTo", sources: Mapping[str, Source], formula: str, **reading: Any
) -> Effects:
    """`MuTo.effects`."""
    if not isinstance(sources, Mapping) or not sources:
        raise InputError("give the documents of one language or more, each under its code")
    documents = {}
    for label, source in sources.items():
        if (own := model.language(label).vocabulary.language) in documents:
            raise InputError(f"{label!r} gives the documents of {own} a second time")
        documents[own] = read_documents(source, model.reading(**reading), own)
    regressors = Regressors(formula, documents)
    parts = [uncertain_proportions(model, own, label) for label, own in documents.items()]
    proportions, variances, known = map(np.concatenate, zip(*parts, strict=True))
    if not known.all():
        logger.warning(
            "%d of %d documents hold no word of the topics, and are left out",
            *((~known).sum(), len(known)),
        )
    matrix, terms, rows = regressors.design(known)
    estimate, margin = regress(matrix, proportions[rows], variances[rows])
    shown = [number for number, term in enumerate(terms) if term != INTERCEPT]
    estimate, margin = estimate[:, shown], margin[:, shown]
    return Effects(
        [terms[number] for number in shown],
        *(estimate, estimate - margin, estimate + margin),
        [_label(model, topic) for topic in range(len(estimate))],
        len(rows),
    )


def uncertain_proportions(
    model: "MuTo", documents: Documents, language: str
) -> tuple[Table, Table, Bool[np.ndarray, " documents"]]:
    """The proportions of `infer`, their variances, and which documents have any evidence.

    A variance comes from inferring again with the document's tokens reweighted at random (the
    Bayesian bootstrap), so it grows as a document gets shorter and as its topics overlap.
    """
    counts = model.inference.counts(*model.encode(documents, language))

    def infer(counts: Any) -> Table:
        return model.inference(language, counts)

    proportions, random = infer(counts).astype(float), np.random.default_rng(0)
    sums = np.zeros((2, *proportions.shape))
    for _ in range(_RESAMPLES):
        reweighted = counts.astype(np.float32)
        reweighted.data = random.gamma(counts.data).astype(np.float32)
        change = infer(reweighted) - proportions
        sums += change, change**2
    variances = (sums[1] - sums[0] ** 2 / _RESAMPLES) / (_RESAMPLES - 1)
    known = counts.sum(axis=1) > 0
    return proportions, variances.clip(min=0), known


def _label(model: "MuTo", topic: int) -> str:
    pairs = model.top_pairs(topic, _LABEL_WORDS)
    return " ".join(next(filter(None, words)) for words, _ in pairs)
