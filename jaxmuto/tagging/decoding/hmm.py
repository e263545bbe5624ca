"""One language's fitted trigram HMM: counts from tagged text, smoothed for decoding."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.tagging.decoding import trellis
from jaxmuto.tagging.inputs.sentences import Sentences, by_sentence, sentence_lengths
from jaxmuto.tagging.inputs.vocabulary import BOUNDARY, Vocabulary
from jaxmuto.tagging.priors.spelling import Guesser


class Tagged(NamedTuple):
    """Tags for some sentences."""

    tags: list[list[str]]
    confidences: list[list[float]] | None
    """Each tag's posterior probability, if asked for."""
    unknown_rate: float
    """The share of tokens that are in neither the lexicon nor the training text."""


@dataclass(frozen=True)
class LanguageHMM:
    """State 0 is the boundary, and the others are the vocabulary's tags."""

    vocabulary: Vocabulary
    trigrams: Int[np.ndarray, "states states states"]
    emitted: Int[np.ndarray, "words states"]
    """How often each of the vocabulary's words had each tag."""
    transition_prior: float
    emission_prior: float

    @classmethod
    def from_tags(
        cls,
        vocabulary: Vocabulary,
        words: Int[np.ndarray, " tokens"],
        lengths: Int[np.ndarray, " sentences"],
        tags: Int[np.ndarray, " tokens"],
        transition_prior: float,
        emission_prior: float,
    ) -> "LanguageHMM":
        """Count the trigrams and emissions of a tagged text."""
        states = 1 + len(vocabulary.tags)
        ends = np.cumsum([0, *lengths[lengths > 0]])
        stream = np.insert(tags, np.repeat(ends, 2), BOUNDARY)
        trigrams = _count((states,) * 3, stream[:-2], stream[1:-1], stream[2:])
        emitted = _count((len(vocabulary.words), states), words - 1, tags)
        return cls(vocabulary, trigrams, emitted, transition_prior, emission_prior)

    def tag(self, sentences: Sentences, confidence: bool = False) -> Tagged:
        """Each sentence's Viterbi tags."""
        kinds, tokens = self.vocabulary.encode(sentences)
        lengths = sentence_lengths(sentences)
        problem = (self.transitions, self.emissions(kinds), tokens, lengths)
        tags = trellis.viterbi(*problem)
        names = np.array(["", *self.vocabulary.tags], object)[tags]
        unknown = (self.vocabulary.number(kinds) == 0) & ~self.vocabulary.known(kinds)
        return Tagged(
            by_sentence(names, lengths),
            by_sentence(trellis.confidences(*problem, tags), lengths) if confidence else None,
            float(unknown[tokens].sum() / max(len(tokens), 1)),
        )

    @cached_property
    def transitions(self) -> Float[np.ndarray, "states states states"]:
        """p(tag | two tags before): backed off to bigrams, or the papers' plain pseudo-counts."""
        counts = self.trigrams.astype(float)
        counts[1:, BOUNDARY] = 0
        if self.vocabulary.cased:
            strength = self.transition_prior * len(counts)
            unigrams = _normalised(counts.sum((0, 1)) + 1)
            bigrams = _normalised(counts.sum(0) + strength * unigrams)
            return _normalised(counts + strength * bigrams)
        return _normalised(counts + self.transition_prior)

    def emissions(self, words: list[str]) -> Float[np.ndarray, "words states"]:
        """p(word | tag) for any word types."""
        vocabulary, numbers = self.vocabulary, self.vocabulary.number(words)
        counts = (numbers > 0)[:, None] * self.emitted[numbers - 1]
        prior = self._guesser.guess(words) if vocabulary.cased else vocabulary.allowed(words)
        return (counts + self.emission_prior * prior) / self._totals

    @cached_property
    def _totals(self) -> Float[np.ndarray, " states"]:
        """Each tag's count and pseudo-count. With spelling, the votes stand for the prior."""
        vocabulary = self.vocabulary
        prior = self._guesser.votes if vocabulary.cased else vocabulary.allowed(vocabulary.words)
        return self.emitted.sum(0) + self.emission_prior * prior.sum(0) + 1

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser(self.vocabulary, self.emitted)

    def to_bundle(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The model as JSON and plain arrays."""
        vocabulary = self.vocabulary
        header = {
            "language": vocabulary.language,
            "lexicon": {word: sorted(tags) for word, tags in vocabulary.lexicon.items()},
            "tags": vocabulary.tags,
            "symbol_tags": vocabulary.symbol_tags,
            "spelling": vocabulary.cased,
            "words": vocabulary.words,
            "priors": [self.transition_prior, self.emission_prior],
        }
        return header, {"trigrams": self.trigrams, "emitted": self.emitted}

    @classmethod
    def from_bundle(
        cls, header: Mapping[str, Any], trigrams: np.ndarray, emitted: np.ndarray
    ) -> "LanguageHMM":
        """The inverse of `to_bundle`."""
        vocabulary = Vocabulary(
            header["language"],
            {word: frozenset(tags) for word, tags in header["lexicon"].items()},
            *(header[name] for name in ("tags", "symbol_tags", "spelling", "words")),
        )
        states = 1 + len(vocabulary.tags)
        trigrams = trigrams.reshape((states,) * 3)
        emitted = emitted.reshape(len(vocabulary.words), states)
        return cls(vocabulary, trigrams, emitted, *header["priors"])


def _count(shape: tuple[int, ...], *index: np.ndarray) -> np.ndarray:
    flat = np.bincount(np.ravel_multi_index(index, shape), minlength=np.prod(shape))
    return flat.reshape(shape).astype(np.int32)


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(-1, keepdims=True)
