"""Pairwise links gathered into dense aligned sets, with at most one token from each language."""

from collections.abc import Mapping

import numpy as np
from jaxtyping import Int

from jaxmuto.tagging.alignment.conflicts import without_conflicts
from jaxmuto.tagging.inputs.sentences import sentence_offsets
from jaxmuto.text.parallel import ParallelText

_CHUNK_CELLS = 1 << 19


def aligned_sets(
    text: ParallelText, links: Mapping[tuple[str, str], Int[np.ndarray, "links 3"]]
) -> Int[np.ndarray, "sets languages"]:
    """Disjoint sets of two or more tokens, each linked to at least two thirds of the others.

    A member is its index among its language's tokens; -1 stands where a language has none. Sets
    with more links are chosen first. Links may be many-to-many, and pairs may be absent.
    """
    columns = {language: column for column, language in enumerate(text.sentences)}
    offsets = [sentence_offsets(sentences) for sentences in text.sentences.values()]
    firsts = np.cumsum([0, *(own[-1] for own in offsets)])
    edges = {}
    for pair, rows in links.items():
        a, b = (columns[language] for language in pair)
        sentence, i, j = rows.T
        ends = firsts[a] + offsets[a][sentence] + i, firsts[b] + offsets[b][sentence] + j
        edges[a, b] = np.stack(ends).astype(np.int32)

    # Arrays over tokens have a last entry for the absent member, -1.
    free = np.ones(firsts[-1] + 1, bool)
    # Ties broken in text order would let a chain of links settle only one set a round.
    luck = np.random.default_rng(0).permutation(len(free))
    found = [np.zeros((len(columns), 0), np.int32)]
    while edges := {pair: ends for pair, ends in edges.items() if ends.size}:
        partners = np.full((len(columns), len(free)), -1, np.int32)
        for (a, b), (first, second) in edges.items():
            partners[b, first], partners[a, second] = second, first
        seeds = np.flatnonzero(partners.max(axis=0) >= 0)
        partners[np.searchsorted(firsts, seeds, side="right") - 1, seeds] = seeds
        chunks = np.array_split(seeds, 1 + len(seeds) * len(columns) ** 2 // _CHUNK_CELLS)
        parts = [_dense_core(partners[:, chunk], partners) for chunk in chunks]
        members, strength = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
        winners = members[:, without_conflicts(members, strength * len(free) + luck[seeds])]
        found.append(winners)
        free[winners] = False
        edges = {pair: ends[:, free[ends].all(axis=0)] for pair, ends in edges.items()}

    sets = np.concatenate(found, axis=1).T
    sets = sets[np.argsort(sets.max(axis=1))]
    return np.where(sets >= 0, sets - firsts[:-1], -1).astype(np.int32)


def _dense_core(
    members: Int[np.ndarray, "languages sets"], partners: Int[np.ndarray, "languages tokens+1"]
) -> tuple[Int[np.ndarray, "languages sets"], Int[np.ndarray, " sets"]]:
    """Drop each set's least linked member until it is dense. Also count its links, twice each."""
    members = np.ascontiguousarray(members)
    present = members >= 0
    linked = (partners.take(members, axis=1) == members[:, None]) & present[:, None]
    linked = linked | linked.swapaxes(0, 1)
    degrees = linked.sum(axis=0, dtype=np.int16) - present
    pending = np.arange(members.shape[1])
    while len(pending):
        inside = present[:, pending]
        own = np.where(inside, degrees[:, pending], len(members))
        sparse = 3 * own.min(axis=0) < 2 * (inside.sum(axis=0) - 1)
        pending, weakest = pending[sparse], own[:, sparse].argmin(axis=0)
        present[weakest, pending] = False
        degrees[:, pending] -= linked[:, weakest, pending]
    return np.where(present, members, -1), (degrees * present).sum(axis=0)
