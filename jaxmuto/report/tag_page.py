"""What the report shows of a tagger and of its scores."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from jaxmuto.report.findings import Finding, listed
from jaxmuto.report.wording import MOST_LANGUAGES, omissions
from jaxmuto.tagging.estimator import Tagger
from jaxmuto.tagging.evaluation.scores import TagScore

_MOST_TAGS = 40
_MOST_VALUES = 40
_MOST_WORDS = 80
_MISTAKES = 5


def tagger_context(model: Tagger, chains: Mapping[str, Any]) -> dict[str, Any]:
    """The values of `tagger.html` that come from the fit."""
    languages, usage = model.languages[:MOST_LANGUAGES], model.superlingual_usage[0]
    stability, is_parallel = chains["value_stability"], model.metrics["sentences"] > 0
    used = int(np.count_nonzero(usage))
    values = np.argsort(-usage, kind="stable")[: min(used, _MOST_VALUES)]
    proportions = model.superlingual[0, :, :MOST_LANGUAGES]
    tags = _commonest(usage @ proportions.sum(axis=1))
    return {
        "sentences": [_sentence(sample, languages, is_parallel) for sample in model.samples],
        "has_classifier": any(own.classifier for own in model.by_language.values()),
        "tags": [model.tags[tag] for tag in tags],
        "values": [
            {
                "number": int(value),
                "sets": int(usage[value]),
                "tag": model.tags[proportions[value].sum(axis=0).argmax()],
                "stability": stability[value] if stability else None,
                "cells": proportions[value].T[tags].tolist(),
            }
            for value in values
        ],
        "omissions": omissions(
            languages=(len(languages), len(model.languages)),
            superlingual_values=(len(values), used),
            tags=(len(tags), len(model.tags)),
        ),
    }


def tagger_findings(model: Tagger, chains: Mapping[str, Any]) -> list[Finding]:
    """What the verdict says of the alignment, and of languages with no tags of their own."""
    from jaxmuto.tagging.fitting import alignment_warnings  # It imports JAX.

    languages, found = model.metrics["languages"], []
    aligned = {label: own["aligned"] for label, own in languages.items()}
    if model.metrics["sentences"] and (warnings := alignment_warnings(aligned, model.settings)):
        found.append(Finding("Alignment", "poor", " ".join(warnings)))
    if bare := [
        label
        for label, own in languages.items()
        if not (own["lexicon_words"] or own.get("tagged_tokens"))
    ]:
        text = (
            f"The tags of {listed(bare)} come only through the alignment, from the other "
            "languages. A few tagged sentences would help most, and jaxmuto can suggest which."
        )
        found.append(Finding("Own tags", "partial", text))
    return found


def score_context(evaluation: Any) -> dict[str, Any]:
    """The values of `tagger.html` that come from a protocol's result or from scores by language."""
    scores = getattr(evaluation, "scores", evaluation) or {}
    metrics = getattr(evaluation, "metrics", {})
    return {"scores": scores, "confusions": _confusions(scores), "evaluation": metrics}


def _confusions(scores: Mapping[str, TagScore]) -> dict[str, dict[str, Any]]:
    """For the first languages, the table of the commonest tags, and the commonest mistakes."""
    found = {}
    for language, score in islice(scores.items(), MOST_LANGUAGES):
        counts = np.array(score.confusions)
        gold, wrong = counts.sum(axis=1), counts - np.diag(np.diag(counts))
        tags = _commonest(gold + counts.sum(axis=0))
        worst = np.argsort(-wrong, axis=None, kind="stable")[:_MISTAKES]
        found[language] = {
            "tags": [score.tags[tag] for tag in tags],
            "rows": [
                (score.tags[tag], int(gold[tag]), counts[tag, tags].tolist())
                for tag in tags
                if gold[tag]
            ],
            "mistakes": [
                (score.tags[row], score.tags[column], int(wrong[row, column]))
                for row, column in zip(*np.unravel_index(worst, wrong.shape), strict=True)
                if wrong[row, column]
            ],
        }
    return found


def _commonest(counts: np.ndarray) -> np.ndarray:
    """The tags that a table has room for, in their own order."""
    return np.sort(np.argsort(-counts, kind="stable")[:_MOST_TAGS])


def _sentence(
    sample: Mapping[str, Any], languages: Sequence[str], is_parallel: bool
) -> dict[str, Any]:
    """Each language's (word, tag, set, the set's value). Sets are numbered in reading order."""

    def first_member(aligned: Mapping[str, Any]) -> list[float]:
        return [aligned["members"].get(language, np.inf) for language in languages]

    sets = {
        member: (number, aligned["value"])
        for number, aligned in enumerate(sorted(sample["sets"], key=first_member), 1)
        for member in aligned["members"].items()
    }
    rows = {}
    for language in languages:
        tagged = zip(sample["words"][language], sample["tags"][language], strict=True)
        rows[language] = [
            (word, tag, *sets.get((language, place), (None, None)))
            for place, (word, tag) in enumerate(islice(tagged, _MOST_WORDS))
        ]
    rows = {language: own for language, own in rows.items() if own or is_parallel}
    return {"id": sample["id"], "rows": rows}
