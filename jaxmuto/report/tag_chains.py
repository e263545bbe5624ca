"""How far the chains, or the runs, of a tagger agree."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from jaxmuto.report.metrics import Metrics, codes_of, rounded, rounded_mean
from jaxmuto.sampling.diagnostics import align
from jaxmuto.tagging.estimator import Tagger
from jaxmuto.text.treebank import SentenceSource


def tagger_chains(model: Tagger) -> Metrics:
    chains, values = model.superlingual_usage.shape
    between = model.chain_agreement[np.triu_indices(chains, 1)]
    metrics: Metrics = {"tag_agreement": rounded_mean(between), "value_stability": None}
    languages = model.metrics["languages"].values()
    metrics["sampled_tokens"] = sum(x["tokens"] - x.get("tagged_tokens", 0) for x in languages)
    if chains > 1 and values and model.superlingual_usage[0].any():
        # A value is its tags in all languages. Weighed by its sets, a large value finds a large
        # partner, and not a stray one that happens to hold the same tags.
        proportions = model.superlingual.reshape(chains, values, -1)
        proportions = proportions / np.maximum(proportions.sum(axis=2, keepdims=True), 1)
        own, *others = proportions * model.superlingual_usage[:, :, None]
        overlaps = [
            np.minimum(proportions[0], proportions[chain, align(own, other).second]).sum(axis=1)
            for chain, other in enumerate(others, 1)
        ]
        used = zip(np.mean(overlaps, axis=0).tolist(), model.superlingual_usage[0], strict=True)
        metrics["value_stability"] = [rounded(value) if sets else None for value, sets in used]
    return metrics


def tagger_runs(
    models: Sequence[Tagger], text: Mapping[str, SentenceSource]
) -> dict[str, list[float | None]]:
    tables = list(map(_word_tags, models))
    found = {"word_tag_overlap": [_word_tag_overlap(*two) for two in combinations(tables, 2)]}
    if text:
        read = {language: models[0].read(source, language) for language, source in text.items()}
        taggings = [
            np.array([t for name in read for tags in model.predict(read[name], name) for t in tags])
            for model in models
        ]
        found["tag_agreement"] = [
            rounded_mean(100 * (a == b)) for a, b in combinations(taggings, 2)
        ]
    return found


def _word_tags(model: Tagger) -> dict[tuple[str, str], dict[str, float]]:
    """How often each word had each tag in the training text."""
    table: dict[tuple[str, str], dict[str, float]] = {}
    for code, hmm in zip(codes_of(model), model.hmms.values(), strict=True):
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
