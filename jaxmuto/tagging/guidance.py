"""What the user's tags and counts say of the untagged text, before any is sampled."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.tagging.classifier.features import FeatureWeights
from jaxmuto.tagging.classifier.language import Scores, floored, letterless_tags
from jaxmuto.tagging.classifier.training import LanguageTraining
from jaxmuto.tagging.inputs.reading import FitInputs
from jaxmuto.tagging.inputs.training_text import Guidance, TrainingText
from jaxmuto.tagging.priors import transfer
from jaxmuto.tagging.priors.projection import AMBIGUITY_POWER, proportions
from jaxmuto.tagging.priors.transfer import Beliefs, Voter, Votes
from jaxmuto.tagging.settings import TagSettings

PLENTY_OF_TAGS = 50_000
"""With so many tagged tokens, translations have nothing to teach a language."""
_HALF_TRUSTED = 2_000  # A tagger fitted to so many tokens has half a vote.
_UNALIGNED_STRENGTH = 3.0
_MOSTLY_TAGGED = 4  # Nor has untagged text, where the tagged is so many times larger.


class Taught(NamedTuple):
    """A layer that was fitted to a language's tagged sentences, and what it says of the rest."""

    weights: FeatureWeights
    beliefs: Beliefs


def teach_alone(trainings: Sequence[LanguageTraining], inputs: FitInputs) -> dict[int, Taught]:
    """The taggers of the languages whose own tags suffice, by number. They need no links."""
    finished = {}
    for index, own in enumerate(trainings):
        given = own.is_given.sum()
        plenty = np.inf if own.vocabulary.language in inputs.unaligned else PLENTY_OF_TAGS
        if given >= min(plenty, _MOSTLY_TAGGED * (len(own.is_given) - given)):
            finished[index] = _teach(own, None)
    return finished


def guide(
    trainings: Sequence[LanguageTraining],
    sets: Int[np.ndarray, "sets languages"],
    inputs: FitInputs,
    settings: TagSettings,
    finished: Mapping[int, Taught],
) -> Guidance:
    """Pseudo-counts and fixed tags for the chains. `finished` is from `teach_alone`."""
    text = trainings[0].text
    guidance = Guidance.none(text)
    taught = cache(lambda index: finished.get(index) or _teach(trainings[index], None))

    @cache
    def voter(index: int) -> Voter:
        own, words = trainings[index], text.words[index]
        if not (given := own.is_given.sum()):
            return Voter.of(words, _lexicon_beliefs(own)[words])
        return Voter.of(words, taught(index).beliefs * np.float32(given / (given + _HALF_TRUSTED)))

    for index, own in enumerate(trainings):
        vocabulary, words, given = own.vocabulary, text.words[index], own.is_given.sum()
        if index in finished:
            guidance.fixed[index] = taught(index).beliefs.argmax(1)
            continue
        others = {
            other: theirs
            for other, theirs in enumerate(text.vocabularies)
            if other != index and (theirs.seen or theirs.lexicon)
        }
        votes = Votes(np.zeros(text.shape[1:], np.float32), np.zeros(text.shape[2]))
        if others and len(sets) and getattr(settings, "projection", False):
            voters = {other: voter(other) for other in others}
            votes = transfer.collect_votes(index, words, sets, voters, text.shape[1])
            votes = _within_language(own, votes)
            if not any(theirs.seen or theirs.counts for theirs in others.values()):
                # Plain lexicons vote for each other's entries in `priors.projection`.
                votes.tags[1 + np.flatnonzero(vocabulary.known(vocabulary.words))] = 0
        has_votes = votes.tags.any()
        if not vocabulary.lexicon:
            marks = letterless_tags(own.letterless, vocabulary.folded, len(own.states))
            rows = np.flatnonzero(marks.any(1))
            votes.tags[1 + rows] = 0
            votes.tags[np.ix_(1 + rows, own.states)] = marks[rows]
        if given:  # Its own tags have the last word.
            beliefs = (_teach(own, _guesses(own, votes)) if has_votes else taught(index)).beliefs
            tags = proportions(transfer.by_type(words, beliefs, text.shape[1]) ** 2)
            votes = Votes(tags, transfer.rare_word_tags(words, beliefs))
        if (given or has_votes) and not vocabulary.lexicon:
            guidance.openness[index] = transfer.openness(votes.rare_words)
        guidance.pseudo_counts[index] = _pseudo_counts(own, votes, settings.guess_prior)
        if vocabulary.language in inputs.unaligned and has_votes and not given:
            translated = text.lengths[index, : len(inputs.parallel.ids)].sum()
            open_classes = guidance.openness[index]
            guidance.pseudo_counts[index] += _for_unaligned(own, votes, translated, open_classes)
    return guidance


def _pseudo_counts(
    own: LanguageTraining, votes: Votes, strength: float
) -> Float[np.ndarray, "types states"]:
    """A lexicon's counts for the words that have them, and else the votes for each latent token."""
    latent = own.text.words[own.index][~own.is_given]
    frequencies = np.bincount(latent, minlength=len(votes.tags))[:, None]
    counts = _by_state(own, own.vocabulary.counts_of(own.vocabulary.folded))
    # A common word's counts must not be outweighed by its own sampled tags.
    totals = np.maximum(counts.sum(1, keepdims=True), frequencies)
    guessed = strength * frequencies * votes.tags
    return np.where(counts.any(1, keepdims=True), totals * proportions(counts), guessed)


def _for_unaligned(
    own: LanguageTraining, votes: Votes, translated: int, open_classes: Float[np.ndarray, " states"]
) -> Float[np.ndarray, "types states"]:
    """Pseudo-counts for the unaligned text, from a tagger fitted to the votes alone.

    Left to the chains, all the words of another domain would drift into some rare tag.
    """
    words = own.text.words[own.index]
    is_translated = np.arange(len(words)) < translated
    beliefs = np.zeros((len(words), len(open_classes)), np.float32)
    beliefs[:, own.states] = own.first_guesses(
        votes.tags[words] * is_translated[:, None], open_classes
    )
    totals = transfer.by_type(words, beliefs * ~is_translated[:, None], len(votes.tags))
    return _UNALIGNED_STRENGTH * totals.sum(1, keepdims=True) * proportions(totals**2)


def _guesses(own: LanguageTraining, votes: Votes) -> Scores:
    """Each token's scores by its word's votes, or by those of rare words if it has none."""
    unvoted = ~votes.tags.any(1, keepdims=True)
    by_word = 0.9 * votes.tags + (0.1 + unvoted) * votes.rare_words
    return floored(by_word[:, own.states])[own.text.words[own.index]]


def _teach(own: LanguageTraining, guesses: Scores | None) -> Taught:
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
