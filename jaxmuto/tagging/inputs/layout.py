"""The arrays that the NumPyro programs and the kernels read, and how a corpus is laid out in them.

A shard holds whole sentences with all their translations, as one stream of positions:

    # # a dog barks # # it runs # # ein Hund bellt # # er läuft # # # # ...

`#` is the boundary word, whose tag is the boundary tag. The stream is then one second-order Markov
chain, and no sentence is padded.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Bool, Float, Int, Integer

COLOURS = 3
"""Tags that are three places apart share no trigram, so each third can be drawn at once."""
NO_SET = -1


class Text(NamedTuple):
    """The corpus. Outside a kernel every field has a leading axis of shards."""

    words: Int[Array, " positions"]
    """Language x types + word type. Position 0 is always a boundary."""
    numbers: Int[Array, " positions"]
    """Each token's number in the whole corpus, which keys its draws; -1 at a boundary."""
    observed: Int[Array, " positions"]
    """The tag that the user gave each token; 0 where it is latent, and at a boundary."""
    ambiguous: Int[Array, "phases size"]
    """The positions with a choice of tags, in groups that can be drawn at once; padded with 0."""
    set_of: Int[Array, " positions"]
    """The aligned set that holds each position. The last set is empty, and stands for none."""
    members: Int[Array, "sets languages"]
    """The positions in each set; 0 where it lacks a language."""
    set_numbers: Int[Array, " sets"]
    """Each set's number in the whole corpus; `NO_SET` for padding."""


class Spelling(NamedTuple):
    """What the spelling prior is counted from."""

    groups: Int[Array, "languages levels types"]
    weights: Float[Array, "languages types"]
    """The weight of each word type's vote."""
    unseen_weights: Float[Array, "languages types"]
    """The weight of its vote for its lexicon's tags, while it has no tagged token."""
    openness: Float[Array, "languages states"]
    strength: Float[Array, " languages"]
    """The pseudo-counts that each word shares between its tags."""
    projected: Float[Array, "languages types states"]
    """Fixed pseudo-counts that are added to it."""


class TagData(NamedTuple):
    """A corpus and the model's priors. A concentration of 0 rules a component out."""

    text: Text
    transition_prior: Float[Array, "languages states states states"]
    emission_prior: Float[Array, "languages types states"]
    """A Dirichlet over word types for each tag. Its zeros are the lexicon."""
    coupling_prior: Float[Array, "..."]
    """Superlingual: languages x values x states. Merged-node: states x states."""
    background: Float[Array, "languages states"]
    """The product model divides each aligned tag's superlingual probability by this."""
    copy_weight: Float[Array, ""]
    """The power of that ratio: below 1, since aligned words are not independent witnesses."""
    concentration: Float[Array, ""]
    """Of the stick-breaking process."""
    starting_table: Float[Array, "..."]
    """Languages x values x states: what the first superlingual values are drawn from."""
    spelling: Spelling
    adapts: Bool[Array, "2"]
    """Whether a chain may re-estimate the transition and the emission prior. Not a user's."""
    warm_up: Int[Array, ""]
    """The monolingual sweeps with which the papers' models start."""
    tally_from: Int[Array, ""]
    """The first sweep whose tags count towards each token's commonest tag."""


def coarse(size: int) -> int:
    """`size` rounded up so that similar corpora share a compilation: by 12% at most, if large."""
    kept_bits = 0 if size < 1 << 15 else 2 if size < 1 << 17 else 4
    step = 1 << (size - 1).bit_length() - kept_bits
    return -(-size // step) * step


def lay_out(
    words: Sequence[Int[np.ndarray, " tokens"]],
    lengths: Int[np.ndarray, "languages sentences"],
    ambiguous: Bool[np.ndarray, "languages types"],
    sets: Int[np.ndarray, "sets languages"],
    shards: int,
    languages_apart: bool = False,
    observed: Int[np.ndarray, " all_tokens"] | None = None,
) -> Text:
    """Share the sentences between shards.

    `words` holds each language's word types, and `sets` indexes each language's tokens.
    `languages_apart` gives each language phases of its own. A token with an `observed` tag is in no
    phase, so no kernel draws it.
    """
    languages, types = ambiguous.shape
    flat = lengths.ravel()
    observed = np.zeros(flat.sum(), np.int32) if observed is None else observed
    shard_of_sentence = _share_out(lengths, observed > 0, shards)
    span = np.where(lengths > 0, lengths + 2, 0)
    starts = np.zeros_like(span)
    for inside in shard_of_sentence == np.arange(shards)[:, None]:
        own = span[:, inside]
        starts[:, inside] = 2 + np.cumsum(own).reshape(own.shape) - own
    size = coarse(int((starts + span).max()))

    number = np.arange(flat.sum())
    position = number + np.repeat(starts.ravel() - (np.cumsum(flat) - flat), flat)
    shard = np.repeat(np.tile(shard_of_sentence, languages), flat)
    language = np.repeat(np.arange(languages), lengths.sum(1))
    stream = np.zeros((shards, size), np.int32)
    # The two boundaries after a sentence belong to its language; its words then overwrite the rest.
    for after in (2, 1):
        stream[shard, position + after] = language * types
    stream[shard, position] = word = language * types + np.concatenate(words)
    numbers = np.full((shards, size), -1, np.int32)
    numbers[shard, position] = number
    given = np.zeros((shards, size), np.int32)
    given[shard, position] = observed

    phases = COLOURS * (languages if languages_apart else 1)
    free = np.flatnonzero(ambiguous.ravel()[word] & (observed == 0))
    phase = (number % COLOURS + COLOURS * language * languages_apart)[free]
    slot, most = _slots(shard[free] * phases + phase)
    groups = np.zeros((shards, phases, coarse(most + 1)), np.int32)
    groups[shard[free], phase, slot] = position[free]

    present = sets >= 0
    tokens = np.where(present, sets + np.cumsum(lengths.sum(1)) - lengths.sum(1), 0)
    set_shard = shard[tokens.max(1, initial=0)]
    slot, most = _slots(set_shard)
    members = np.zeros((shards, coarse(most + 1), languages), np.int32)
    members[set_shard, slot] = np.where(present, position[tokens], 0)
    set_numbers = np.full(members.shape[:2], NO_SET, np.int32)
    set_numbers[set_shard, slot] = np.arange(len(sets))
    set_of = np.full((shards, size), members.shape[1] - 1, np.int32)
    set_of[shard[tokens[present]], position[tokens[present]]] = slot[np.nonzero(present)[0]]
    return Text(stream, numbers, given, groups, set_of, members, set_numbers)  # type: ignore[arg-type]


def _share_out(
    lengths: Int[np.ndarray, "languages sentences"],
    is_observed: Bool[np.ndarray, " all_tokens"],
    shards: int,
) -> Int[np.ndarray, " sentences"]:
    """Each sentence's shard. Observed and unaligned text cost less, so each kind is split apart."""
    sentence = np.repeat(np.tile(np.arange(lengths.shape[1]), len(lengths)), lengths.ravel())
    has_latent = np.bincount(sentence[~is_observed], minlength=lengths.shape[1]) > 0
    kinds = 2 * has_latent + (np.count_nonzero(lengths, axis=0) > 1)
    shard = np.zeros(len(kinds), np.int64)
    for kind in np.unique(kinds):
        totals = lengths.sum(0)[kinds == kind]
        shard[kinds == kind] = (np.cumsum(totals) - totals) * shards // max(totals.sum(), 1)
    return np.minimum(shard, shards - 1)


def _slots(groups: np.ndarray) -> tuple[np.ndarray, int]:
    """Each item's rank within its group, and the size of the largest group."""
    sizes = np.bincount(groups)
    slots = np.empty_like(groups)
    slots[np.argsort(groups, kind="stable")] = np.arange(len(groups)) - np.repeat(
        np.cumsum(sizes) - sizes, sizes
    )
    return slots, int(sizes.max(initial=0))


def in_corpus_order(
    values: Integer[np.ndarray, "chains shards places *more"], numbers: Any
) -> Integer[np.ndarray, "chains items *more"]:
    """The values of the real items, in the order of the places' `numbers`."""
    real = numbers >= 0
    return values[:, real][:, np.argsort(numbers[real])]


def single_shard(data: TagData) -> TagData:
    """Data that was laid out for one shard, as a kernel and the NumPyro programs see it."""
    return data._replace(text=Text(*(field[0] for field in data.text)))
