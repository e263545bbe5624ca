"""The tables of a topic model."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from jaxmuto.text.tables import write_table

if TYPE_CHECKING:
    from jaxmuto.topics.estimator import MuTo
    from jaxmuto.topics.fitted import DocumentTopics

TOP_WORDS = 20


def write_matching(path: Path, model: MuTo) -> None:
    """Each language's word and the score, the most confident pair first."""
    rows = ((*words, _short(score)) for *words, score in model.matching)
    write_table(path, [*model.languages, "score"], rows)


def write_documents(path: Path, documents: Mapping[str, DocumentTopics]) -> None:
    """Each document's topic shares, in input order."""
    topics = next(iter(documents.values())).shares.shape[1]
    rows = (
        (language, id_, *map(_short, shares.tolist()))
        for language, own in documents.items()
        for id_, shares in zip(own.ids, own.shares, strict=True)
    )
    write_table(path, ["language", "id", *(f"topic_{topic}" for topic in range(topics))], rows)


def write_topics(path: Path, model: MuTo) -> None:
    """Each topic's likeliest pairs, with their probabilities."""
    rows = (
        (topic, rank, *words, _short(probability))
        for topic in range(len(model.topics))
        for rank, (words, probability) in enumerate(model.top_pairs(topic, TOP_WORDS), 1)
    )
    write_table(path, ["topic", "rank", *model.languages, "probability"], rows)


def _short(number: float) -> str:
    """The digits that a float32 holds."""
    return f"{number:.7g}"
