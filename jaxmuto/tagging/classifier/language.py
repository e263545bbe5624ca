"""One language's final tagger, on the host."""

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxmuto.tagging.classifier.features import FeatureGroup, FeatureWeights, TokenFeatures
from jaxmuto.tagging.decoding.hmm import LanguageHMM
from jaxmuto.tagging.inputs.sentences import Sentences, sentence_lengths
from jaxmuto.tagging.inputs.vocabulary import Vocabulary

_LAYERS = ("sampled", "given")
_FLOOR = 1e-3
"""No tag is less likely than this, so that the given tags can overturn any guess."""
_CHUNK_TOKENS = 100_000

Scores = Float[np.ndarray, "tokens tags"]
"""Log probabilities, up to a constant for each token."""


@dataclass(frozen=True)
class Classifier:
    """Two linear layers: one fitted to the sampled tags, and on top one to the user's own.

    Either may be absent. Tags are numbered from 0, in the order of the HMM's vocabulary.
    """

    sampled: FeatureWeights | None
    given: FeatureWeights | None
    unknown: Float[np.ndarray, "3 tags"]
    """Added to the scores of a word that `sampled` never saw, for each `TokenFeatures.case`."""
    letterless: dict[str, list[float]]
    """The tags of marks and numbers that the lexicon lacks, by `letterless_keys`."""
    hmm_weight: float
    """The share of the HMM's posterior in the first layer's scores."""
    guess_weight: float
    """The weight of the first layer's scores in the second's."""
    temperature: float
    """A confidence is the probability that the scores give when divided by this."""
    trust: list[float]
    """For a word with a letter, that is multiplied by its tag's chance of being the convention."""

    def tag(self, hmm: LanguageHMM, sentences: Sentences) -> tuple[np.ndarray, np.ndarray]:
        """Each token's tag and its confidence."""
        tags, confidences = [np.zeros(0, int)], [np.zeros(0)]
        for chunk in chunks(sentences):
            features = TokenFeatures(chunk, hmm.vocabulary.language)
            probabilities = softmax(self.scores(hmm, chunk, features) / self.temperature)
            has_letter = np.array([not letterless_keys(word) for word in features.words])
            tags.append(probabilities.argmax(1))
            trust = np.where(has_letter[features.form_of], np.take(self.trust, tags[-1]), 1)
            confidences.append(trust * probabilities.max(1))
        return np.concatenate(tags), np.concatenate(confidences).astype(float)

    def scores(self, hmm: LanguageHMM, sentences: Sentences, features: TokenFeatures) -> Scores:
        """The last layer's scores, with minus infinity for a tag that the word may not take."""
        allowed = hmm.vocabulary.allowed_words(features.words)[features.form_of, 1:]
        scores = self.guesses(hmm, sentences, features)
        if self.given is not None:
            groups = given_features(features, scores)
            scores = self.guess_weight * scores + self.given.scores(groups)
        return np.where(allowed, scores, -np.inf)

    def guesses(self, hmm: LanguageHMM, sentences: Sentences, features: TokenFeatures) -> Scores:
        """The first layer's log probabilities; zeros if there is none."""
        vocabulary = hmm.vocabulary
        if self.sampled is None:
            return np.zeros((len(features.form_of), len(vocabulary.tags)), np.float32)
        scores = sampled_scores(self.sampled, self.unknown, vocabulary, features)
        posterior = floored(hmm.posterior(sentences)[:, 1:])
        probabilities = softmax((1 - self.hmm_weight) * scores + self.hmm_weight * posterior)
        return floored(with_letterless(probabilities, self.letterless, vocabulary, features))

    def to_bundle(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The classifier as JSON and plain arrays."""
        header = {name: value for name, value in vars(self).items() if name not in _LAYERS}
        arrays: dict[str, np.ndarray] = {}
        for name in _LAYERS:
            if (layer := getattr(self, name)) is not None:
                arrays |= {f"{name}_keys": layer.keys, name: layer.table.astype(np.float16)}
        return header | {"unknown": self.unknown.tolist()}, arrays

    @classmethod
    def from_bundle(
        cls, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
    ) -> "Classifier":
        """The inverse of `to_bundle`."""
        fields: Any = {**header, **dict.fromkeys(_LAYERS)}
        for name in arrays.keys() & _LAYERS:
            fields[name] = FeatureWeights(arrays[f"{name}_keys"], arrays[name].astype(np.float32))
        fields["unknown"] = np.array(header["unknown"], np.float32)
        return cls(**fields)


def sampled_scores(
    weights: FeatureWeights,
    unknown: Float[np.ndarray, "3 tags"],
    vocabulary: Vocabulary,
    features: TokenFeatures,
) -> Scores:
    """The first layer's own scores, with what the lexicon says of each word."""
    scores, words = weights.scores(features.plain), features.words
    is_listed = np.array([word in vocabulary.lexicon for word in words], bool)
    is_new = ~(features.is_known(weights) | is_listed[features.form_of])
    scores[is_new] += unknown[features.case[is_new]]
    by_word = np.log(vocabulary.counts_of(words) + 0.5)
    by_word[~vocabulary.allowed_words(words)] = -np.inf
    return scores + by_word[features.form_of, 1:]


def with_letterless(
    probabilities: Float[np.ndarray, "tokens tags"],
    table: Mapping[str, list[float]],
    vocabulary: Vocabulary,
    features: TokenFeatures,
) -> Float[np.ndarray, "tokens tags"]:
    """The same, but the table's for the marks and numbers that the lexicon lacks."""
    borrowed = letterless_tags(table, features.words, len(vocabulary.tags))
    is_listed = np.array([word in vocabulary.lexicon for word in features.words], bool)
    is_borrowed = (borrowed.any(1) & ~is_listed)[features.form_of, None]
    return np.where(is_borrowed, borrowed[features.form_of], probabilities)


def given_features(features: TokenFeatures, guesses: Scores) -> list[FeatureGroup]:
    """What the second layer sees."""
    about = features.about(guesses.argmax(1)) if guesses.any() else []
    return [*features.plain, *features.paired, *about]


def letterless_keys(word: str) -> tuple[str, ...]:
    """A word with no letter, and its class: number, punctuation or symbol. Else nothing."""
    if any(map(str.isalpha, word)) or not word:
        return ()
    if any(map(str.isalnum, word)):
        return (" number",)
    return word, " symbol" if unicodedata.category(word[0])[0] == "S" else " punctuation"


def letterless_tags(
    table: Mapping[str, list[float]], words: list[str], tags: int
) -> Float[np.ndarray, "words tags"]:
    """The table's distribution for each word; zeros if it has none."""
    found = np.zeros((len(words), tags), np.float32)
    for row, word in enumerate(words):
        if not word.isalpha():
            found[row] = next((table[key] for key in letterless_keys(word) if key in table), 0)
    return found


def softmax(scores: Scores) -> Float[np.ndarray, "tokens tags"]:
    """Probabilities, in the scores' own precision."""
    weights = np.exp(scores - scores.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def floored(probabilities: Float[np.ndarray, "tokens tags"]) -> Scores:
    """The scores of probabilities that may be zero."""
    return np.log(probabilities + _FLOOR, dtype=np.float32)


def chunks(sentences: Sentences) -> Iterator[Sentences]:
    """Runs of sentences that have tokens, and few enough to stay in the cache."""
    ends = np.cumsum(sentence_lengths(sentences))
    cuts = np.flatnonzero(np.diff(ends // _CHUNK_TOKENS)) + 1
    for start, stop in pairwise([0, *cuts, len(sentences)]):
        if any(part := sentences[start:stop]):
            yield part
