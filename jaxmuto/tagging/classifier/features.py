"""What the classifier sees of a token, as 64-bit keys, and the weights that score them.

A stored model holds these keys, so any change to them needs a new format version.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped, UInt64

from jaxmuto.tagging.inputs.sentences import Sentences, distinct_forms, sentence_lengths
from jaxmuto.tagging.inputs.vocabulary import may_end_sentence
from jaxmuto.text.normalise import folding

AFFIXES = 5
WORD = 0
"""The column of a token's first group that holds the word itself."""
_LONGEST_WORD, _LONGEST_SHAPE, _LONGEST_LENGTH = 24, 8, 12
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_RUNS = re.compile(r"(a)a+|((.)\3)\3+")

Keys = UInt64[np.ndarray, "..."]


class FeatureGroup(NamedTuple):
    """Features that many tokens share, so that each row is looked up once."""

    keys: UInt64[np.ndarray, "rows features"]
    row_of: Int[np.ndarray, " tokens"]


class FeatureWeights(NamedTuple):
    """A fitted linear layer."""

    keys: UInt64[np.ndarray, " features"]
    """Sorted."""
    table: Float[np.ndarray, "features+1 tags"]
    """Row 0 is zero, and serves every unknown feature."""

    def rows(self, keys: Keys) -> Int[np.ndarray, "..."]:
        """Each key's row of the table."""
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return ((places + 1) * (self.keys[places] == keys)).astype(np.int32)

    def scores(self, groups: Sequence[FeatureGroup]) -> Float[np.ndarray, "tokens tags"]:
        """The sum of each token's features' weights."""
        total = np.zeros((len(groups[0].row_of), self.table.shape[1]), np.float32)
        for keys, row_of in groups:
            by_row = np.zeros((len(keys), total.shape[1]), np.float32)
            for column in self.rows(keys).T:
                by_row += self.table.take(column, axis=0)
            total += by_row.take(row_of, axis=0)
        return total


class TokenFeatures:
    """The features of some sentences' tokens."""

    def __init__(self, sentences: Sentences, language: str) -> None:
        self.forms, self.form_of = distinct_forms(sentences)
        self.words = list(map(folding(language), self.forms))
        self.lengths = sentence_lengths(sentences)
        ends = np.repeat(np.cumsum(self.lengths), self.lengths)
        self._after = ends - 1 - np.arange(len(ends))
        self._before = np.repeat(self.lengths, self.lengths) - 1 - self._after
        self._capital = np.array([form[:1].istitle() for form in self.forms], bool)
        closes = np.array(list(map(may_end_sentence, self.forms)), bool)
        self._initial = self._beside(closes[self.form_of], -1, True)

    @cached_property
    def case(self) -> Int[np.ndarray, " tokens"]:
        """0 for lower case, 1 for a capital, and 2 for a capital where a sentence may start."""
        return self._capital[self.form_of] * (1 + self._initial)

    @cached_property
    def plain(self) -> list[FeatureGroup]:
        """The word with its shape, length and affixes; and less of two neighbours on each side."""
        word, prefixes, suffixes, _ = self._spelling
        length = np.array([min(len(own), _LONGEST_LENGTH) for own in self.words], np.uint64)
        own = [word, np.zeros_like(word), length, *prefixes, *suffixes]
        groups = [_group(0, own, self.form_of)]
        groups.append(self._distinct(1, self._shape, _mix(word[self.form_of], self.case)))
        for number, offset in enumerate((-1, 1, -2, 2), start=2):
            seen = [word, prefixes[1], *suffixes[1:3]] if abs(offset) == 1 else [word]
            outside = [np.append(keys, np.uint64(0)) for keys in seen]
            groups.append(_group(number, outside, self._beside(self.form_of, offset, len(word))))
        return groups + [self._distinct(6 + (o > 0), self._beside(self._shape, o)) for o in (-1, 1)]

    @cached_property
    def paired(self) -> list[FeatureGroup]:
        """Conjunctions, which pay only where the tags are right."""
        word, prefixes, suffixes, _ = self._spelling
        words = word[self.form_of]
        cased = (_mix(affixes[1][self.form_of], self.case) for affixes in (prefixes, suffixes))
        pairs = (_mix(own, self._beside(own, o)) for own in (words, self._shape) for o in (-1, 1))
        return [self._distinct(n, keys) for n, keys in enumerate([*cased, *pairs], start=10)]

    def about(self, guesses: Int[np.ndarray, " tokens"]) -> list[FeatureGroup]:
        """Another tagger's guesses for each token and its neighbours."""
        own = (guesses + 1).astype(np.uint64)
        seen = own, _mix(own, self.case), self._beside(own, -1), self._beside(own, 1)
        return [self._distinct(number, keys) for number, keys in enumerate(seen, start=20)]

    def is_known(self, weights: FeatureWeights) -> Bool[np.ndarray, " tokens"]:
        """Which tokens' words were in the text that `weights` were fitted to."""
        return (weights.rows(self.plain[0].keys[:, WORD]) > 0)[self.form_of]

    @cached_property
    def frequencies(self) -> Int[np.ndarray, " tokens"]:
        """How often each token's word occurs here, in any case."""
        word = np.unique(self._spelling[0], return_inverse=True)[1][self.form_of]
        return np.bincount(word)[word]

    @cached_property
    def _spelling(self) -> tuple[Keys, list[Keys], list[Keys], Keys]:
        """Each form's word, prefixes, suffixes and shape."""
        starts = _prefix_keys(self.words, _LONGEST_WORD)
        ends = _prefix_keys([word[::-1] for word in self.words], AFFIXES)
        shapes = _prefix_keys(list(map(_shape, self.forms)), _LONGEST_SHAPE)
        return _mix(starts[-1], ends[-1]), starts[:AFFIXES], ends, shapes[-1]

    @cached_property
    def _shape(self) -> UInt64[np.ndarray, " tokens"]:
        return _mix(self._spelling[3][self.form_of], self._initial)

    def _beside(
        self, values: Shaped[np.ndarray, " tokens"], offset: int, outside: Any = 0
    ) -> Shaped[np.ndarray, " tokens"]:
        """The value `offset` places on, within the sentence."""
        shifted = np.roll(values, -offset)
        shifted[(self._after if offset > 0 else self._before) < abs(offset)] = outside
        return shifted

    @staticmethod
    def _distinct(number: int, *columns: UInt64[np.ndarray, " tokens"]) -> FeatureGroup:
        together = columns[0] if len(columns) == 1 else _mix(*columns)
        distinct, row_of = np.unique(together, return_inverse=True)
        token = np.zeros(len(distinct), np.intp)
        token[row_of] = np.arange(len(row_of))
        return _group(number, [column[token] for column in columns], row_of)


def _group(number: int, columns: Sequence[Keys], row_of: np.ndarray) -> FeatureGroup:
    """Keys that differ between groups and columns."""
    places = 100 * number + np.arange(len(columns))
    return FeatureGroup(_mix(np.stack(columns, axis=1), places), row_of.astype(np.int32))


def _mix(keys: Keys, values: np.ndarray) -> Keys:
    mixed = (keys * _GOLDEN_RATIO + values.astype(np.uint64)) * _GOLDEN_RATIO
    return mixed ^ (mixed >> np.uint64(29))


def _prefix_keys(words: Sequence[str], longest: int) -> list[UInt64[np.ndarray, " words"]]:
    """A key for each word's first character, its first two, and so on."""
    characters = np.array(words, f"U{longest}").view(np.uint32).reshape(len(words), longest)
    keys = [np.ones(len(words), np.uint64)]
    for column in characters.T:
        keys.append(_mix(keys[-1], column))
    return keys[1:]


def _shape(form: str) -> str:
    """`Aa` for `Paris`, `00.0` for `1984.5`: kinds of character, with long runs cut."""
    if form.isalpha() and form[1:].islower():
        return "Aa" if form[0].istitle() else "a"
    return _RUNS.sub(r"\1\2", "".join(map(_kind, form[:_LONGEST_WORD])))


def _kind(character: str) -> str:
    category = unicodedata.category(character)[0]
    if category in "LM":
        return "A" if character.istitle() else "a"
    return "0" if category == "N" else character if character.isascii() else category
