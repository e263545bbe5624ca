"""One language's fitted trigram HMM: counts from tagged text, smoothed for decoding."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.tagging.decoding import trellis
from jaxmuto.tagging.inputs.sentences import Sentences, by_sentence, sentence_lengths
from jaxmuto.tagging.inputs.vocabulary import BOUNDARY, LOWER, Vocabulary
from jaxmuto.tagging.priors.spelling import Guesser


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

    def tag(
        self, sentences: Sentences, confidence: bool = False
    ) -> tuple[Int[np.ndarray, " tokens"], Float[np.ndarray, " tokens"] | None]:
        """Each token's tag on the Viterbi path, from 0, and on request its probability."""
        problem = self._trellis(sentences)
        states = trellis.viterbi(*problem)
        if not confidence:
            return states - 1, None
        return states - 1, trellis.posterior(*problem)[0][np.arange(len(states)), states]

    def posterior(self, sentences: Sentences) -> Float[np.ndarray, "tokens states"]:
        """Each token's distribution over tags, given its sentence."""
        return trellis.posterior(*self._trellis(sentences))[0]

    def log_likelihood(self, sentences: Sentences) -> Float[np.ndarray, " sentences"]:
        """log p(sentence), with the tags summed out. A new word counts as one more type."""
        problem = self._trellis(sentences)
        sentence = np.repeat(np.arange(len(sentences)), problem[-1])
        return np.bincount(sentence, trellis.posterior(*problem)[1], len(sentences))

    def simulate(self, count: int, seed: int) -> tuple[list[list[str]], list[list[str]]]:
        """The words and the tags of sentences drawn from the model, in the fit's vocabulary."""
        random, vocabulary = np.random.default_rng(seed), self.vocabulary
        running, history = self.transitions.cumsum(-1), np.zeros((2, count), int)
        going, steps = np.arange(count), list[np.ndarray]()
        while len(going):
            rows = running[*history]
            least = 0 if steps else rows[:, BOUNDARY]  # A sentence has at least one word.
            points = least + random.random(len(going)) * (rows[:, -1] - least)
            states = (rows[:, :-1] <= points[:, None]).sum(1)
            history = np.stack([history[1], states])[:, states != BOUNDARY]
            going = going[states != BOUNDARY]
            steps.append(np.stack([going, history[1]]))
        sentence, states = np.hstack([np.zeros((2, 0), int), *steps])
        states, lengths = states[np.argsort(sentence, kind="stable")], np.bincount(sentence)
        emissions, words = self.emissions(vocabulary.words), np.zeros(len(states), int)
        for state in np.unique(states):
            weights = emissions[:, state] + 1e-300
            own = states == state
            words[own] = random.choice(len(weights), own.sum(), p=weights / weights.sum())
        forms = [w[1:] if w[0] == LOWER else w[1:].capitalize() for w in vocabulary.words]
        tags = np.array(vocabulary.tags, object)[states - 1]
        return by_sentence(np.array(forms, object)[words], lengths), by_sentence(tags, lengths)

    def _trellis(self, sentences: Sentences) -> tuple[np.ndarray, ...]:
        kinds, tokens = self.vocabulary.encode(sentences)
        return self.transitions, self.emissions(kinds), tokens, sentence_lengths(sentences)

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
        counts = counts + vocabulary.counts_of([word[1:] for word in words])
        prior = self._guesser.guess(words) if vocabulary.cased else vocabulary.allowed(words)
        return (counts + self.emission_prior * prior) / self.totals

    @cached_property
    def totals(self) -> Float[np.ndarray, " states"]:
        """Each tag's count and pseudo-count. With spelling, the votes stand for the prior."""
        vocabulary = self.vocabulary
        prior = self._guesser.votes if vocabulary.cased else vocabulary.allowed(vocabulary.words)
        listed = vocabulary.counts_of(list(vocabulary.counts)).sum(0)
        return self.emitted.sum(0) + listed + self.emission_prior * prior.sum(0) + 1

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
            "counts": vocabulary.counts,
            "seen": vocabulary.seen,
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
            *(header.get(name, {}) for name in ("counts", "seen")),  # Format 1 has neither.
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
