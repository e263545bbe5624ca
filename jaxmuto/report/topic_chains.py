"""How far the chains, or the runs, of a topic model agree."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Float

from jaxmuto.report import verdicts
from jaxmuto.report.summaries import Metrics, codes_of
from jaxmuto.sampling.diagnostics import align

if TYPE_CHECKING:
    from jaxmuto.topics.estimator import MuTo

Rows = tuple[list[Any], Float[np.ndarray, "rows keys"]]
"""A table with a key for each column, by which it is laid beside another run's."""


def topic_chains(model: "MuTo") -> Metrics:
    own, *others = model.fitted.chain_topics
    if not others:
        return {"topic_stability": None, "topic_grades": None}
    stability = np.mean([align(own, other).stability for other in others], axis=0).round(4)
    grades = list(map(verdicts.grade, stability))
    return {
        "topic_stability": stability.tolist(),
        "topic_grades": {name: grades.count(name) for name in verdicts.GRADES},
    }


def topic_runs(models: Sequence["MuTo"], text: Mapping[str, Any]) -> dict[str, list[float | None]]:
    matchings, tables = list(map(_links, models)), list(map(_topic_words, models))
    return {
        "matching_agreement": [_shared_links(*two) for two in combinations(matchings, 2)],
        "topic_stability": [_topic_stability(*two) for two in combinations(tables, 2)],
    }


def _links(model: "MuTo") -> dict[frozenset[str], set[frozenset[tuple[str, str]]]]:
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
    """The share of the smaller matching that is in the other too."""
    both = [(first[languages], second[languages]) for languages in first.keys() & second.keys()]
    smaller = sum(min(len(a), len(b)) for a, b in both)
    return sum(len(a & b) for a, b in both) / smaller if smaller else None


def _topic_words(model: "MuTo") -> Rows:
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
    shares = (own / np.maximum(own.sum(axis=1, keepdims=True), 1e-30) for own in tables)
    # Where one run has more topics, those left without a partner count as 0.
    return float(align(*shares).stability.sum() / max(map(len, tables)))


def _common_columns(first: Rows, second: Rows) -> tuple[np.ndarray, np.ndarray]:
    places = {key: place for place, key in enumerate(second[0])}
    own = [place for place, key in enumerate(first[0]) if key in places]
    return first[1][:, own], second[1][:, [places[first[0][place]] for place in own]]
