"""Compare the chains of one fit, or independent fits, as figures and in plain words."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Float

from jaxmuto.errors import InputError
from jaxmuto.report import verdicts
from jaxmuto.report.models import Model, is_tagger
from jaxmuto.sampling.diagnostics import align, effective_sample_size, split_r_hat
from jaxmuto.text.languages import language_code

if TYPE_CHECKING:
    from jaxmuto.tagging.estimator import Tagger
    from jaxmuto.text.treebank import SentenceSource
    from jaxmuto.topics.estimator import MuTo

Figures = dict[str, Any]
Rows = tuple[list[Any], Float[np.ndarray, "rows keys"]]
"""A table with a key for each column, by which it is laid beside another run's."""


def burn_in(model: Model) -> int:
    """The sweeps that diagnostics leave out: the first half, which holds every warm start."""
    return int(model.trace_sweeps[-1]) // 2


def compare_chains(model: Model) -> Figures:
    """How far a fit's chains agree, as JSON values. What cannot be measured is None."""
    parts = _tagger_chains(model) if is_tagger(model) else _topic_chains(model)
    kept = model.trace_sweeps > burn_in(model)
    figures = {
        "chains": len(next(iter(model.trace.values()))),
        "points": int(kept.sum()),
        "traces": {name: _trace(values[:, kept]) for name, values in model.trace.items()},
        **parts,
    }
    return figures | verdicts.of_chains(figures)


def compare_runs(
    models: Sequence[Model], text: "Mapping[str, SentenceSource] | None" = None
) -> Figures:
    """How far independent fits of one kind agree: the mean and the least over all pairs of them.

    Taggers are compared token by token on `text`, sentences by language, if it is given.
    """
    taggers = [model for model in models if is_tagger(model)]
    topic_models = [model for model in models if not is_tagger(model)]
    if taggers and topic_models:
        raise InputError("topic models and taggers cannot be compared with each other")
    found = _tagger_runs(taggers, text or {}) if taggers else _topic_runs(topic_models)
    figures: Figures = {"runs": len(models)}
    for name, between in found.items():
        values = [value for value in between if value is not None]
        figures[name] = {"mean": _mean(values), "least": _mean([min(values)])} if values else None
    return figures | {"verdict": verdicts.of_runs(figures)}


def _trace(draws: Float[np.ndarray, "chains points"]) -> Figures:
    return {
        "mean": _mean(draws),
        "r_hat": _rounded(split_r_hat(draws)),
        "effective_sample_size": _rounded(effective_sample_size(draws)),
    }


def _topic_chains(model: "MuTo") -> Figures:
    own, *others = model.fitted.chain_topics
    if not others:
        return {"topic_stability": None, "topic_grades": None}
    stability = np.mean([align(own, other).stability for other in others], axis=0).round(4)
    grades = list(map(verdicts.grade, stability))
    return {
        "topic_stability": stability.tolist(),
        "topic_grades": {name: grades.count(name) for name in verdicts.GRADES},
    }


def _tagger_chains(model: "Tagger") -> Figures:
    chains, values = model.superlingual_usage.shape
    between = model.chain_agreement[np.triu_indices(chains, 1)]
    figures: Figures = {"tag_agreement": _mean(between), "value_stability": None}
    if chains > 1 and values and model.superlingual_usage[0].any():
        # A value is its tags in all languages. Weighed by its sets, a large value finds a large
        # partner, and not a stray one that happens to hold the same tags.
        shares = model.superlingual.reshape(chains, values, -1)
        shares = shares / np.maximum(shares.sum(axis=2, keepdims=True), 1)
        own, *others = shares * model.superlingual_usage[:, :, None]
        overlaps = [
            np.minimum(shares[0], shares[chain, align(own, other).second]).sum(axis=1)
            for chain, other in enumerate(others, 1)
        ]
        used = zip(np.mean(overlaps, axis=0).tolist(), model.superlingual_usage[0], strict=True)
        figures["value_stability"] = [_rounded(value) if sets else None for value, sets in used]
    return figures


def _topic_runs(models: Sequence["MuTo"]) -> dict[str, list[float | None]]:
    matchings, tables = list(map(_links, models)), list(map(_topic_words, models))
    return {
        "matching_agreement": [_shared_links(*two) for two in combinations(matchings, 2)],
        "topic_stability": [_topic_stability(*two) for two in combinations(tables, 2)],
    }


def _links(model: "MuTo") -> dict[frozenset[str], set[frozenset[tuple[str, str]]]]:
    """The matched words of each pair of languages, whichever language came first."""
    codes, pairs = _codes(model), model.pairs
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
        for code, own in zip(_codes(model), languages, strict=True)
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


def _tagger_runs(
    models: Sequence["Tagger"], text: "Mapping[str, SentenceSource]"
) -> dict[str, list[float | None]]:
    tables = list(map(_word_tags, models))
    found = {"word_tag_overlap": [_word_tag_overlap(*two) for two in combinations(tables, 2)]}
    if text:
        read = {language: models[0].read(source, language) for language, source in text.items()}
        taggings = [
            np.array([t for name in read for tags in model.predict(read[name], name) for t in tags])
            for model in models
        ]
        found["tag_agreement"] = [_mean(100 * (a == b)) for a, b in combinations(taggings, 2)]
    return found


def _word_tags(model: "Tagger") -> dict[tuple[str, str], dict[str, float]]:
    """How often each word had each tag in the training text."""
    table: dict[tuple[str, str], dict[str, float]] = {}
    for code, hmm in zip(_codes(model), model.hmms.values(), strict=True):
        counts, vocabulary = hmm.emitted[:, 1:], hmm.vocabulary
        for word, tag in np.argwhere(counts).tolist():
            own = table.setdefault((code, vocabulary.words[word]), {})
            own[vocabulary.tags[tag]] = float(counts[word, tag])
    return table


def _word_tag_overlap(
    first: Mapping[Any, dict[str, float]], second: Mapping[Any, dict[str, float]]
) -> float | None:
    """The overlap of each common word's two distributions over tags, weighed by its tokens."""
    shared = tokens = 0.0
    for word, a in first.items():
        if b := second.get(word):
            total_a, total_b = sum(a.values()), sum(b.values())
            overlap = sum(min(a[tag] / total_a, b.get(tag, 0) / total_b) for tag in a)
            shared += overlap * (total_a + total_b)
            tokens += total_a + total_b
    return shared / tokens if tokens else None


def _common_columns(first: Rows, second: Rows) -> tuple[np.ndarray, np.ndarray]:
    places = {key: place for place, key in enumerate(second[0])}
    own = [place for place, key in enumerate(first[0]) if key in places]
    return first[1][:, own], second[1][:, [places[first[0][place]] for place in own]]


def _codes(model: Model) -> list[str]:
    """Names by which `EN` and `eng` are one language, unless a model has both."""
    codes = list(map(language_code, model.languages))
    return codes if len(set(codes)) == len(codes) else model.languages


def _mean(values: Any) -> float | None:
    return _rounded(np.mean(values, dtype=float)) if np.size(values) else None


def _rounded(value: float | None) -> float | None:
    return None if value is None or not np.isfinite(value) else round(float(value), 4)
