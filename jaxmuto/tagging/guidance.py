"""What the user's tags and counts say of the untagged text, before any is sampled."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.tagging.classifier.features import FeatureWeights
from jaxmuto.tagging.classifier.language import floored, letterless_tags
from jaxmuto.tagging.classifier.training import LanguageTraining
from jaxmuto.tagging.inputs.training_text import Guidance, TrainingText
from jaxmuto.tagging.priors import transfer
from jaxmuto.tagging.priors.projection import AMBIGUITY_POWER, proportions
from jaxmuto.tagging.priors.transfer import Beliefs, Votes
from jaxmuto.tagging.settings import TagSettings

PLENTY_OF_TAGS = 50_000
"""With so many tagged tokens, translations have nothing to teach a language."""
_HALF_TRUSTED = 2_000  # A tagger fitted to so many tokens has half a vote.
_GIVEN_STRENGTH = 0.3
_COUNTED_STRENGTH = 1.0


class Taught(NamedTuple):
    """A layer that was fitted to a language's tagged sentences, and what it says of the rest."""

    weights: FeatureWeights
    beliefs: Beliefs


def guide(
    trainings: Sequence[LanguageTraining],
    sets: Int[np.ndarray, "sets languages"],
    unaligned: frozenset[str],
    settings: TagSettings,
) -> tuple[Guidance, dict[int, FeatureWeights]]:
    """Pseudo-counts and fixed tags for the chains; and the taggers that need nothing from them."""
    text = trainings[0].text
    guidance, finished = Guidance.none(text), {}

    @cache
    def taught(index: int) -> Taught:
        return _teach(trainings[index], None)

    @cache
    def beliefs(index: int) -> Beliefs:
        own = trainings[index]
        if not (given := own.is_given.sum()):
            return _lexicon_beliefs(own)[text.words[index]]
        return taught(index).beliefs * np.float32(given / (given + _HALF_TRUSTED))

    for index, own in enumerate(trainings):
        vocabulary, words, given = own.vocabulary, text.words[index], own.is_given.sum()
        types = text.shape[1]
        plenty = np.inf if vocabulary.language in unaligned else PLENTY_OF_TAGS
        if given >= min(plenty, 4 * (len(words) - given)):
            finished[index] = taught(index).weights
            guidance.fixed[index] = taught(index).beliefs.argmax(1)
            continue
        # Plain lexicons vote for each other's words in `priors.projection`.
        voters = [
            other
            for other, theirs in enumerate(text.vocabularies)
            if other != index and len(sets) and getattr(settings, "projection", False)
            if theirs.seen or theirs.counts or (theirs.lexicon and not vocabulary.lexicon)
        ]
        guessed = np.zeros(text.shape[1:], np.float32)
        votes = None
        if voters:
            votes = transfer.collect_votes(
                index, text.words, sets, {other: beliefs(other) for other in voters}, types
            )
            votes = _within_language(own, votes)
            guessed, rare_words = votes
        if not vocabulary.lexicon:
            marks = letterless_tags(own.letterless, vocabulary.folded, len(own.states))
            rows = np.flatnonzero(marks.any(1))
            guessed[1 + rows] = 0
            guessed[np.ix_(1 + rows, own.states)] = marks[rows]
        strength = settings.guess_prior
        if given:
            believed = taught(index).beliefs
            if votes:
                unvoted = ~guessed.any(1, keepdims=True)
                guesses = floored((0.9 * guessed + (0.1 + unvoted) * rare_words)[:, own.states])
                believed = _teach(own, guesses[words]).beliefs
            guessed = proportions(transfer.by_type(words, believed, types) ** 2)
            rare_words, strength = transfer.rare_word_tags(words, believed), _GIVEN_STRENGTH
        if (given or votes) and not vocabulary.lexicon:
            guidance.openness[index] = transfer.openness(rare_words) ** 0.3
        frequencies = np.bincount(words[~own.is_given], minlength=types)[:, None]
        guidance.pseudo_counts[index] = strength * frequencies * guessed
        if vocabulary.counts:
            counts = _by_state(own, vocabulary.counts_of(vocabulary.folded))
            # A common word's counts must not be outweighed by its own sampled tags.
            totals = np.maximum(counts.sum(1, keepdims=True), _COUNTED_STRENGTH * frequencies)
            counted = counts.any(1)
            guidance.pseudo_counts[index, counted] = (totals * proportions(counts))[counted]
    return guidance, finished


def _teach(own: LanguageTraining, guesses: np.ndarray | None) -> Taught:
    weights, probabilities = own.teach(guesses)
    beliefs = np.zeros((len(probabilities), own.text.shape[2]), np.float32)
    beliefs[:, own.states] = probabilities
    given = np.flatnonzero(own.is_given)
    beliefs[given] = 0
    beliefs[given, own.text.observed[own.index][given]] = 1
    return Taught(weights, beliefs)


def _by_state(own: LanguageTraining, table: np.ndarray) -> Float[np.ndarray, "types states"]:
    """A table of the vocabulary's words and states, in the kernels' shape."""
    padded = np.zeros(own.text.shape[1:], np.float32)
    padded[1 : 1 + len(table), own.states] = table[:, 1:]
    return padded


def _lexicon_beliefs(own: LanguageTraining) -> Float[np.ndarray, "types states"]:
    """A word's counts as proportions; or its tags, which say less the more there are."""
    vocabulary = own.vocabulary
    listed = vocabulary.allowed(vocabulary.words) * vocabulary.known(vocabulary.words)[:, None]
    plain = listed / np.maximum(listed.sum(1, keepdims=True), 1) ** AMBIGUITY_POWER
    counts = vocabulary.counts_of(vocabulary.folded)
    return _by_state(own, np.where(counts.any(1, keepdims=True), proportions(counts), plain))


def _within_language(own: LanguageTraining, votes: Votes) -> Votes:
    """Votes for the tags that each word may take."""
    text: TrainingText = own.text
    vocabulary, has = own.vocabulary, np.isin(np.arange(text.shape[2]), own.states)
    given = np.zeros(text.shape[1:], np.float32)
    np.add.at(given, (text.words[own.index], text.observed[own.index]), own.is_given)
    tags, rare_words = transfer.in_own_tags(votes, proportions(given), has)
    allowed = _by_state(own, vocabulary.allowed(vocabulary.words))
    return Votes(proportions(tags * allowed).astype(np.float32), rare_words)
