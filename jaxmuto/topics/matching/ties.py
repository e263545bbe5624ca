"""Whether a topic is the same theme in two languages, on evidence that the matching did not make.

The *witnesses* are the words that both corpora spell alike, past the vocabulary cap too, and the
pairs that the prior vouches for. In each language, a witness is typical of a topic by the square of
(observed - expected) / sqrt(expected) over the topic's documents, where that is positive. A topic's
*tie* is the cosine of its two sides, rescaled so that unrelated topics have 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from jaxtyping import Bool, Float

from jaxmuto.topics.corpora import Side
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.word_counts import WordCounts

_LETTERS, _SHORTEST = 6, 4
_TESTABLE = 0.25
_CLEARLY = 1 / 3
"""Of the least tie. Between the two, many topics are one theme on different events."""
_LOPSIDED = 3.0
"""A topic with this multiple of the other language's prevalence has words that the other lacks."""
_ELSEWHERE = 2.5
"""The best of many ties is higher by chance, and must pass this multiple of the least tie."""
PRESENT = 0.2
"""A language has a topic if its prevalence there is this part of its highest."""

Proportions = Float[np.ndarray, "documents topics"]


class Ties(NamedTuple):
    """Each topic's tie between the first language and each other one."""

    strength: Float[np.ndarray, "*others topics"]
    testable: Float[np.ndarray, "*others topics"]
    """The part of the topic's typical words that are witnesses, on the side where that is less.
    It is never below the part of all words that are."""

    def shared(self, least: float) -> Bool[np.ndarray, "*others topics"]:
        """Whether the witnesses show one theme."""
        return self.strength >= least

    def failed(self, least: float) -> Bool[np.ndarray, "*others topics"]:
        """Whether they clearly show two. Few witnesses tie any topic weakly, and fail none."""
        return (self.strength < _CLEARLY * least) & (self.testable >= _TESTABLE)


class TieTest:
    """The witnesses of one pair of languages, and the documents that hold them."""

    def __init__(self, first: Side, second: Side, vouched: Edges, roughly: bool = True) -> None:
        """Unless spellings count `roughly`, only identical ones do."""
        sides = first, second
        keys = [_spellings(side.corpus.vocabulary, roughly) for side in sides]
        for number, (i, j) in enumerate(zip(vouched.first, vouched.second, strict=True)):
            words = first.words[i], second.words[j]
            if keys[0].get(words[0], 0) != keys[1].get(words[1], 1):
                keys[0][words[0]] = keys[1][words[1]] = f"\t{number}"
        witnesses = sorted(set(keys[0].values()) & set(keys[1].values()))
        column = dict(zip(witnesses, range(len(witnesses)), strict=True))
        self._held, self._words, self._is_witness = [], [], []
        for side, own in zip(sides, keys, strict=True):
            table = [column.get(own.get(term, ""), -1) for term in side.corpus.vocabulary]
            held = side.corpus.recode(witnesses, np.array(table, np.int32)[:, None])
            self._held.append(WordCounts.of(held).presence())
            self._words.append(side.counts.presence())
            self._is_witness.append(np.array([own.get(word) in column for word in side.words]))
        # A theme that one corpus lacks has few witnesses for that very reason.
        self._least_testable = min(own.mean() for own in self._is_witness)

    def __call__(self, proportions: Sequence[Proportions]) -> Ties:
        """From the topic proportions of both languages' documents."""
        several = proportions[0].shape[1] > 1  # No word is typical of the only topic.
        return Ties(self._crossed(proportions).diagonal(), several * self._testable(proportions))

    def leaning(
        self, proportions: Sequence[Proportions], least: float
    ) -> list[Float[np.ndarray, " words"]]:
        """How far each word keeps to themes that the other language lacks: 0 is usual, 1 wholly.

        Such a theme is the far larger side of a topic, or a side that ties with no topic at all.
        """
        crossed, found = self._crossed(proportions), []
        failed = crossed.diagonal() < least
        if self._least_testable < _TESTABLE:
            failed[failed] = self._testable([own[:, failed] for own in proportions]) >= _TESTABLE
        prevalence = [own.mean(axis=0) for own in proportions]
        for words, own, axis in zip(self._words, proportions, (1, 0), strict=True):
            topics = failed & (crossed.max(axis=axis) < _ELSEWHERE * least)
            topics |= prevalence[1 - axis] > _LOPSIDED * prevalence[axis]
            inside, holders = words.summed(own[:, topics].sum(axis=1)), words.uses
            usual = inside.sum() / holders.sum()
            found.append((inside / holders - usual) / max(1 - usual, 1e-6))
        return found

    def _crossed(self, proportions: Sequence[Proportions]) -> Float[np.ndarray, "topics topics"]:
        """The tie of each topic's first side with each topic's second."""
        first, second = map(_typicality, self._held, proportions)
        cosines = _unit(first).T @ _unit(second)
        unrelated = cosines[~np.eye(len(cosines), dtype=bool)]
        chance = min(float(np.median(unrelated)), 0.5) if len(unrelated) else 0
        return ((cosines - chance) / (1 - chance)).clip(0, 1)

    def _testable(self, proportions: Sequence[Proportions]) -> Float[np.ndarray, " topics"]:
        sides = zip(map(_typicality, self._words, proportions), self._is_witness, strict=True)
        parts = (x[kept].sum(axis=0) / (x.sum(axis=0) + 1e-20) for x, kept in sides)
        return np.maximum(np.minimum(*parts), self._least_testable)


def _spellings(terms: Sequence[str], roughly: bool) -> dict[str, str]:
    """Each term's key: itself or, `roughly`, its first letters in transliteration."""
    if not roughly:
        return {term: term for term in terms}
    plain = {term: (term if term.isascii() else anyascii(term)) for term in terms}
    return {
        term: spelt[:_LETTERS].lower() if spelt.isalpha() else spelt.lower()
        for term, spelt in plain.items()
        if len(spelt) >= _SHORTEST or not (spelt.isalpha() and spelt.islower())
    }


def _typicality(held: WordCounts, proportions: Proportions) -> Float[np.ndarray, "words topics"]:
    observed = held.summed(proportions)
    expected = np.outer(held.uses, observed.sum(axis=0) / max(int(held.uses.sum(dtype=int)), 1))
    return np.maximum(observed - expected, 0) ** 2 / (expected + 0.5)


def _unit(columns: np.ndarray) -> np.ndarray:
    return columns / (np.linalg.norm(columns, axis=0) + 1e-20)
