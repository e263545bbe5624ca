"""The topic corpora and gold dictionaries under JAXMUTO_DATA."""

import gzip
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from jaxmuto.topics.priors.word_lists import word_lists

DATA = Path(os.environ.get("JAXMUTO_DATA", "."))
ENCODER = "sentence-transformers/LaBSE"

Records = dict[str, list[dict[str, Any]]]


def records(corpus: str, *languages: str) -> Records:
    """Each language's documents, with their ids and labels."""
    found = {}
    for language in languages:
        with gzip.open(DATA / "topics" / corpus / f"{language}.jsonl.gz") as lines:
            found[language] = list(map(json.loads, lines))
    return found


def disjoint_halves(corpus: str) -> Records:
    """The English side of half the pairs, and the German side of the others."""
    both = records(corpus, "en", "de")
    ids = sorted(own["id"] for own in both["en"])
    english = set(np.random.default_rng(0).permutation(ids)[: len(ids) // 2])
    return {
        language: [one for one in own if (one["id"] in english) == (language == "en")]
        for language, own in both.items()
    }


def gold_pairs(language: str) -> set[tuple[str, str]]:
    """Lower-case translations from English: MUSE's and, for German, Ding's."""
    files = {f"muse/en-{language}.txt.gz": 1} | (
        {"ding/de-en.txt.gz": -1} if language == "de" else {}
    )
    return {
        (a.lower(), b.lower())[::order]  # type: ignore[misc]
        for name, order in files.items()
        for _, pairs in word_lists("gold", DATA / "dictionaries" / name, "utf-8")
        for a, b in pairs
    }
