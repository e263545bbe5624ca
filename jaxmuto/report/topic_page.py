"""What the report shows of a topic model. Every list is cut to a size that a page can hold."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.report.verdicts import grade
from jaxmuto.report.wording import MOST_LANGUAGES, clip, omissions

if TYPE_CHECKING:
    from jaxmuto.topics.estimator import MuTo
    from jaxmuto.topics.fitted import DocumentTopics, Language

_MOST_COLUMNS = 2000
"""Topics times languages."""
_ROOMY_COLUMNS = 600
_MOST_MATCHED_WORDS = 100_000
_BLOCK = 256


def topic_context(model: "MuTo", chains: Mapping[str, Any]) -> dict[str, Any]:
    """The values of `topics.html`."""
    stability = chains["topic_stability"]
    languages = list(model.fitted.languages.values())[:MOST_LANGUAGES]
    pairs = [pair[:MOST_LANGUAGES] for pair in model.pairs]
    topics = model.topics[: _MOST_COLUMNS // len(languages)]
    rows, documents = (8, 3) if len(topics) * len(languages) <= _ROOMY_COLUMNS else (5, 1)

    uses = np.stack([own.documents.tokens.astype("f4") @ own.documents.shares for own in languages])
    shares = uses / np.maximum(uses.sum(axis=1, keepdims=True), 1e-30)
    top_documents = [_documents(own.documents, len(topics), documents) for own in languages]
    if model.settings.method == "union":  # Its pairs are single words, with no side to stand by.
        tables = _word_tables(languages, len(topics), rows)
    else:
        tables = [
            [(pairs[pair], float(topic[pair])) for pair in top]
            for topic, top in zip(topics, top_rows(topics.T, rows), strict=True)
        ]
    cards = [
        {
            "number": number,
            "shares": shares[:, number].tolist(),
            "rows": table,
            "documents": [own[number] for own in top_documents],
            "stability": stability[number] if stability else None,
            "grade": grade(stability[number]) if stability else None,
        }
        for number, table in enumerate(tables)
    ]

    matched = np.flatnonzero((model.fitted.pairing.words >= 0).sum(axis=1) > 1)
    listed = matched[: _MOST_MATCHED_WORDS // len(languages)].tolist()
    scores, homes = model.fitted.scores.tolist(), _home_topics(model, uses.sum(axis=0))
    return {
        "cards": cards,
        "topics": len(model.topics),
        "documents": sum(len(own.ids) for own in model.documents.values()),
        "matched": len(matched),
        "matching": [[*map(clip, pairs[i]), round(scores[i], 3), homes[i]] for i in listed],
        "warnings": _warnings(model),
        "omissions": omissions(
            topics=(len(topics), len(model.topics)),
            pairs=(len(listed), len(matched)),
            languages=(len(languages), len(model.languages)),
        ),
    }


def topic_score_context(evaluation: Any) -> dict[str, Any]:
    """The values of `topics.html` that come from a protocol's result or from metrics by name."""
    return {"evaluation": getattr(evaluation, "metrics", evaluation) or {}}


def top_rows(table: Float[np.ndarray, "rows columns"], count: int) -> list[Int[np.ndarray, " top"]]:
    """Each column's largest rows, the earlier first in a tie, in one pass over the table.

    They lie in the blocks of rows whose maxima are largest, so only those are sorted.
    """
    maxima = [table[start : start + _BLOCK].max(axis=0) for start in range(0, len(table), _BLOCK)]
    blocks = np.sort(np.argsort(-np.array(maxima), axis=0, kind="stable")[:count], axis=0)
    found = []
    for column, own in enumerate(blocks.T):
        rows = (own[:, None] * _BLOCK + np.arange(_BLOCK)).ravel()
        rows = rows[rows < len(table)]
        found.append(rows[np.argsort(-table[rows, column], kind="stable")[:count]])
    return found


def _documents(documents: "DocumentTopics", topics: int, count: int) -> list[list[tuple[Any, ...]]]:
    return [
        [
            (documents.ids[row], float(documents.shares[row, topic]), documents.excerpts[row])
            for row in top
            if documents.tokens[row]
        ]
        for topic, top in enumerate(top_rows(documents.shares[:, :topics], count))
    ]


def _word_tables(languages: Sequence["Language"], topics: int, count: int) -> list[list[Any]]:
    """For each topic, rows of each language's commonest word, its next commonest, and so on."""
    columns = [
        [
            [own.vocabulary.words[word] for word in top] + [""] * (count - len(top))
            for top in top_rows(own.word_topics[:, :topics], count)
        ]
        for own in languages
    ]
    return [[(row, None) for row in zip(*own, strict=True)] for own in zip(*columns, strict=True)]


def _home_topics(model: "MuTo", sizes: Float[np.ndarray, " topics"]) -> list[int]:
    """The topic that holds most of each pair's tokens."""
    most, homes = np.zeros(model.topics.shape[1], np.float32), np.zeros(model.topics.shape[1], int)
    for number, (topic, size) in enumerate(zip(model.topics, sizes, strict=True)):
        tokens = topic * size
        homes[tokens > most] = number
        np.maximum(most, tokens, out=most)
    return homes.tolist()


def _warnings(model: "MuTo") -> list[str]:
    found = []
    for label, own in model.metrics["languages"].items():
        if own.get("weak"):
            found.append(
                f"Too little ties {model.languages[0]} and {label} together ({own['seed_pairs']:,} "
                "seed pairs), so their matching is unreliable. Supply a dictionary, aligned "
                "sentences or some pinned pairs."
            )
        if own["empty_documents"]:
            found.append(
                f"{own['empty_documents']:,} of the {own['documents']:,} {label} documents are "
                "empty or hold no matched word. They have the prior's shares."
            )
    return found
