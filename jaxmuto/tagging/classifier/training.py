"""Fit the classifiers: before sampling to guide the chains, and after it to their tags."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int, Num

from jaxmuto.tagging.classifier.features import FeatureGroup, FeatureWeights, TokenFeatures
from jaxmuto.tagging.classifier.language import (
    Classifier,
    Scores,
    given_features,
    letterless_keys,
    sampled_scores,
    softmax,
    with_letterless,
)
from jaxmuto.tagging.classifier.regression import Schedule, fit_weights
from jaxmuto.tagging.decoding.hmm import LanguageHMM
from jaxmuto.tagging.inputs.sentences import Sentences
from jaxmuto.tagging.inputs.training_text import TrainingText
from jaxmuto.tagging.inputs.vocabulary import Vocabulary
from jaxmuto.tagging.priors.projection import proportions
from jaxmuto.tagging.priors.transfer import openness, rare_word_tags
from jaxmuto.tagging.settings import TagSettings

_SAMPLED = Schedule(passes=2.5, rate=0.15, keep=0.6)
_GIVEN = Schedule(passes=3.0, rate=0.2, keep=0.75)
# A word with more tokens than this counts as the root of their number. Sampled tags repeat one
# guess for each word, and given tags are each a fact.
_COMMON_SAMPLED, _COMMON_GIVEN = 10, 200
_CLOSED_PENALTY = 1.25
_NAME_BONUS = 5.0
_CLOSED = 0.2
_CLOSED_DOUBT, _OPEN_DOUBT = 0.4, 0.09
_HALF_CONVENTIONS = 30  # So many tagged tokens halve that doubt.
_TEMPERATURE_OF_LEXICON, _TEMPERATURE_OF_GIVEN = 1.25, 1.35
_UNIVERSAL = {" number": "NUM", " symbol": "SYM", " punctuation": "PUNCT"}


@dataclass(frozen=True)
class LanguageTraining:
    """One language of a fit. Tags are numbered from 0 in its own vocabulary, unlike states."""

    text: TrainingText
    index: int
    sentences: Sentences
    settings: TagSettings
    device: Any

    @cached_property
    def features(self) -> TokenFeatures:
        """Of all its tokens."""
        return TokenFeatures(self.sentences, self.vocabulary.language)

    @property
    def vocabulary(self) -> Vocabulary:
        """Its words and tags."""
        return self.text.vocabularies[self.index]

    @cached_property
    def states(self) -> Int[np.ndarray, " tags"]:
        """Each of its tags' state in the kernels."""
        return self.text.states(self.vocabulary)[1:]

    @cached_property
    def is_given(self) -> Bool[np.ndarray, " tokens"]:
        """Which tokens the user tagged."""
        return self.text.observed[self.index] > 0

    @cached_property
    def letterless(self) -> dict[str, list[float]]:
        """The tags of marks and numbers, by its own lexicon or else by all languages' evidence."""
        own = self.vocabulary
        place = {tag: at for at, tag in enumerate(own.tags)}
        totals: defaultdict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(place)))
        for vocabulary in [own] if own.lexicon else self.text.vocabularies:
            for word, counts in vocabulary.evidence():
                for key in letterless_keys(word):
                    weight = sum(counts.values()) ** -0.5  # Or the comma would be the whole class.
                    for tag in counts.keys() & place.keys():
                        totals[key][place[tag]] += weight * counts[tag]
        for key, tag in _UNIVERSAL.items():
            if tag in place and key not in totals:
                totals[key][place[tag]] = 1
        return {key: proportions(counts).tolist() for key, counts in totals.items()}

    def fit_given(self, guesses: Scores) -> tuple[FeatureWeights, list[FeatureGroup]]:
        """The layer that corrects `guesses` for the user's tags, and the features that it reads."""
        given, words = self.is_given, self.text.words[self.index]
        tags = np.searchsorted(self.states, self.text.observed[self.index])
        frequencies = np.bincount(words, given)[words].clip(1)
        importance = given * np.minimum(1, np.sqrt(_COMMON_GIVEN / frequencies))
        targets = np.eye(len(self.states), dtype=np.uint8)[tags]
        groups, offsets = given_features(self.features, guesses), self.guess_weight * guesses
        fitted = (groups, targets, importance, _GIVEN, self.device, self.settings.seed, offsets)
        return fit_weights(*fitted), groups

    def teach(self, guesses: Scores | None = None) -> tuple[FeatureWeights, np.ndarray]:
        """A layer for the user's tags, and its probabilities for every token."""
        if guesses is None:
            guesses = np.zeros((len(self.is_given), len(self.states)), np.float32)
        weights, groups = self.fit_given(guesses)
        scores = self.guess_weight * guesses + weights.scores(groups)
        allowed = self.vocabulary.allowed_words(self.features.words)[self.features.form_of, 1:]
        return weights, softmax(np.where(allowed, scores, -np.inf))

    @property
    def guess_weight(self) -> float:
        """The weight of the first layer's scores in the second's."""
        return self.settings.guess_weight

    def classifier(
        self,
        hmm: LanguageHMM,
        tally: Num[np.ndarray, "tokens states"],
        open_classes: Float[np.ndarray, " states"],
        given: FeatureWeights | None = None,
    ) -> Classifier:
        """The final tagger, from how often each token had each tag. Or just the layer `given`."""
        weights, tags = (self.settings.hmm_weight, self.guess_weight), len(self.states)
        if given is not None:
            return Classifier(None, given, np.zeros((3, tags)), {}, *weights, 1.0, [1.0] * tags)
        sampled, unknown = self._first_layer(tally, open_classes)
        calibration = self._calibration(open_classes)
        classifier = Classifier(sampled, None, unknown, self.letterless, *weights, *calibration)
        if not self.is_given.any():
            return classifier
        return replace(classifier, given=self._correction(classifier, hmm, tally))

    def first_guesses(
        self, tally: Num[np.ndarray, "tokens states"], open_classes: Float[np.ndarray, " states"]
    ) -> Float[np.ndarray, "tokens tags"]:
        """Every token's probabilities by a first layer alone, fitted to those that have a tally."""
        layer = self._first_layer(tally, open_classes)
        scores = sampled_scores(*layer, self.vocabulary, self.features)
        return with_letterless(softmax(scores), self.letterless, self.vocabulary, self.features)

    def _first_layer(
        self, tally: Num[np.ndarray, "tokens states"], open_classes: Float[np.ndarray, " states"]
    ) -> tuple[FeatureWeights, Float[np.ndarray, "3 tags"]]:
        """Its weights, and what is added to the scores of a word that it has not seen."""
        features, words = self.features, self.text.words[self.index]
        posterior = proportions(tally[:, self.states].astype(np.float32))
        is_used = ~self.is_given & posterior.any(1)
        importance = is_used * np.minimum(1, np.sqrt(_COMMON_SAMPLED / features.frequencies))
        fitted = (features.plain, posterior, importance, _SAMPLED, self.device, self.settings.seed)
        # The text's rare words are all that it shows of new words. Those are rarer still, and a
        # new word with a capital is most often whatever the text's rare ones with a capital are.
        is_open = np.minimum(openness(rare_word_tags(words, posterior)), open_classes[self.states])
        unknown = np.tile(_CLOSED_PENALTY * np.log(is_open, dtype=np.float32), (3, 1))
        if not self.vocabulary.lexicon:
            names = rare_word_tags(words, posterior * (features.case == 1)[:, None])
            unknown[1:] += _NAME_BONUS * np.outer([1, 1 / 3], names)
        return fit_weights(*fitted), unknown

    def _calibration(self, open_classes: Float[np.ndarray, " states"]) -> tuple[float, list[float]]:
        """The temperature and each tag's trust, for a layer that has learned from guesses.

        A language with no tags of its own may name things otherwise than its sources do, above all
        its function words. No score shows that, and a few tagged sentences end it.
        """
        given = int(self.is_given.sum())
        if self.vocabulary.lexicon:
            return _TEMPERATURE_OF_LEXICON, [1.0] * len(self.states)
        borrowed = _HALF_CONVENTIONS / (_HALF_CONVENTIONS + given)
        doubt = np.where(open_classes[self.states] < _CLOSED, _CLOSED_DOUBT, _OPEN_DOUBT)
        return 1 + (_TEMPERATURE_OF_GIVEN - 1) * (1 - borrowed), (1 - borrowed * doubt).tolist()

    def _correction(self, first: Classifier, hmm: LanguageHMM, tally: np.ndarray) -> FeatureWeights:
        """The second layer. It must see the first's errors, so the HMM forgets the user's tags."""
        lengths, words = self.features.lengths, self.text.words[self.index]
        sentence = np.repeat(np.arange(len(lengths)), lengths)
        is_raw = np.bincount(sentence, self.is_given, len(lengths)) == 0
        raw, tags = is_raw[sentence], 1 + tally[:, self.states].argmax(1)
        priors = hmm.transition_prior, hmm.emission_prior
        blind = LanguageHMM.from_tags(
            self.vocabulary, words[raw], lengths[is_raw], tags[raw], *priors
        )
        tagged = [self.sentences[at] for at in np.flatnonzero(~is_raw).tolist()]
        guesses = np.zeros((len(words), len(self.states)), np.float32)
        guesses[~raw] = first.guesses(
            blind, tagged, TokenFeatures(tagged, self.vocabulary.language)
        )
        return self.fit_given(guesses)[0]
