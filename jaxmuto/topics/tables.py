"""The tables of a topic model, as columns for a data frame or a file."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Float
from pydantic_core import to_json

from jaxmuto.text.files import write_lines
from jaxmuto.text.tables import table_line, write_table
from jaxmuto.topics.lookup import typical_words
from jaxmuto.topics.matching.edges import pair_scores
from jaxmuto.topics.summary import stability

if TYPE_CHECKING:
    from jaxmuto.topics.estimator import MuTo
    from jaxmuto.topics.fitted import DocumentTopics

Columns = dict[str, Any]

_TOP_PAIRS, _TOP_WORDS = 20, 10
_TOPIC_COLUMN = re.compile(r"topic_\d+")
_DIGITS = 7
"""The digits that a float32 holds."""
_BLOCK_CELLS = 1 << 16


def matching_columns(model: MuTo) -> Columns:
    """The pairs, the most confident first. With several later languages, each has its own score."""
    *words, scores = (
        zip(*model.matching, strict=True) if model.matching else [()] * (len(model.languages) + 1)
    )
    columns: Columns = {
        **dict(zip(model.languages, map(list, words), strict=True)),
        "score": list(scores),
    }
    if len(model.languages) > 2:
        rows = model.fitted.pairing.words
        candidates = [own.candidates for own in model.fitted.languages.values()][1:]
        by_language = pair_scores(rows[(rows >= 0).sum(axis=1) > 1], candidates)
        for label, own in zip(model.languages[1:], by_language.T.tolist(), strict=True):
            columns[f"score_{label}"] = [None if math.isnan(score) else score for score in own]
    return columns


def topic_columns(model: MuTo) -> Columns:
    """Each topic's likeliest pairs."""
    rows = [
        (topic, rank, *words, probability)
        for topic in range(len(model.topics))
        for rank, (words, probability) in enumerate(model.top_pairs(topic, _TOP_PAIRS), 1)
    ]
    names = ["topic", "rank", *model.languages, "probability"]
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def summary_columns(model: MuTo) -> Columns:
    """A row for each topic. A language that does not have it gets no words."""
    verdicts, steady = model.sharing, stability(model.fitted)
    columns: Columns = {
        "topic": list(range(len(verdicts))),
        "name": model.topic_names,
        "status": [own.status for own in verdicts],
        "languages": [", ".join(own.languages) for own in verdicts],
    }
    for label, language in model.fitted.languages.items():
        words, top = language.vocabulary.words, typical_words(language, _TOP_WORDS)
        columns[f"words_{label}"] = [
            ", ".join(words[word] for word in own) if label in verdict.languages else ""
            for own, verdict in zip(top, verdicts, strict=True)
        ]
    for label in model.languages:
        columns[f"prevalence_{label}"] = [own.prevalence[label] for own in verdicts]
    for label in model.languages[1:]:
        columns[f"tie_{label}"] = [own.ties.get(label) for own in verdicts]
    columns["stability"] = [None] * len(verdicts) if steady is None else steady.tolist()
    languages = [max(own.prevalence, key=own.prevalence.__getitem__) for own in verdicts]
    best = {label: own.shares.argmax(axis=0) for label, own in model.documents.items()}
    examples = [(model.documents[x], best[x][topic]) for topic, x in enumerate(languages)]
    return columns | {
        "example_language": languages,
        "example_id": [own.ids[row] for own, row in examples],
        "example": [own.excerpts[row] for own, row in examples],
    }


def metadata_columns(documents: Mapping[str, DocumentTopics]) -> Columns:
    """Each document's language and id, and the input's other columns."""
    columns: Columns = {
        "language": [label for label, own in documents.items() for _ in own.ids],
        "id": [id_ for own in documents.values() for id_ in own.ids],
    }
    for name in dict.fromkeys(name for own in documents.values() for name in own.metadata):
        parts = (own.metadata.get(name, [None] * len(own.ids)) for own in documents.values())
        taken = name in columns or _TOPIC_COLUMN.fullmatch(name)
        columns[f"input_{name}" if taken else name] = list(chain.from_iterable(parts))
    return columns


def document_columns(documents: Mapping[str, DocumentTopics]) -> Columns:
    """The metadata, and then the topic proportions."""
    proportions = np.vstack([own.shares for own in documents.values()])
    return metadata_columns(documents) | {f"topic_{k}": own for k, own in enumerate(proportions.T)}


TABLES: dict[str, Callable[[MuTo], Columns]] = {
    "summary": summary_columns,
    "topics": topic_columns,
    "matching": matching_columns,
    "documents": lambda model: document_columns(model.documents),
}


def write_tables(folder: Path, model: MuTo) -> None:
    """A run's tables."""
    for name in ("summary", "topics", "matching"):
        _write_columns(folder / f"{name}.tsv", TABLES[name](model))
    _write_columns(folder / "metadata.tsv", metadata_columns(model.documents), digits=15)
    write_documents(folder / "documents.tsv", model.documents)


def _write_columns(path: Path, columns: Columns, digits: int = _DIGITS) -> None:
    def cell(value: Any) -> Any:
        return "" if value is None else f"{value:.{digits}g}" if isinstance(value, float) else value

    write_table(
        path, list(columns), (map(cell, row) for row in zip(*columns.values(), strict=True))
    )


def write_documents(path: Path, documents: Mapping[str, DocumentTopics]) -> None:
    """Each document's topic proportions, in input order."""
    topics = next(iter(documents.values())).shares.shape[1]
    header = table_line(["language", "id", *(f"topic_{topic}" for topic in range(topics))])
    lines = (
        f"{table_line((language, id_))}\t{cells}"
        for language, own in documents.items()
        for id_, cells in zip(own.ids, _proportion_cells(own.shares), strict=True)
    )
    write_lines(path, chain([header], lines))


def _proportion_cells(proportions: Float[np.ndarray, "documents topics"]) -> Iterator[str]:
    """Each row's cells, joined. pydantic's JSON writer prints floats far faster than Python."""
    rows = _BLOCK_CELLS // proportions.shape[1]
    for start in range(0, len(proportions), rows):
        block = proportions[start : start + rows].astype(float)
        scales = 10 ** (_DIGITS - 1 - np.floor(np.log10(block, where=block > 0, out=0 * block)))
        nested = to_json((np.rint(block * scales) / scales).tolist()).decode()
        yield from nested[2:-2].replace(",", "\t").split("]\t[")
