"""The tables of a topic model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Float
from pydantic_core import to_json

from jaxmuto.text.files import write_lines
from jaxmuto.text.tables import table_line, write_table

if TYPE_CHECKING:
    from jaxmuto.topics.estimator import MuTo
    from jaxmuto.topics.fitted import DocumentTopics

_TOP_PAIRS = 20
_DIGITS = 7
"""The digits that a float32 holds."""
_BLOCK_CELLS = 1 << 16


def write_tables(folder: Path, model: MuTo) -> None:
    """A run's tables: the matching, each topic's likeliest pairs, and the documents' shares."""
    matching = ((*words, f"{score:.{_DIGITS}g}") for *words, score in model.matching)
    write_table(folder / "matching.tsv", [*model.languages, "score"], matching)
    pairs = (
        (topic, rank, *words, f"{probability:.{_DIGITS}g}")
        for topic in range(len(model.topics))
        for rank, (words, probability) in enumerate(model.top_pairs(topic, _TOP_PAIRS), 1)
    )
    write_table(folder / "topics.tsv", ["topic", "rank", *model.languages, "probability"], pairs)
    write_documents(folder / "documents.tsv", model.documents)


def write_documents(path: Path, documents: Mapping[str, DocumentTopics]) -> None:
    """Each document's topic shares, in input order."""
    topics = next(iter(documents.values())).shares.shape[1]
    header = table_line(["language", "id", *(f"topic_{topic}" for topic in range(topics))])
    lines = (
        f"{table_line((language, id_))}\t{shares}"
        for language, own in documents.items()
        for id_, shares in zip(own.ids, _share_cells(own.shares), strict=True)
    )
    write_lines(path, chain([header], lines))


def _share_cells(shares: Float[np.ndarray, "documents topics"]) -> Iterator[str]:
    """Each row's cells, joined. pydantic's JSON writer prints floats far faster than Python."""
    rows = _BLOCK_CELLS // shares.shape[1]
    for start in range(0, len(shares), rows):
        block = shares[start : start + rows].astype(float)
        scales = 10 ** (_DIGITS - 1 - np.floor(np.log10(block, where=block > 0, out=0 * block)))
        nested = to_json((np.rint(block * scales) / scales).tolist()).decode()
        yield from nested[2:-2].replace(",", "\t").split("]\t[")
