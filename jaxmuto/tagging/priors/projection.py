"""Pseudo-counts that say which of its lexicon's tags is a word's usual one.

Left alone, an HMM gives a frequent word the rarest tag that its entry allows, because a state of
its own fits that word best. The words aligned with it know better, so their lexicon entries vote.
Lexicons are all that is read here: sampled tags would let two languages confirm each other's error.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int, Num
from scipy import sparse

AMBIGUITY_POWER = 3  # An entry of n tags gives each 1 / n³ of a vote.
_VOTE_POWER = 4
_SHARPNESS = 3  # Most words have one dominant tag.


class _Entries(NamedTuple):
    """The distinct sets of tags in each language's lexicon."""

    tags: Bool[np.ndarray, "entries states"]
    languages: Int[np.ndarray, " entries"]
    in_set: sparse.csr_array
    """Aligned sets x entries: those of each set's members."""


def projected_counts(
    words: Sequence[Int[np.ndarray, " tokens"]],
    allowed: Bool[np.ndarray, "languages types states"],
    known: Bool[np.ndarray, "languages types"],
    sets: Int[np.ndarray, "sets languages"],
    common_tag_prior: float,
) -> Float[np.ndarray, "languages types states"]:
    """Pseudo-counts for each ambiguous word of a lexicon.

    Votes give a word at most one for each of its tokens. A few more lean towards the tags that the
    language's other words have most often, which is all there is to go by without aligned sets.
    """
    entries = _entries_in_sets(words, allowed & known[..., None], sets)
    result = np.zeros(allowed.shape, np.float32)
    for language, tokens in enumerate(words):
        choices = allowed[language].sum(1)
        in_doubt = (choices > 1) & known[language]
        rows = np.flatnonzero((sets[:, language] >= 0) & in_doubt[tokens[sets[:, language]]])
        members = _incidence(tokens[sets[rows, language]], rows, (len(choices), len(sets)))
        votes = _votes(members, entries, allowed, language)

        frequencies = np.bincount(tokens, minlength=len(choices))
        listed = frequencies * known[language]
        sure = allowed[language] * (listed / np.maximum(choices, 1) ** AMBIGUITY_POWER)[:, None]
        common = proportions(allowed[language] * (1 + sure.sum(0) - sure) ** 2)
        # A clear vote decides; a close one goes to the commoner tag.
        usual = proportions(proportions(proportions(votes) ** _VOTE_POWER * common) ** _SHARPNESS)
        voted = np.minimum(votes.sum(1), frequencies)
        result[language] = (
            voted[:, None] * usual + common_tag_prior * (listed * in_doubt)[:, None] * common
        )
    return result


def _entries_in_sets(
    words: Sequence[Int[np.ndarray, " tokens"]],
    listed: Bool[np.ndarray, "languages types states"],
    sets: Int[np.ndarray, "sets languages"],
) -> _Entries:
    tags, parts = [], []
    for tokens, own, members in zip(words, listed, sets.T, strict=True):
        packed = np.packbits(own, axis=1)
        as_bytes = packed.view(f"V{packed.shape[1]}").ravel()
        _, first, entry = np.unique(as_bytes, return_index=True, return_inverse=True)
        rows = np.flatnonzero(members >= 0)
        tags.append(own[first])
        parts.append(_incidence(rows, entry[tokens[members[rows]]], (len(sets), len(first))))
    languages = np.repeat(np.arange(len(tags)), list(map(len, tags)))
    return _Entries(np.concatenate(tags), languages, sparse.hstack(parts, format="csr"))


def _votes(
    members: sparse.csr_array,
    entries: _Entries,
    allowed: Bool[np.ndarray, "languages types states"],
    language: int,
) -> Float[np.ndarray, "types states"]:
    """The votes for one language's words, from the entries in their sets (`members`)."""
    met = (members @ entries.in_set).tocoo()
    options, source = allowed[language, met.row], entries.languages[met.col]
    shared = options & entries.tags[met.col]
    # An entry that allows all the word's tags says nothing, and a language that lacks one of
    # them, as Czech lacks articles, cannot speak against it.
    has_say = (source != language) & (shared != options).any(1)
    lacking = allowed[:, 1:].sum(1) == 0
    has_say &= ~(options & lacking[source]).any(1)
    weights = has_say * met.data / np.maximum(entries.tags.sum(1), 1)[met.col] ** AMBIGUITY_POWER
    by_word = _incidence(met.row, np.arange(met.nnz), (members.shape[0], met.nnz))
    return by_word @ (shared * weights[:, None])


def _incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)


def proportions(weights: Num[np.ndarray, "*rows tags"]) -> Float[np.ndarray, "*rows tags"]:
    """Each row over its sum. A row of zeros stays so."""
    return weights / np.maximum(weights.sum(-1, keepdims=True), 1e-30)
