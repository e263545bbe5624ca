"""What the report shows of a topic model. Every list is cut to a size that a page can hold."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.report.topic_chains import LEANING, lean
from jaxmuto.report.verdicts import grade
from jaxmuto.report.wording import MOST_LANGUAGES, clip, omissions
from jaxmuto.text.tables import table_line
from jaxmuto.topics.estimator import MuTo
from jaxmuto.topics.fitted import DocumentTopics, Language
from jaxmuto.topics.lookup import typical_words
from jaxmuto.topics.summary import Sharing
from jaxmuto.topics.tables import matching_columns


class Room(NamedTuple):
    """What a topic shows of each language."""

    rows: int
    documents: int
    searched_words: int


_ROOMY, _TIGHT = Room(10, 3, 60), Room(5, 1, 20)
_ROOMY_COLUMNS, _MOST_COLUMNS = 600, 2000
"""Topics times languages."""
_MOST_MATCHED_WORDS = 100_000
_SEARCHED_PART = 0.1
"""A word that is not shown finds a topic only if that has this part of its tokens."""
_BLOCK = 256


def topic_context(model: MuTo, chains: Mapping[str, Any]) -> dict[str, Any]:
    """The values of `topics.html`."""
    languages = dict(list(model.fitted.languages.items())[:MOST_LANGUAGES])
    count = min(len(model.topics), _MOST_COLUMNS // len(languages))
    room = _ROOMY if count * len(languages) <= _ROOMY_COLUMNS else _TIGHT
    sharing, pairs, names = model.sharing[:count], model.pairs, model.topic_names
    stability = chains["topic_stability"] or [None] * count
    sides = [_sides(label, own, sharing, room) for label, own in languages.items()]
    cards = []
    for number, top in enumerate(top_rows(model.topics[:count].T, room.rows)):
        own, (most, times) = sharing[number], lean(sharing[number])
        cards.append(
            {
                "number": number,
                "name": clip(names[number]),
                "status": own.status,
                "languages": own.languages,
                "tied": [model.languages[0], *own.tied] if own.status == "partly shared" else [],
                "prevalence": float(np.mean(list(own.prevalence.values()))),
                "lean": times,
                "leans_to": most if times >= LEANING else None,
                "stability": stability[number],
                "grade": None if stability[number] is None else grade(stability[number]),
                "sides": [side[number] for side in sides],
                "pairs": [(pairs[i][:MOST_LANGUAGES], float(model.topics[number, i])) for i in top],
            }
        )
    matching, matched = _matching(model)
    return {
        "cards": cards,
        "roomy": room is _ROOMY,
        "is_tested": model.fitted.ties is not None,
        "topics": len(model.topics),
        "documents": sum(len(own.ids) for own in model.documents.values()),
        "dictionary_pairs": sum(len(own.dictionary) for own in model.fitted.languages.values()),
        "matched": matched,
        "data": {"matching": matching, **_table(cards, list(languages))},
        "omissions": omissions(
            topics=(count, len(model.topics)),
            pairs=(len(matching), matched),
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


def _sides(
    label: str, language: Language, sharing: Sequence[Sharing], room: Room
) -> list[dict[str, Any]]:
    """One language's side of each topic. It has no words in a topic that it lacks."""
    words, uses = language.vocabulary.words, language.word_topics
    tops = typical_words(language, room.searched_words, slice(len(sharing)))
    parts = uses[tops, np.arange(len(tops))[:, None]] / uses.sum(axis=1)[tops]
    documents = _documents(language.documents, len(sharing), room.documents)
    sides = []
    for own, top, part, best in zip(sharing, tops, parts, documents, strict=True):
        side = {"label": label, "prevalence": own.prevalence[label], "words": [], "documents": []}
        if label in own.languages:
            more = top[room.rows :][part[room.rows :] >= _SEARCHED_PART]
            side |= {
                "words": [clip(words[word]) for word in top[: room.rows]],
                "more_words": [clip(words[word]) for word in more],
                "documents": best,
                "tie": own.ties.get(label) if len(own.languages) > 1 else None,
                "is_tied": label in own.tied,
            }
        sides.append(side)
    return sides


def _documents(documents: DocumentTopics, topics: int, count: int) -> list[list[tuple[Any, ...]]]:
    proportions = documents.proportions
    return [
        [
            (documents.ids[row], float(proportions[row, topic]), documents.excerpts[row])
            for row in top
            if documents.tokens[row]
        ]
        for topic, top in enumerate(top_rows(proportions[:, :topics], count))
    ]


def _table(cards: Sequence[Mapping[str, Any]], labels: Sequence[str]) -> dict[str, Any]:
    """The table to take away, under its header: as it reads, and as cells for a spreadsheet."""
    columns = {"topic": [card["number"] for card in cards]}
    columns["name"] = [card["name"] for card in cards]
    columns["status"] = [
        card["status"] + f" ({', '.join(card['tied'])})" * bool(card["tied"]) for card in cards
    ]
    for place, label in enumerate(labels):
        sides = [card["sides"][place] for card in cards]
        columns[f"{label} %"] = [f"{100 * side['prevalence']:.1f}" for side in sides]
        columns[f"{label} words"] = [", ".join(side["words"]) for side in sides]
    columns["stability"] = [f"{card['stability']:.2f}" if card["grade"] else "" for card in cards]
    filled = [[name, *map(str, own)] for name, own in columns.items() if any(x != "" for x in own)]
    rows = list(zip(*filled, strict=True))
    return {"table": rows, "cells": [[table_line([cell]) for cell in row] for row in rows]}


def _matching(model: MuTo) -> tuple[list[Any], int]:
    """The first pairs, each as [words, their own scores, score, topic], and the number of all."""
    columns, labels = matching_columns(model), model.languages[:MOST_LANGUAGES]
    room = _MOST_MATCHED_WORDS // len(labels)
    scores = [columns[f"score_{label}"] for label in labels[1:] if len(labels) > 2]
    matched = np.flatnonzero((model.fitted.pairing.words >= 0).sum(axis=1) > 1)
    rows = [
        [
            [clip(columns[label][row]) for label in labels],
            [own[row] and round(own[row], 2) for own in scores],
            round(columns["score"][row], 2),
            home,
        ]
        for row, home in enumerate(_home_topics(model)[matched[:room]].tolist())
    ]
    return rows, len(matched)


def _home_topics(model: MuTo) -> Int[np.ndarray, " pairs"]:
    """The topic that holds most of each pair's tokens."""
    sizes = sum(own.tokens.astype("f4") @ own.proportions for own in model.documents.values())
    most, homes = np.zeros(model.topics.shape[1], np.float32), np.zeros(model.topics.shape[1], int)
    for number, (topic, size) in enumerate(zip(model.topics, np.asarray(sizes), strict=True)):
        tokens = topic * size
        homes[tokens > most] = number
        np.maximum(most, tokens, out=most)
    return homes
