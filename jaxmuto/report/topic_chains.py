"""Which topics are shared, and how far the chains, or the runs, of a topic model agree."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, get_args

import numpy as np
from jaxtyping import Float

from jaxmuto.report import verdicts
from jaxmuto.report.metrics import Metrics, codes_of
from jaxmuto.sampling.diagnostics import align
from jaxmuto.topics import summary
from jaxmuto.topics.estimator import MuTo

LEANING = 2
"""A topic leans to a language where it is this many times as prevalent as in any other."""

Rows = tuple[list[Any], Float[np.ndarray, "_rows _keys"]]
"""A table with a key for each column, by which it is laid beside another run's."""


def topic_chains(model: MuTo) -> Metrics:
    sharing: dict[str, list[int]] = {status: [] for status in get_args(summary.Status)}
    leaning: dict[str, list[int]] = {label: [] for label in model.languages}
    for topic, own in enumerate(model.sharing):
        sharing[own.status].append(topic)
        label, times = lean(own)
        if times >= LEANING:
            leaning[label].append(topic)
    metrics = {"topic_sharing": sharing, "topic_leaning": leaning}
    if (stability := summary.stability(model.fitted)) is None:
        return metrics | {"topic_stability": None, "topic_grades": None}
    values = stability.round(4).tolist()
    grades = list(map(verdicts.grade, values))
    return metrics | {
        "topic_stability": values,
        "topic_grades": {name: grades.count(name) for name in verdicts.GRADES},
    }


def lean(topic: summary.Sharing) -> tuple[str, float]:
    """The language with most of a topic, and how many times as much it has as the next."""
    *_, (second, _), (most, label) = sorted((x, label) for label, x in topic.prevalence.items())
    return label, most / max(second, 1e-9)


def topic_runs(models: Sequence[MuTo], text: Mapping[str, Any]) -> dict[str, list[float | None]]:
    matchings, tables = list(map(_links, models)), list(map(_topic_words, models))
    return {
        "matching_agreement": [_shared_links(*two) for two in combinations(matchings, 2)],
        "topic_stability": [_topic_stability(*two) for two in combinations(tables, 2)],
    }


def _links(model: MuTo) -> dict[frozenset[str], set[frozenset[tuple[str, str]]]]:
    """The matched words of each pair of languages, whichever language came first."""
    codes, pairs = codes_of(model), model.pairs
    return {
        frozenset((codes[0], codes[other])): {
            frozenset(((codes[0], pair[0]), (codes[other], pair[other])))
            for pair in pairs
            if pair[0] and pair[other]
        }
        for other in range(1, len(codes))
    }


def _shared_links(first: Mapping[Any, set[Any]], second: Mapping[Any, set[Any]]) -> float | None:
    """The part of the smaller matching that is in the other too."""
    both = [(first[languages], second[languages]) for languages in first.keys() & second.keys()]
    smaller = sum(min(len(a), len(b)) for a, b in both)
    return sum(len(a & b) for a, b in both) / smaller if smaller else None


def _topic_words(model: MuTo) -> Rows:
    """Topics over words, not pairs, so that runs with different matchings can be compared."""
    languages = model.fitted.languages.values()
    keys = [
        (code, word)
        for code, own in zip(codes_of(model), languages, strict=True)
        for word in own.vocabulary.words
    ]
    return keys, np.concatenate([own.word_topics for own in languages]).T


def _topic_stability(first: Rows, second: Rows) -> float | None:
    tables = _common_columns(first, second)
    if not tables[0].size:
        return None
    topics = (own / np.maximum(own.sum(axis=1, keepdims=True), 1e-30) for own in tables)
    # Where one run has more topics, those left without a partner count as 0.
    return float(align(*topics).stability.sum() / max(map(len, tables)))


def _common_columns(first: Rows, second: Rows) -> tuple[np.ndarray, np.ndarray]:
    places = {key: place for place, key in enumerate(second[0])}
    own = [place for place, key in enumerate(first[0]) if key in places]
    return first[1][:, own], second[1][:, [places[first[0][place]] for place in own]]
