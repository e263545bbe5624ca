"""The aligned sets of a fit: as given, from given links, or from the aligner's."""

from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from jax.sharding import Mesh
from jaxtyping import Int

from jaxmuto.errors import InputError
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.tagging.alignment.pairs import Links, align_all
from jaxmuto.tagging.alignment.sets import aligned_sets
from jaxmuto.tagging.inputs.sentences import parallel_lengths
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.text.languages import find_language
from jaxmuto.text.links import read_links
from jaxmuto.text.parallel import ParallelText
from jaxmuto.text.sources import as_path

Sets = Int[np.ndarray, "_ languages"]
"""Each member's index among its language's tokens, or -1."""
LinkSources = Mapping[tuple[str, str], str | Path | Links]


def find_sets(
    text: ParallelText,
    settings: TagSettings,
    links: LinkSources | None,
    sets: Sets | None,
    mesh: Mesh,
    monitor: Monitor | None,
    alignments: MutableMapping[Any, Any] | None = None,
) -> Sets:
    """The aligned sets that the method needs: as given, from the given links, or by aligning.

    `alignments` keeps the aligner's sets by their text, for other fits.
    """
    if links and sets is not None:
        raise InputError("give links or aligned sets, not both")
    if not settings.aligns or len(text.sentences) == 1 or not text.ids:
        if links or sets is not None:
            raise InputError("method 'monolingual', or a single language, uses no word links")
        return np.zeros((0, len(text.sentences)), np.int32)
    if sets is not None:
        sets = _checked_sets(sets, text)
    elif links:
        sets = aligned_sets(text, _given_links(text, links, settings))
    elif alignments is None:
        sets = aligned_sets(text, align_all(text, mesh, monitor))
    else:
        key = tuple((name, *map(tuple, own)) for name, own in text.sentences.items())
        if key not in alignments:
            alignments[key] = aligned_sets(text, align_all(text, mesh, monitor))
        sets = alignments[key]
    return _without_crossings(sets) if settings.method == "merged" else sets


def _given_links(
    text: ParallelText, sources: LinkSources, settings: TagSettings
) -> dict[tuple[str, str], Links]:
    lengths = dict(zip(text.sentences, parallel_lengths(text.sentences.values()), strict=True))
    links: dict[tuple[str, str], Links] = {}
    for labels, source in sources.items():
        if isinstance(labels, str) or len(labels) != 2:
            raise InputError(f"links go under a pair of languages, not under {labels!r}")
        first, second = (find_language(label, lengths) for label in labels)
        if first == second or {(first, second), (second, first)} & links.keys():
            raise InputError(f"links for {first}-{second}: give each pair of two languages once")
        if path := as_path(source):
            rows = read_links(path, lengths[first], lengths[second], settings.encoding)
        else:
            rows = _integer_rows(source, 3, f"links for {first}-{second}", "sentence, i and j")
            at = rows[:, 0].clip(0, len(text.ids) - 1)
            limit = np.stack([at + 1, lengths[first][at], lengths[second][at]], axis=1)
            if ((rows < 0) | (rows >= limit)).any():
                raise InputError(f"a link for {first}-{second} is outside its sentences")
        links[first, second] = rows
    return links


def _integer_rows(rows: Any, width: int, name: str, columns: str) -> Int[np.ndarray, "rows width"]:
    with suppress(ValueError):  # Rows of unequal lengths.
        table = np.asarray(rows)
        if not table.size or (table.shape[1:] == (width,) and table.dtype.kind in "iu"):
            return table.astype(np.int64).reshape(-1, width)
    raise InputError(f"{name} must be integers in {width} columns: {columns}")


def _checked_sets(given: Any, text: ParallelText) -> Sets:
    """The given sets that have two members or more."""
    lengths = parallel_lengths(text.sentences.values())
    sets = _integer_rows(given, len(lengths), "aligned sets", "one a language")
    sets = sets[(sets >= 0).sum(1) > 1]
    columns = zip(lengths.cumsum(1), sets.T, strict=True)
    sentence = np.stack([np.searchsorted(ends, own, "right") for ends, own in columns], axis=1)
    if (
        (sets >= lengths.sum(1)).any()
        or ((sets >= 0) & (sentence != sentence.max(1, keepdims=True))).any()
        or any(np.bincount(own[own >= 0]).max(initial=0) > 1 for own in sets.T)
    ):
        raise InputError("aligned sets must each lie within one sentence, and share no token")
    return sets


def _without_crossings(pairs: Sets) -> Sets:
    """Drop, from left to right, each link that crosses an earlier one (Snyder et al. 2008)."""
    pairs = pairs[np.argsort(pairs[:, 0])]
    return pairs[pairs[:, 1] == np.maximum.accumulate(pairs[:, 1])]
