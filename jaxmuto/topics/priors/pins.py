"""Pairs that the user pins or forbids, as edges of the matchings."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.topics.corpora import Side
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.priors.language_pair import LanguagePair
from jaxmuto.topics.priors.word_lists import WordList, WordPair

logger = logging.getLogger(__name__)

Reading = tuple[int, bool]
"""A language after the first, and whether its word comes first in the pair."""


def listed_edges(lists: Sequence[WordList], sides: Sequence[Side], pinned: bool) -> list[Edges]:
    """The lists' edges from the first language to each other one.

    A pair that can be read in several ways is read like most of its list. Where that leaves several
    languages, it holds in all of them.
    """
    edges: list[dict[tuple[int, int], None]] = [{} for _ in sides[1:]]
    for name, pairs in lists:
        readings = [_readings(pair, sides) for pair in pairs]
        votes = Counter(reading for found in readings for reading in found)
        for found in filter(None, readings):
            best = max(found, key=lambda reading: (votes[reading], not reading[1]))
            for reading, edge in found.items():
                if reading[1] == best[1] and (votes[reading] == votes[best] or not pinned):
                    edges[reading[0]][edge] = None
        if missing := [pair for pair, found in zip(pairs, readings, strict=True) if not found]:
            message = (
                f"{name}: {len(missing)} of {len(pairs)} pairs join no word of the "
                f"{sides[0].language} vocabulary to one of another, such as {missing[0]}"
            )
            if pinned:
                raise InputError(f"{message}; raise vocabulary or remove them")
            logger.warning("%s", message)
    return [Edges.of(list(own)) for own in edges]


def _readings(pair: WordPair, sides: Sequence[Side]) -> dict[Reading, tuple[int, int]]:
    edges = {
        (number, turned): (sides[0].find(pair[turned]), side.find(pair[not turned]))
        for number, side in enumerate(sides[1:])
        for turned in (False, True)
    }
    return {reading: edge for reading, edge in edges.items() if min(edge) >= 0}


def check_pins(pair: LanguagePair, size: int | None) -> None:
    """Refuse pins that no matching of `size` pairs can hold."""
    pins = pair.pinned
    for side, words in ((pair.first, pins.first), (pair.second, pins.second)):
        if len(words) and (uses := np.bincount(words)).max() > 1:
            raise InputError(f"{side.words[uses.argmax()]!r} is pinned to more than one word")
    if len(banned := pins.apart_from(pair.prior.allowed(pins)).first):
        raise InputError(f"a pair of {pair.first.words[banned[0]]!r} is both pinned and forbidden")
    if size and len(pins.first) > size:
        raise InputError(f"{len(pins.first)} pairs are pinned, but pairs = {size}")
